package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/hooks/profile"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
)

func newProfileCommand(app *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:   "profile",
		Short: "Have your instructions, skills and permission rules follow you",
		Long: `Your profile is the global instructions, rules, skills, commands and subagents of
Claude Code, Codex and Gemini, and Claude Code's permission rules. It travels through
the hub with every sync, between those of your machines that have turned it on.
What can run code or grant a permission waits on each machine until you accept it.`,
		Example: "  hubsync profile on\n  hubsync profile status\n  hubsync profile accept",
	}, &cobra.Command{
		Use:   "on",
		Short: "Show what would be published and to whom, then follow the profile here",
		Long: `Show what would be published and who can read it, ask on a terminal, and then sync.
It is refused on a guest, and in a hub that is public or has guests. This machine
loses no file: where it has another version than the hub, both are kept.`,
		Example: "  hubsync profile on",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.turnProfileOn(cmd.Context()) },
	}, &cobra.Command{
		Use:     "off",
		Short:   "Stop sending and receiving it here; the files stay",
		Example: "  hubsync profile off",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.turnProfileOff(cmd.Context()) },
	}, &cobra.Command{
		Use:     "status",
		Short:   "Show what differs between machines, what is held and what waits",
		Example: "  hubsync profile status\n  hubsync profile status --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.showProfile(cmd.Context()) },
	}, &cobra.Command{
		Use:     "accept [PATH]...",
		Short:   "Show the changes that wait, and take them; it asks only on a terminal",
		Example: "  hubsync profile accept\n  hubsync profile accept skills/deploy 'Bash(make *)'",
		RunE:    func(cmd *cobra.Command, args []string) error { return app.acceptProfile(cmd.Context(), args) },
	}, &cobra.Command{
		Use:     "restore [PATH]...",
		Short:   "Bring back what was removed in the last 30 days, on every machine",
		Example: "  hubsync profile restore\n  hubsync profile restore ~/.claude/skills/deploy",
		RunE:    func(cmd *cobra.Command, args []string) error { return app.restoreProfile(cmd.Context(), args) },
	})
}

func (a *app) turnProfileOn(ctx context.Context) error {
	h, err := a.openHub(ctx, needGit)
	if err != nil {
		return err
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	// Only the newest config tells whether a guest has joined.
	if err := syncer.Fetch(ctx); err != nil {
		return err
	}
	if _, err := fleet.FollowConfig(ctx, h); err != nil {
		return err
	}
	if err := h.RequireConfig(); err != nil {
		return err
	}
	if err := profile.CheckReaders(ctx, h); err != nil {
		return err
	}
	proposal, err := profile.Propose(ctx, h)
	if err != nil {
		return err
	}
	readers := setup.DiscloseProfile(ctx, h)
	if err := a.confirm(ctx, "Turn it on?", func(s screen) { showProposal(s, h, proposal, readers) }); err != nil {
		return err
	}
	if err := profile.TurnOn(h); err != nil {
		return err
	}
	status, err := fleet.SyncProfile(ctx, h, syncer)
	if err != nil {
		return hint.With(err, "the profile is on; remove the cause, then run `hubsync push`")
	}
	defer a.warn(status.Notices()...)
	return a.print(struct {
		profile.Status
		Readers   string           `json:"readers"`
		Published []profile.Change `json:"published"`
		Received  []profile.Change `json:"received"`
	}{status, readers, proposal.Outgoing, proposal.Incoming}, func(s screen) {
		s.line("The profile is on. Each of your other machines takes part after `hubsync profile on` there.")
	})
}

func (a *app) turnProfileOff(ctx context.Context) error {
	h, err := a.open(hub.Find) // a broken config must not keep the profile on
	if err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), profile.TurnOff(h)); err != nil {
		return err
	}
	return a.print(struct {
		On bool `json:"on"`
	}{}, func(s screen) {
		s.line("The profile is off on this machine. Its files stay here, and what was published stays in the hub.")
	})
}

// profileDocument is all that `profile status` knows.
type profileDocument struct {
	profile.Status
	Removed  []profile.Change  `json:"removed"`
	Machines []profile.Machine `json:"machines"`
}

func (a *app) showProfile(ctx context.Context) error {
	h, err := a.openHub(ctx, needGit, needFleet)
	if err != nil {
		return err
	}
	var all profileDocument
	if all.Status, err = profile.StatusOf(ctx, h); err != nil {
		return err
	}
	if all.Removed, err = profile.Removed(ctx, h); err != nil {
		return err
	}
	if all.Machines, err = all.Status.Machines(h); err != nil {
		return err
	}
	return a.print(all, func(s screen) { showProfileStatus(s, h, all) })
}

func (a *app) acceptProfile(ctx context.Context, words []string) error {
	h, err := a.openProfile(ctx)
	if err != nil {
		return err
	}
	status, err := profile.StatusOf(ctx, h)
	if err != nil {
		return err
	}
	chosen, err := a.chooseChanges(h, status.Waiting, words, "waits")
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		question := "Accept " + text.Count(len(chosen), "change") + "?"
		if err := a.confirm(ctx, question, func(s screen) { showDiffs(s, h, chosen) }); err != nil {
			return err
		}
		// This step needs no network. Only a change that meets one of this machine's needs the next.
		if _, err := profile.Receive(ctx, h, followedOf(chosen)...); err != nil {
			return err
		}
		a.syncProfile(ctx, h, followedOf(chosen)...)
		if status, err = profile.StatusOf(ctx, h); err != nil {
			return err
		}
	}
	accepted := []acceptedChange{}
	for _, change := range chosen {
		if !slices.ContainsFunc(status.Waiting, func(other profile.Change) bool { return other.Path == change.Path }) {
			accepted = append(accepted, acceptedChange{change, diffOf(h, change)})
		}
	}
	err = a.print(struct {
		Accepted []acceptedChange `json:"accepted"`
		Waiting  []profile.Change `json:"waiting"`
	}{accepted, status.Waiting}, func(s screen) {
		if len(chosen) == 0 {
			s.line("Nothing waits.")
		} else {
			s.labelled(toneGood, "accepted", "%s", text.Count(len(accepted), "change"))
		}
	})
	a.warn(status.Notices()...)
	if err == nil && len(accepted) < len(chosen) {
		return errPartial
	}
	return err
}

type acceptedChange struct {
	profile.Change
	Diff string `json:"diff,omitempty"`
}

func (a *app) restoreProfile(ctx context.Context, words []string) error {
	h, err := a.openProfile(ctx)
	if err != nil {
		return err
	}
	removed, err := profile.Removed(ctx, h)
	if err != nil {
		return err
	}
	chosen, err := a.chooseChanges(h, removed, words, "was removed in the last 30 days")
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		if err := a.confirm(ctx, "Go on?", func(s screen) { listChanges(s, h, "To restore:", chosen) }); err != nil {
			return err
		}
		if chosen, err = profile.Restore(ctx, h, followedOf(chosen)); err != nil {
			return err
		}
		a.syncProfile(ctx, h)
	}
	return a.print(struct {
		Restored []profile.Change `json:"restored"`
	}{chosen}, func(s screen) {
		if len(chosen) == 0 {
			s.line("Nothing was removed in the last %d days.", followed.KeptDays)
		} else {
			s.labelled(toneGood, "restored", "%s", countEntries(chosen))
		}
	})
}

// openProfile is openHub for a command that needs the profile to travel.
func (a *app) openProfile(ctx context.Context) (*hub.Hub, error) {
	h, err := a.openHub(ctx, needGit, needFleet)
	if err != nil {
		return nil, err
	}
	return h, profile.RequireOn(h)
}

// syncProfile only warns of a failure, since the command has done its work here and the next push does the rest.
func (a *app) syncProfile(ctx context.Context, h *hub.Hub, accepted ...followed.Change) {
	syncer, err := gitsync.Open(ctx, h)
	if err == nil {
		defer syncer.Close()
		_, err = fleet.SyncProfile(ctx, h, syncer, accepted...)
	}
	a.warn(hint.NoticesOf(err)...)
}

// chooseChanges returns the changes that the words name, or all of them if there is no word.
func (a *app) chooseChanges(h *hub.Hub, all []profile.Change, words []string, verb string) ([]profile.Change, error) {
	dir, err := filepath.Abs(a.dir)
	if err != nil || len(words) == 0 {
		return all, err
	}
	for _, word := range words {
		if !slices.ContainsFunc(all, func(c profile.Change) bool { return c.IsNamedBy(word, dir, h.Home) }) {
			return nil, hint.With(fmt.Errorf("nothing called %q %s", word, verb), "see `hubsync profile status`")
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c profile.Change) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return c.IsNamedBy(word, dir, h.Home) })
	}), nil
}

func followedOf(changes []profile.Change) (all []followed.Change) {
	for _, change := range changes {
		all = append(all, change.Followed)
	}
	return all
}

// confirm shows what is about to happen and, only on a terminal, asks whether to go on.
func (a *app) confirm(ctx context.Context, question string, show func(screen)) error {
	asks := isTerminal(a.stdin) && isTerminal(a.stderr)
	if !a.json {
		show(newScreen(a.stdout))
	} else if asks {
		show(newScreen(a.stderr))
	}
	if asks && !a.ask(ctx, question) {
		return errors.New("nothing was changed")
	}
	return nil
}
