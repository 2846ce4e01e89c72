package doctor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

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
	found, err := hooks.CheckRegistration(settings, h.Config)
	for i := range found {
		found[i].Next = runFix + " and commit " + hub.SettingsFile
	}
	return append(found, hooksDisabled(h)...), err
}

// localSettings is this machine's addition to the hub's settings.
const localSettings = ".claude/settings.local.json"

// hooksDisabled goes through Claude Code's settings from the strongest to the weakest.
func hooksDisabled(h *hub.Hub) problems {
	for _, file := range []string{h.Path(localSettings), h.Path(hub.SettingsFile), filepath.Join(h.Home, hub.SettingsFile)} {
		// A file that cannot be read disables nothing.
		content, _ := os.ReadFile(file)
		switch gjson.GetBytes(text.Clean(content), "disableAllHooks").Type {
		case gjson.True:
			return problem("remove that key", "no session is recorded, because %s sets disableAllHooks", file)
		case gjson.False:
			return nil
		default:
		}
	}
	return nil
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
	for _, entry := range extraStopHooks(settings) {
		found = append(
			found,
			problem("remove it from "+hub.SettingsFile+", or run `hubsync init --replace` if hubsync does its work",
				"every turn waits for an extra Stop hook: %s", text.Cut(text.Line(entry.Command), 100))...)
	}
	// Local commands are not quoted, because the nightly publishes this.
	if local, _ := os.ReadFile(h.Path(localSettings)); len(extraStopHooks(local)) > 0 {
		found = append(found, problem("remove it there", "every turn waits for an extra Stop hook in %s", localSettings)...)
	}
	return found, nil
}

func extraStopHooks(settings []byte) []hooks.Entry {
	// Settings that cannot be parsed are the hooks check's to report.
	entries, _ := hooks.Entries(settings)
	return slices.DeleteFunc(entries, func(entry hooks.Entry) bool { return entry.Event != "Stop" || entry.Ours })
}

func inspectSkills(_ context.Context, h *hub.Hub) (problems, error) { return hooks.CheckSkills(h), nil }

func inspectLessons(_ context.Context, h *hub.Hub) (problems, error) {
	return hooks.CheckLessons(h), nil
}
