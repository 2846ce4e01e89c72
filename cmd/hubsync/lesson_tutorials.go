package main

import (
	"github.com/spf13/cobra"

	"hubsync/hooks/tutorials"
	"hubsync/internal/base/text"
)

func showTutorials(s screen, lessons []tutorials.Entry) {
	if len(lessons) > 0 {
		s.labelled(toneHeading, "\nTutorials", "")
	}
	width := 0
	for _, lesson := range lessons {
		width = max(width, len(lesson.Flag))
	}
	for _, lesson := range lessons {
		t, state, about := toneHeading, "open   ", text.Cut(text.Line(lesson.Title), 50)
		if lesson.Problem != "" {
			t, state, about = toneWarning, "missing", lesson.Problem
		} else if lesson.Done {
			t, state = toneGood, "done   "
		}
		s.labelled(t, state, "%-9s  %-*s  %s", lesson.Kind, width, lesson.Flag, about)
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
func (a *app) teach(lesson tutorials.Entry, content []byte) error {
	if !a.json && !isTerminal(a.stdout) {
		_, err := a.stdout.Write(content)
		return err
	}
	return a.print(struct {
		tutorials.Entry
		Content string `json:"content"`
	}{lesson, string(text.Clean(content))}, func(s screen) { s.line("%s", text.Clean(content)) })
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
			lesson, err := tutorials.Mark(cmd.Context(), h, args[0], done)
			if err != nil {
				return err
			}
			return app.print(lesson, func(s screen) { s.line("%s is %t", lesson.Flag, done) })
		},
	}
}
