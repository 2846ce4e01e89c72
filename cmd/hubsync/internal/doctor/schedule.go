package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

const installSchedule = "run `hubsync schedule install`"

func adviseOnSchedule(ctx context.Context, h *hub.Hub) (found, advice problems) {
	entries, err := schedule.Installed(ctx, h)
	needed := jobName(h.IsPrimary())
	switch {
	case len(entries) > 0:
		return judgeEntries(ctx, h, entries)
	case schedule.Handwritten(ctx, h):
		return hint.NoticesOf(schedule.Stopped(ctx, h)), nil
	case setup.IsUnscheduled(ctx, h):
		return nil, problem(installSchedule, "the %s is not scheduled, as you chose", needed)
	case err != nil:
		return hint.NoticesOf(fmt.Errorf("the %s is not scheduled: %w", needed, err)), nil
	}
	return problem(installSchedule, "the %s is not scheduled", needed), nil
}

func judgeEntries(ctx context.Context, h *hub.Hub, entries []schedule.Entry) (found, advice problems) {
	for _, entry := range entries {
		if _, err := exec.LookPath(entry.Program); err != nil {
			return problem(installSchedule, "the scheduler cannot find hubsync at %q", entry.Program), nil
		}
	}
	runsNightly := slices.ContainsFunc(entries, func(entry schedule.Entry) bool { return entry.Nightly })
	if runsNightly != h.IsPrimary() {
		return problem(installSchedule, "the schedule runs the %s, but this machine needs the %s",
			jobName(runsNightly), jobName(h.IsPrimary())), nil
	}
	if slices.ContainsFunc(entries, schedule.Entry.IsOutdated) {
		return problem(installSchedule, "the hourly job lacks --catch-up, so it neither archives nor makes up a nightly"), nil
	}
	if runsNightly && len(entries) == 1 {
		advice = problem(installSchedule, "without the hourly catch-up, a missed nightly or host waits for the next night")
	}
	guarded := schedule.GuardedFolders(runtime.GOOS, h.Home, h.MainRoot, h.ArchivePath())
	return hint.NoticesOf(schedule.Stopped(ctx, h)), slices.Concat(advice, schedule.MissingVariables(h), guarded)
}

func jobName(nightly bool) string {
	if nightly {
		return "nightly"
	}
	return "catch-up push"
}
