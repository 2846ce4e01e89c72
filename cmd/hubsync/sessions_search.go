package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/internal/base/hint"
	"hubsync/internal/session/index"
)

func newSessionsSearchCommand(app *app) *cobra.Command {
	var exact, regex bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search prompts, replies, commands and tool output",
		Long: `Find the sessions that hold every word of the query, in any case. Words in "double quotes" must
follow each other, and a * ends the start of a word. A file name or a path needs no quotes.

--exact and --regex also find parts of words and punctuation. They heed case, and read every transcript.`,
		Example: `  hubsync sessions search auto_commit.go
  hubsync sessions search '"permission denied" migrat*' --since 30d
  hubsync sessions search --exact -- --force-with-lease`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addSelectFlags(cmd, usualLimit)
	cmd.Flags().BoolVar(&exact, "exact", false, "find these very characters")
	cmd.Flags().BoolVar(&regex, "regex", false, "find a regular expression, in Go's syntax")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return hint.With(err, "put -- before a query that starts with a dash, or see `hubsync sessions search --help`")
	})
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		query, mode := strings.Join(words, " "), index.ByWords
		switch {
		case exact && regex:
			return usageError{errors.New("--exact and --regex cannot be used together")}
		case exact:
			mode = index.ByExactText
		case regex:
			mode = index.ByRegex
		}
		if _, err := index.ParseQuery(query, mode); err != nil {
			return usageError{err}
		}
		service, request, err := flags.request(app)
		if err != nil {
			return err
		}
		request.Query, request.Mode = query, mode
		results, err := service.Search(cmd.Context(), request)
		if err != nil {
			return err
		}
		nothing := "No session matches."
		if mode == index.ByWords {
			nothing += " To find a part of a word, end it with * or add --exact."
		}
		return app.showResults(results, nothing+namesHint(request.Filter))
	}
	return cmd
}
