package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

func newSessionsForgetCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forget ID",
		Short: "Remove a session from all that hubsync keeps, on every machine",
		Long: `Remove every copy and version of a session that hubsync keeps, and keep it out for good.
Your other machines do the same at their next sync. On a terminal it asks first.
The agent's own file stays where the session ran.`,
		Example: "  hubsync sessions forget 3f2a9c1b",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return app.forget(cmd.Context(), args[0]) },
	}
}

func (a *app) forget(ctx context.Context, prefix string) error {
	past, err := a.openHistory(nil)
	if err != nil {
		return err
	}
	session, err := past.FindToForget(ctx, prefix)
	if err != nil {
		return err
	}
	if isTerminal(a.stdin) && !a.confirmForget(ctx, session) {
		return errors.New("nothing was forgotten")
	}
	result, err := past.Forget(ctx, session.ID)
	if past.hub != nil {
		result.Warnings = append(result.Warnings, hint.NoticesOf(fleet.SyncForgotten(ctx, past.hub))...)
	}
	a.warn(result.Warnings...)
	if err != nil {
		return err
	}
	return a.print(struct {
		ID string `json:"id"`
		archive.ForgetResult
	}{session.ID, result}, func(s screen) {
		s.line("Forgot %s, and removed %s (%s) from the archive.",
			session.ID, text.Count(result.Files, "file"), text.Bytes(result.Bytes))
		if past.hub != nil && len(past.hub.Config.Fleet()) > 1 && !past.hub.IsGuest() {
			s.line("Your other machines remove their copies at their next sync.")
		}
		s.line("The agent's own file, if it is still there, stays on the machine where the session ran.")
	})
}

func (a *app) confirmForget(ctx context.Context, session history.Session) bool {
	// Of a session that was forgotten before, only the id is known.
	if session.Agent != "" {
		a.progress("%s\n  %s", session.Heading(), session.Facts())
	}
	return a.ask(ctx, "Forget "+session.ID+" for good?")
}
