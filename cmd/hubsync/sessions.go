package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/filter"
	"hubsync/internal/fulltext"
	"hubsync/internal/hint"
	"hubsync/internal/text"
)

// usualLimit is how many sessions are shown unless --limit says otherwise.
const usualLimit = 20

func newSessionsCommand(app *app) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "sessions",
			Short:   "Find, read and resume past sessions of Claude Code, Codex and Gemini",
			Example: "  hubsync sessions search 'connection refused'\n  hubsync sessions show 3f2a9c1b:120",
		},
		newSessionsSearchCommand(app),
		newSessionsListCommand(app),
		newSessionsShowCommand(app),
		newSessionsResumeCommand(app),
		newSessionsExportCommand(app),
		newSessionsForgetCommand(app),
	)
}

// selectFlags choose sessions.
type selectFlags struct {
	filter *filterFlags
	limit  int
}

func addSelectFlags(cmd *cobra.Command, limit int) *selectFlags {
	flags := &selectFlags{filter: addFilterFlags(cmd)}
	cmd.Flags().IntVar(&flags.limit, "limit", limit, "at most `N` sessions; 0 for all")
	return flags
}

func (a *app) openSelection(flags *selectFlags) (*history.Service, history.Request, error) {
	if flags.limit < 0 {
		return nil, history.Request{}, usageError{fmt.Errorf("--limit is %d, and must not be negative", flags.limit)}
	}
	service, parsed, err := a.openFiltered(flags.filter)
	return service, history.Request{Filter: parsed, Limit: flags.limit}, err
}

func newSessionsListCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List sessions, newest first",
		Example: "  hubsync sessions list --since 7d\n  hubsync sessions list --project webapp --agent codex",
		Args:    cobra.NoArgs,
	}
	flags := addSelectFlags(cmd, usualLimit)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, request, err := app.openSelection(flags)
		if err != nil {
			return err
		}
		results, err := service.List(cmd.Context(), request)
		if err != nil {
			return err
		}
		return app.showResults(results, "No sessions."+namesHint(request.Filter))
	}
	return cmd
}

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
		query, mode := strings.Join(words, " "), fulltext.Words
		switch {
		case exact && regex:
			return usageError{errors.New("--exact and --regex cannot be used together")}
		case exact:
			mode = fulltext.Exact
		case regex:
			mode = fulltext.Regex
		}
		if _, err := fulltext.Parse(query, mode); err != nil {
			return usageError{err}
		}
		service, request, err := app.openSelection(flags)
		if err != nil {
			return err
		}
		request.Query, request.Mode = query, mode
		spareTheCollector(service)
		results, err := service.Search(cmd.Context(), request)
		if err != nil {
			return err
		}
		nothing := "No session matches."
		if mode == fulltext.Words {
			nothing += " To find a part of a word, end it with * or add --exact."
		}
		return app.showResults(results, nothing+namesHint(request.Filter))
	}
	return cmd
}

// spareTheCollector saves a tenth of a search's time for a few megabytes. Indexing goes back to the usual pace.
func spareTheCollector(service *history.Service) {
	usual, progress := debug.SetGCPercent(400), service.Progress
	restore := sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	service.Progress = func(done, total int64) {
		restore()
		progress(done, total)
	}
}

// namesHint follows an empty result, whose cause may be a misspelled name.
func namesHint(chosen filter.Filter) string {
	switch {
	case len(chosen.Projects) > 0:
		return " `hubsync cost --by project` lists the projects."
	case len(chosen.Machines) > 0:
		return " `hubsync cost --by machine` lists the machines."
	}
	return ""
}

func (a *app) showResults(results history.Results, nothing string) error {
	defer a.warn(results.Warnings...)
	return a.print(results, func(s screen) {
		for _, session := range results.Sessions {
			s.labelled(toneHeading, session.Heading(), "")
			if len(session.Hits) == 0 {
				s.line("  %s · %s", session.Facts(), session.ID)
				continue
			}
			s.line("  %s", session.Facts())
			for _, hit := range session.Hits {
				s.line("  %s", hit.At)
				s.marked("    ", hit.Parts())
			}
			s.line("")
		}
		switch shown := len(results.Sessions); {
		case shown == 0:
			s.line("%s", nothing)
		case shown < results.Total:
			s.line("%d of %s. --limit shows more.", shown, text.Count(results.Total, "session"))
		}
	})
}

// marked prints a line whose every second part stands out.
func (s screen) marked(indent string, parts []string) {
	for i, part := range parts {
		parts[i] = text.Printable(part)
		if s.colour && i%2 == 1 {
			parts[i] = "\x1b[" + string(toneHeading+";"+toneWarning) + "m" + parts[i] + "\x1b[0m"
		}
	}
	fmt.Fprintln(s.w, indent+strings.Join(parts, ""))
}

func newSessionsExportCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Stream every event as a line of JSON, for DuckDB and the like",
		Example: `  hubsync sessions export > events.jsonl
  duckdb -c "COPY (FROM read_json('events.jsonl')) TO 'events.parquet'"`,
		Args: cobra.NoArgs,
	}
	flags := addSelectFlags(cmd, 0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, request, err := app.openSelection(flags)
		if err != nil {
			return err
		}
		// An error's document would pass for an event.
		app.printed = true
		warnings, err := service.Export(cmd.Context(), request, app.stdout)
		app.warn(warnings...)
		return err
	}
	return cmd
}
