package doctor

import (
	"context"
	"os/exec"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/hooks"
	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// Checks of what Claude Code's sessions depend on.

func inspectHooks(_ context.Context, h *hub.Hub) (problems, error) {
	settings, err := setup.ReadSettings(h)
	if err != nil {
		return nil, err
	}
	return hooks.CheckRegistration(settings, h.Config)
}

func fixHooks(_ context.Context, h *hub.Hub) error {
	settings, err := setup.ReadSettings(h)
	if err == nil {
		settings, err = hooks.Register(settings, h.Config)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(h.Path(hub.SettingsFile), settings, 0o644)
}

func inspectHookPath(context.Context, *hub.Hub) (problems, error) {
	if _, err := exec.LookPath("hubsync"); err != nil {
		return problem("install it in a folder on the PATH that Claude Code starts with, as `make install` does",
			"hubsync is not on the PATH, so the hooks and the merge driver cannot run it"), nil
	}
	return nil, nil
}

func inspectStopHooks(_ context.Context, h *hub.Hub) (found problems, err error) {
	settings, err := setup.ReadSettings(h)
	if err != nil {
		return nil, err
	}
	// Settings that cannot be parsed are the hooks check's to report.
	entries, _ := hooks.Entries(settings)
	for _, entry := range entries {
		if entry.Event == "Stop" && !entry.Ours {
			found = append(found, problem("remove it from "+hub.SettingsFile+", or run `hubsync init --replace` if hubsync does its work",
				"every turn waits for an extra Stop hook: %s", text.Cut(text.Line(entry.Command), 100))...)
		}
	}
	return found, nil
}

func inspectSkills(_ context.Context, h *hub.Hub) (problems, error) { return hooks.CheckSkills(h), nil }

func inspectLessons(_ context.Context, h *hub.Hub) (problems, error) {
	return hooks.CheckLessons(h), nil
}
