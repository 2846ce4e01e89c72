package main

import (
	"context"
	"fmt"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

// sync runs a push or a pull and shows its result, or idle if it did nothing.
func (a *app) sync(
	ctx context.Context, idle string, run func(*hub.Hub, *gitsync.Syncer) (fleet.Result, error),
) error {
	h, err := a.open(hub.Find)
	if err != nil {
		return err
	}
	h.NoGit = true // gitsync.Open puts its questions to git all at once
	if err := h.LoadConfig(); err != nil {
		return err
	}
	a.warn(h.Warnings...)
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	// A hub that was cloned, or that an earlier release set up, becomes known at its next sync.
	if users, _ := hub.UserHub(h.Env); h.Configured && users != h.MainRoot {
		a.warn(hint.NoticesOf(h.MakeKnown())...)
	}
	result, err := run(h, syncer)
	if err != nil {
		return err
	}
	result.Items = append([]workqueue.Published{}, result.Items...)
	if err := a.print(result, func(s screen) { showSync(s, result, idle) }); err != nil {
		return err
	}
	a.warn(result.Warnings()...)
	if result.Partial {
		return errPartial
	}
	return nil
}

func showSync(s screen, result fleet.Result, idle string) {
	verb := "published"
	if result.DryRun {
		verb = "would publish"
	}
	for _, item := range result.Items {
		s.line("%s", item)
	}
	if len(result.Replayed) > 0 {
		s.labelled(toneGood, verb, "%s of yours to %s", text.Count(len(result.Replayed), "commit"), result.Branch)
		showSome(s, result.Replayed)
	}
	if len(result.Published) > 0 {
		s.labelled(toneGood, verb, "%s to %s", text.Count(len(result.Published), "file"), result.Branch)
		var lines []string
		for _, file := range result.Published {
			lines = append(lines, describePublished(file))
		}
		showSome(s, lines)
	}
	if len(result.Received) > 0 {
		s.labelled(toneGood, "updated", "%s from %s", text.Count(len(result.Received), "file"), result.Branch)
		showSome(s, result.Received)
	}
	if len(result.Items)+len(result.Replayed)+len(result.Published)+len(result.Received) == 0 && !result.Partial {
		s.line("%s", idle)
	}
}

func describePublished(file gitsync.File) string {
	switch {
	case file.Deleted:
		return file.Path + " (deleted)"
	case file.Removed > 0:
		return fmt.Sprintf("%s (%s added, %d removed)", file.Path, text.Count(file.Added, "record"), file.Removed)
	case file.Added > 0:
		return fmt.Sprintf("%s (%s)", file.Path, text.Count(file.Added, "record"))
	}
	return file.Path
}

func showSome(s screen, lines []string) {
	const limit = 20
	for _, line := range lines[:min(len(lines), limit)] {
		s.line("  %s", line)
	}
	if len(lines) > limit {
		s.line("  and %d more, which --json lists", len(lines)-limit)
	}
}
