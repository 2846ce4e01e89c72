package nightly

import (
	"context"
	"io"
	"time"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// CaughtUp is what the hourly job did after its push.
type CaughtUp struct {
	Hosts   []archive.HostResult
	MadeUp  *Outcome // nil unless a nightly had been missed
	Notices []hint.Notice
}

// CatchUp makes up a nightly that the primary has missed, provided that the remote answers. Otherwise it sees to
// the archive: the primary retries the hosts that it missed, and any other machine sends its own sessions.
func CatchUp(ctx context.Context, h *hub.Hub, remoteAnswers bool, alarmOutput io.Writer) CaughtUp {
	// The push has said what is wrong with a config that does not load.
	if h.LoadConfig() != nil {
		return CaughtUp{}
	}
	_, err := fleet.FollowConfig(ctx, h)
	caught := CaughtUp{Notices: hint.NoticesOf(err)}
	if h.IsPrimary() && remoteAnswers && isMissed(ctx, h) {
		// One try for each night, so that a night that keeps failing does not raise the alarm every hour.
		caught.Notices = append(caught.Notices, hint.NoticesOf(files.Save(attemptFile(h), attemptVersion, h.Now()))...)
		caught.MadeUp = new(Run(ctx, h, alarmOutput))
		return caught
	}
	caught.Hosts, err = archive.CatchUp(ctx, h)
	caught.Notices = append(caught.Notices, hint.NoticesOf(err)...)
	return caught
}

const attemptVersion = 1

func attemptFile(h *hub.Hub) string { return h.SharedPrivate("nightly-attempt.json") }

// isMissed reports whether no night has been published, or made up here, since one was last due.
func isMissed(ctx context.Context, h *hub.Hub) bool {
	due := schedule.LastNightlyDue(h.Now())
	isSinceDue := func(then time.Time) bool { return !then.Before(due) && !then.After(h.Now()) }
	attempt, _ := files.Load[time.Time](attemptFile(h), attemptVersion) // without it, the report has to tell
	if isSinceDue(attempt) {
		return false
	}
	state := fleet.OpenNewest(ctx, h)
	latest, _, _ := state.Report() // having none is a missed night too
	return latest.Learned == nil || !isSinceDue(latest.Learned.Time) || !state.IsPublished(latest.Learned.Path)
}
