package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
)

// usualLimit is how many sessions are shown unless --limit says otherwise.
const usualLimit = 20

func newSessionsCommand(app *app) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "sessions",
			Short:   "Find, read and resume past sessions of your coding agents",
			Example: "  hubsync sessions search 'connection refused'\n  hubsync sessions show 3f2a9c1b:120",
		},
		newSessionsSearchCommand(app),
		newSessionsListCommand(app),
		newSessionsShowCommand(app),
		newSessionsResumeCommand(app),
		newSessionsExportCommand(app),
		newSessionsForgetCommand(app),
		newSessionsCatchUpCommand(app),
	)
}

func newSessionsCatchUpCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:    "catch-up",
		Short:  "Do what a search did not wait for",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			past, err := app.openHistory(nil)
			if err != nil {
				return err
			}
			return past.CatchUp(cmd.Context())
		},
	}
}

func (a *app) startCatchingUp() error {
	dir, err := filepath.Abs(a.dir)
	if err != nil {
		return err
	}
	// A relative path in a variable must mean the same there, so it starts in this process's folder.
	return detach("", "-C", dir, "sessions", "catch-up")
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

// request returns what the flags ask for, and the service that answers it.
func (flags *selectFlags) request(a *app) (*history.Service, history.Request, error) {
	if flags.limit < 0 {
		return nil, history.Request{}, usageError{fmt.Errorf("--limit is %d, and must not be negative", flags.limit)}
	}
	past, err := a.openHistory(flags.filter)
	return past.Service, history.Request{Filter: past.filter, Limit: flags.limit}, err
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
		service, request, err := flags.request(app)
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
		case shown == 0 && results.Unread > 0:
			s.line("Nothing so far.")
		case shown == 0:
			s.line("%s", nothing)
		case shown < results.Total:
			s.line("%d of %s. --limit shows more.", shown, text.Count(results.Total, "session"))
		}
	})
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
		service, request, err := flags.request(app)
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
