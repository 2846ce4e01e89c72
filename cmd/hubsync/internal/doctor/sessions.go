package doctor

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	"github.com/tidwall/gjson"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/hooks"
	"hubsync/hooks/skills"
	"hubsync/hooks/tutorials"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/session/retention"
	"hubsync/internal/session/transcript"
)

// Checks of what the agents' sessions depend on.

func inspectHooks(ctx context.Context, h *hub.Hub) (problems, error) {
	managed := retention.ManagedSettings(transcript.Claude)
	found := slices.Concat(rejectedSettings(h), hooksDisabled(managed, settingsFiles(h)))
	if setup.IsUsersHub(h) {
		// Claude Code's hook is the first.
		userHooks := hooks.UserHooks(h.Env)
		missing, err := userHooks[0].Check()
		if err != nil {
			return found, unlessFound(found, err)
		}
		found = slices.Concat(found, missing, inspectIntegrations(userHooks[1:]))
	}
	if setup.IsJoined(ctx, h) {
		if !setup.IsUsersHub(h) {
			found = append(found, problem("run `hubsync join` here", "no session is recorded for this hub")...)
		}
		return found, nil
	}
	settings, err := setup.ReadSettings(h)
	if err != nil {
		return found, err
	}
	missing, err := hooks.CheckRegistration(settings, h.Config)
	return append(found, withNext(missing, runFix+" and commit "+hub.SettingsFile)...), unlessFound(found, err)
}

func inspectIntegrations(integrations []hooks.Integration) (found problems) {
	for _, integration := range integrations {
		missing, err := integration.Check()
		found = slices.Concat(found, missing, hint.NoticesOf(err))
	}
	return found
}

func fixIntegrations(ctx context.Context, integrations []hooks.Integration) (err error) {
	for _, integration := range integrations {
		err = errors.Join(err, integration.Install(ctx))
	}
	return err
}

// adviseOnTrust fails no check, because the user may have an agent installed and not use it.
func adviseOnTrust(_ context.Context, h *hub.Hub) (found, advice problems) {
	if setup.IsUsersHub(h) {
		for _, hook := range hooks.UserHooks(h.Env) {
			advice = append(advice, hook.Trust()...)
		}
	}
	return nil, advice
}

func withNext(found problems, next string) problems {
	for i := range found {
		found[i].Next = next
	}
	return found
}

// unlessFound drops the error of reading a settings file, which has been named as rejected already.
func unlessFound(found problems, err error) error {
	if len(found) > 0 {
		return nil
	}
	return err
}

// localSettings is this machine's addition to the hub's settings.
const localSettings = ".claude/settings.local.json"

// settingsFiles are Claude Code's, from the strongest to the weakest.
func settingsFiles(h *hub.Hub) []string {
	return []string{h.Path(localSettings), h.Path(hub.SettingsFile), hooks.UserSettingsFile(h.Env)}
}

// hooksDisabled names the setting that keeps Claude Code from running the hook, in an administrator's files or the
// user's own.
func hooksDisabled(managed, own []string) problems {
	const askAdministrator = "ask this machine's administrator to "
	switch file := switchedOn("disableAllHooks", slices.Concat(managed, own)); {
	case slices.Contains(managed, file):
		return problem(askAdministrator+"allow hooks", "no session is recorded, because %s sets disableAllHooks", file)
	case file != "":
		return problem("remove that key", "no session is recorded, because %s sets disableAllHooks", file)
	}
	if file := switchedOn("allowManagedHooksOnly", managed); file != "" && !slices.ContainsFunc(managed, hasOurHook) {
		return problem(askAdministrator+"copy the entries for `hubsync hook` from your settings into that file",
			"no session is recorded, because %s sets allowManagedHooksOnly", file)
	}
	return nil
}

// switchedOn returns the strongest of the settings files that has the key, if it is true there.
func switchedOn(key string, settings []string) string {
	for _, file := range settings {
		// A file that cannot be read sets nothing.
		content, _ := files.ReadPath(file, maxSettingsBytes)
		switch gjson.GetBytes(text.Clean(content), key).Type {
		case gjson.True:
			return file
		case gjson.False:
			return ""
		default:
		}
	}
	return ""
}

func hasOurHook(file string) bool {
	// A file that cannot be read or parsed has no hooks.
	content, _ := files.ReadPath(file, maxSettingsBytes)
	entries, _ := hooks.Entries(content)
	return slices.ContainsFunc(entries, func(entry hooks.Entry) bool { return entry.Ours })
}

func fixHooks(ctx context.Context, h *hub.Hub) error {
	if setup.IsUsersHub(h) {
		if err := fixIntegrations(ctx, hooks.UserHooks(h.Env)); err != nil {
			return err
		}
	}
	if setup.IsJoined(ctx, h) {
		return nil
	}
	settings, err := setup.ReadSettings(h)
	if err == nil {
		settings, err = hooks.Register(settings, h.Config)
	}
	if err != nil {
		return err
	}
	return files.Write(h.Path(hub.SettingsFile), settings, 0o644)
}

func inspectMCP(ctx context.Context, h *hub.Hub) (problems, error) {
	if !setup.IsJoined(ctx, h) {
		return nil, nil
	}
	return inspectIntegrations(hooks.UserServers(h.Env)), nil
}

func fixMCP(ctx context.Context, h *hub.Hub) error {
	return fixIntegrations(ctx, hooks.UserServers(h.Env))
}

func inspectHookPath(context.Context, *hub.Hub) (problems, error) {
	if _, err := exec.LookPath("hubsync"); err != nil {
		return problem("install it in a folder on the PATH that your agents start with, as `make install` does",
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
		next := "remove it from " + hub.SettingsFile + ", or run `hubsync init --replace` if hubsync does its work"
		command := text.Cut(text.Line(entry.Command), 100)
		found = append(found, problem(next, "every turn waits for an extra Stop hook: %s", command)...)
	}
	// Local commands are not quoted, because the nightly publishes this.
	if local, _ := files.ReadPath(h.Path(localSettings), maxSettingsBytes); len(extraStopHooks(local)) > 0 {
		found = append(found, problem("remove it there", "every turn waits for an extra Stop hook in %s", localSettings)...)
	}
	return found, nil
}

func extraStopHooks(settings []byte) []hooks.Entry {
	// Settings that cannot be parsed are the hooks check's to report.
	entries, _ := hooks.Entries(settings)
	return slices.DeleteFunc(entries, func(entry hooks.Entry) bool { return entry.Event != "Stop" || entry.Ours })
}

func inspectSkills(_ context.Context, h *hub.Hub) (problems, error) {
	return skills.CheckMappings(h), nil
}

func inspectLessons(_ context.Context, h *hub.Hub) (problems, error) {
	return tutorials.Check(h), nil
}
