package doctor

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

// adviseOnSources reports records that once arrived and have stopped. People also take holidays and work on
// other things, so silence fails the check only where nothing shows that all is well. Corrections may always stop.
func adviseOnSources(ctx context.Context, h *hub.Hub) (found, advice problems) {
	state := fleet.OpenNewest(ctx, h)
	since := h.Now().AddDate(0, 0, -h.Config.Health.QuietDays)

	// A file's name gives the start of a day, and records came until its end.
	if last := lastSignals(h, state); !last.IsZero() && last.AddDate(0, 0, 1).Before(since) {
		quiet := problem("if people have worked in the hub or its projects since, run `hubsync doctor` on their machines",
			"session-signals has gone quiet: its newest file is from %s", last.Format(time.DateOnly))
		if workedOnlyElsewhere(ctx, h, since) {
			advice = quiet
		} else {
			found = quiet
		}
	}

	pushes, err := state.LastPushes(ctx)
	for _, name := range slices.Sorted(maps.Keys(pushes)) {
		m, listed := h.Config.Lookup(name)
		if !listed || pushes[name].After(since) {
			continue
		}
		quiet := quietPushes(h, name, pushes[name])
		// Only the primary can tell a machine that is idle from one that is gone.
		if h.IsPrimary() && !h.Config.IsPrimary(m) && !isAlive(ctx, h, m, since) {
			found = append(found, quiet...)
		} else {
			advice = append(advice, quiet...)
		}
	}
	return append(found, hint.NoticesOf(err)...), advice
}

func quietPushes(h *hub.Hub, machine string, last time.Time) problems {
	return problem("if it has had sessions in the hub or its projects, run `hubsync doctor` there; "+
		"if it is gone, run `hubsync machine retire "+machine+"`",
		"pushes have gone quiet from %s (%s)", machine, text.Ago(h.Now(), last))
}

func lastSignals(h *hub.Hub, files fs.FS) (last time.Time) {
	for _, day := range records.DatesIn(files, ".jsonl", hub.SignalsDir) {
		if day.After(last) && day.Before(h.Now().AddDate(0, 0, 1)) {
			last = day
		}
	}
	return last
}

// isAlive reports whether a machine has been archived lately, or could be now.
func isAlive(ctx context.Context, h *hub.Hub, m hub.Machine, since time.Time) bool {
	statuses, _ := archive.Statuses(h) // the archive's own check reports one that cannot be read
	for _, status := range statuses {
		if status.Machine == m.Name && status.LastSuccess != nil && status.LastSuccess.After(since) {
			return true
		}
	}
	return archive.Check(ctx, h, m).Status == archive.OK
}

// workedOnlyElsewhere reports whether this machine has had sessions lately, and the hook was not meant to record any.
func workedOnlyElsewhere(ctx context.Context, h *hub.Hub, since time.Time) (worked bool) {
	const newestLooked = 200
	live, _ := transcript.List(ctx, transcript.Live(h.Env, h.Machine.Name)) // what cannot be listed shows no work
	slices.SortFunc(live.Files, func(a, b transcript.File) int { return cmp.Compare(b.ModTime, a.ModTime) })
	gate := project.NewGate(h.Env, h)
	for _, file := range live.Files[:min(len(live.Files), newestLooked)] {
		session := headOf(ctx, file)
		if session.Start.Before(since) && file.ModTime < since.UnixNano() {
			continue
		}
		if file.Agent.Setup.RunsUnasked() && gate.Place(project.Session{Machine: file.Machine, Dir: session.Dir}).Shared {
			return false
		}
		worked = true
	}
	return worked
}

// headOf returns what the start of a transcript tells, which is nothing if it cannot be read.
func headOf(ctx context.Context, file transcript.File) (session transcript.Session) {
	if in, err := file.Open(); err == nil {
		defer in.Close()
		session, _ = file.Agent.Head(ctx, file.Name, in)
	}
	return session
}
