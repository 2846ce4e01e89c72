package doctor

import (
	"context"
	"fmt"
	"os/exec"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/atomicfile"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// Checks of what `init` and `schedule install` set up.

func inspectConfig(_ context.Context, h *hub.Hub) (problems, error) {
	return h.Warnings, h.RequireConfig()
}

func inspectMachineName(_ context.Context, h *hub.Hub) (problems, error) {
	if _, listed := h.Config.Lookup(h.Hostname); listed || !h.Configured {
		return nil, nil
	}
	var names []string
	for _, m := range h.Config.Fleet() {
		names = append(names, m.Name)
	}
	return problem("run `hubsync init` to add it, or list the name under a machine's `aliases` in "+hub.ConfigFile,
		"the host name %s matches no machine of the fleet (%s)", h.Hostname, text.List(names, 8)), nil
}

func inspectIgnore(ctx context.Context, h *hub.Hub) (found problems, err error) {
	messages, err := setup.IgnoreProblems(ctx, h)
	for _, message := range messages {
		found = append(
			found,
			hint.Notice{
				Message: message,
				Next:    runFix + " and commit .gitignore; a rule in another file has to be removed by hand",
			},
		)
	}
	// No rule keeps out a file that is tracked already.
	for _, private := range []string{hub.LocalConfigFile, hub.SessionsDir, hub.ArchiveDir} {
		if tracked, _ := (git.Repo{Dir: h.Root}).Run(ctx, "ls-files", "--", private); tracked != "" {
			found = append(
				found,
				problem("run `git rm -r --cached "+private+"` and commit; what was pushed stays in the history",
					"git tracks the private %s", private)...)
		}
	}
	return found, err
}

func fixIgnore(ctx context.Context, h *hub.Hub) error {
	repaired, err := setup.RepairIgnore(ctx, h)
	if err != nil {
		return err
	}
	return atomicfile.Write(h.Path(setup.IgnoreFile), repaired, 0o644)
}

func inspectMergeDriver(ctx context.Context, h *hub.Hub) (problems, error) {
	missing, err := gitsync.InstallDriver(ctx, h, true)
	if len(missing) == 0 {
		return nil, err
	}
	return problem(runFix, "a plain `git pull` does not merge records, because the merge driver is missing from %s",
		text.List(missing, 2)), err
}

func fixMergeDriver(ctx context.Context, h *hub.Hub) error {
	_, err := gitsync.InstallDriver(ctx, h, false)
	return err
}

func inspectSchedule(ctx context.Context, h *hub.Hub) (problems, error) {
	const install = "run `hubsync schedule install`"
	job := map[bool]string{true: "nightly", false: "catch-up push"}
	entry, err := schedule.For(h).Installed(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the %s is not scheduled: %w", job[h.IsPrimary()], err)
	case entry == nil && schedule.Handwritten(ctx, h):
		return nil, nil
	case entry == nil:
		return problem(install, "the %s is not scheduled", job[h.IsPrimary()]), nil
	case entry.Nightly != h.IsPrimary():
		return problem(install, "the schedule runs the %s, but this machine needs the %s", job[entry.Nightly],
			job[h.IsPrimary()]), nil
	}
	if _, err := exec.LookPath(entry.Program); err != nil {
		return problem(install,
			"the scheduler cannot find hubsync at %q: its cron line or task needs the binary's present path", entry.Program), nil
	}
	return nil, nil
}
