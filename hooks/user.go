package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"hubsync/hooks/internal/settings"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// UserSettingsFile is where Claude Code keeps the settings for all of this user's sessions. It is "" without a home.
func UserSettingsFile(env hub.Env) string {
	if transcript.Claude.Home.Path(env) == "" {
		return ""
	}
	return filepath.Join(transcript.Claude.Home.Path(env), "settings.json")
}

// InstallUser puts `hubsync hook` in the user's settings, so that it runs in every folder, and keeps all else.
// The command is spelled as in a hub's own settings, because Claude Code runs equal commands once.
func InstallUser(env hub.Env) (changed bool, err error) {
	if UserSettingsFile(env) == "" {
		return false, hint.With(errors.New("this user has no home folder"), "set HOME or CLAUDE_CONFIG_DIR")
	}
	return editUserSettings(env, func(file settings.File, content []byte) ([]byte, error) {
		return file.Register(content, userRegistrations(env))
	})
}

// UninstallUser undoes InstallUser.
func UninstallUser(env hub.Env) (changed bool, err error) {
	return editUserSettings(env, func(file settings.File, content []byte) ([]byte, error) {
		return file.Remove(content, func(entry Entry) bool { return entry.Ours })
	})
}

// CheckUser is CheckRegistration for the user's settings. InstallUser repairs what it finds.
func CheckUser(env hub.Env) ([]hint.Notice, error) {
	content, err := readSettings(UserSettingsFile(env))
	if err != nil {
		return nil, err
	}
	file := userSettings(env)
	// What would stop the repair is told now, before a command has changed anything else.
	if _, err := file.Register(content, userRegistrations(env)); err != nil {
		return nil, err
	}
	return file.Check(content, userRegistrations(env))
}

// userRegistrations never block: a missing hubsync must not stop subagents in the user's other projects.
func userRegistrations(env hub.Env) []settings.Registration {
	var config hub.Config
	// Sessions in a subfolder of the user's hub get its tutorials through these entries. A hub that cannot be read
	// has none, and one in the data folder has no sessions.
	if h, _ := hub.LocateUserHub(env); h != nil && !files.Holds(env.DataDir(), h.Root) && loadConfig(h, false) == nil {
		config = h.Config
	}
	return registrations(config,
		settings.Registration{Event: transcript.PreToolUse, Matcher: subagentAndSkillTools},
		settings.Registration{Event: transcript.SubagentStart})
}

func userSettings(env hub.Env) settings.File {
	return settings.File{Name: UserSettingsFile(env), Repair: "run `hubsync doctor --fix`"}
}

func editUserSettings(env hub.Env, edit func(settings.File, []byte) ([]byte, error)) (changed bool, err error) {
	file := userSettings(env)
	// Users keep keys in this file, and Claude Code writes to it too.
	err = files.Update(file.Name, settings.MaxFileBytes, 0o600, func(before []byte) ([]byte, error) {
		after, err := edit(file, before)
		changed = !bytes.Equal(before, after)
		return after, err
	})
	return changed && err == nil, err
}

// readSettings takes a missing file for an empty one.
func readSettings(path string) ([]byte, error) {
	content, err := files.ReadPath(path, settings.MaxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, hint.With(fmt.Errorf("%s cannot be read: %w", path, err), "repair the file; nothing was changed")
	}
	return content, nil
}
