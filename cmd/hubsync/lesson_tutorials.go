package main

import (
	"github.com/spf13/cobra"

	"hubsync/hooks/tutorials"
	"hubsync/internal/base/text"
)

func showTutorials(s screen, entries []tutorials.Entry) {
	if len(entries) > 0 {
		s.labelled(toneHeading, "\nTutorials", "")
	}
	width := 0
	for _, tutorial := range entries {
		width = max(width, len(tutorial.Flag))
	}
	for _, tutorial := range entries {
		t, state, about := toneHeading, "open   ", text.Cut(text.Line(tutorial.Title), 50)
		if tutorial.Problem != "" {
			t, state, about = toneWarning, "missing", tutorial.Problem
		} else if tutorial.Done {
			t, state = toneGood, "done   "
		}
		s.labelled(t, state, "%-9s  %-*s  %s", tutorial.Kind, width, tutorial.Flag, about)
	}
}

func newLessonTakeCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "take FLAG",
		Short:   "Print a tutorial and set its flag",
		Example: "  hubsync lesson take getting_started_offered",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context())
			if err != nil {
				return err
			}
			return tutorials.Take(cmd.Context(), h, args[0], app.teach)
		},
	}
}

// teach prints a tutorial byte for byte, except to a terminal, which might obey it.
func (a *app) teach(tutorial tutorials.Entry, content []byte) error {
	if !a.json && !isTerminal(a.stdout) {
		_, err := a.stdout.Write(content)
		return err
	}
	return a.print(struct {
		tutorials.Entry
		Content string `json:"content"`
	}{tutorial, string(text.Clean(content))}, func(s screen) { s.line("%s", text.Clean(content)) })
}

func newLessonMarkCommand(app *app, verb, short string, done bool) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " FLAG",
		Short:   short,
		Example: "  hubsync lesson " + verb + " getting_started_offered",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context())
			if err != nil {
				return err
			}
			tutorial, err := tutorials.Mark(cmd.Context(), h, args[0], done)
			if err != nil {
				return err
			}
			return app.print(tutorial, func(s screen) { s.line("%s is %t", tutorial.Flag, done) })
		},
	}
}
