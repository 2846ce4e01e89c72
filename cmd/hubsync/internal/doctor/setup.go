package doctor

import (
	"context"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// Checks of what `init` and `join` set up.

func inspectConfig(_ context.Context, h *hub.Hub) (problems, error) {
	return h.Warnings, h.RequireConfig()
}

func inspectVersions(ctx context.Context, _ *hub.Hub) (problems, error) {
	return hint.NoticesOf(setup.CheckGit(ctx)), setup.CheckClient(ctx)
}

func inspectMachineName(ctx context.Context, h *hub.Hub) (problems, error) {
	if _, listed := h.Config.Lookup(h.Hostname); listed || !h.Configured {
		return nil, nil
	}
	add := "init"
	if setup.IsJoined(ctx, h) {
		add = "join"
	}
	return problem("run `hubsync "+add+"` to add it, or list the name under a machine's `aliases` in "+hub.ConfigFile,
		"the host name %s matches no machine of the fleet (%s)", h.Hostname, text.List(setup.MachineNames(h.Config), 8)), nil
}

func inspectIgnore(ctx context.Context, h *hub.Hub) (found problems, err error) {
	messages, err := setup.IgnoreProblems(ctx, h)
	for _, message := range messages {
		found = append(found, hint.Notice{
			Message: message,
			Next:    runFix + " and commit .gitignore; a rule in another file has to be removed by hand",
		})
	}
	// No rule keeps out a file that is tracked already.
	for _, private := range []string{hub.LocalConfigFile, hub.SessionsDir, hub.ArchiveDir} {
		if tracked, _ := (git.Repo{Dir: h.Root}).Run(ctx, "ls-files", "--", private); tracked != "" {
			next := "run `git rm -r --cached " + private + "` and commit; what was pushed stays in the history"
			found = append(found, problem(next, "git tracks the private %s", private)...)
		}
	}
	return found, err
}

func fixIgnore(ctx context.Context, h *hub.Hub) error {
	repaired, err := setup.RepairIgnore(ctx, h)
	if err != nil {
		return err
	}
	return files.Write(h.Path(setup.IgnoreFile), repaired, 0o644)
}

func inspectMergeDriver(ctx context.Context, h *hub.Hub) (problems, error) {
	if setup.IsJoined(ctx, h) {
		return nil, nil // only hubsync pulls there
	}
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
