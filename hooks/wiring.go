package hooks

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/hooks/tutorials"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// wirings returns the commands by which a settings file runs the hook. One that cannot be read runs nothing.
func wirings(settingsFile string) (found []Entry) {
	content, _ := readSettings(settingsFile)
	if len(bytes.TrimSpace(content)) == 0 {
		return nil
	}
	entries, _ := Entries(content)
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !runsHook(entry.Command) })
}

// runsHook knows `hubsync hook` and a wrapper such as hubsync-hook.sh, but not a script in a folder named hubsync.
func runsHook(command string) bool {
	var names []string
	for word := range strings.FieldsSeq(strings.ToLower(command)) {
		names = append(names, word[strings.LastIndexAny(word, `/\`)+1:])
	}
	_, arguments, _ := strings.Cut(strings.Join(names, " "), "hubsync")
	return strings.Contains(arguments, "hook")
}

func wiresHook(settingsFile string) bool { return len(wirings(settingsFile)) > 0 }

func projectSettingsFiles(root string) []string {
	return []string{filepath.Join(root, hub.SettingsFile), filepath.Join(root, ".claude", "settings.local.json")}
}

// projectWirings is wirings for a project's own settings files.
func (c *call) projectWirings(root string) (found []Entry) {
	for _, file := range projectSettingsFiles(root) {
		// In a home folder that is a repository, the project's settings are the user's.
		if !files.Same(file, UserSettingsFile(c.Env)) {
			found = append(found, wirings(file)...)
		}
	}
	return found
}

// missesTutorials reports whether the settings run the hook after some calls, but not after all that a tutorial or
// tip waits for. That happens when one is added to the config after the hook was registered.
func (c *call) missesTutorials() bool {
	needed := tutorials.Tools(c.hub.Config.Lessons)
	if len(needed) == 0 {
		return false
	}
	var matched []string
	for _, entry := range slices.Concat(wirings(UserSettingsFile(c.Env)), c.projectWirings(c.startDir)) {
		if entry.Event == transcript.PostToolUse {
			matched = append(matched, strings.Split(cmp.Or(entry.Matcher, "*"), "|")...)
		}
	}
	isMissed := func(tool string) bool { return !slices.Contains(matched, tool) }
	return len(matched) > 0 && isMissed("*") && slices.ContainsFunc(needed, isMissed)
}

// doubledEvents returns the events for which the settings spell the hook in two ways. Claude Code runs each spelling.
func (c *call) doubledEvents() map[string]bool {
	spelling, doubled := map[string]string{}, map[string]bool{}
	for _, entry := range slices.Concat(wirings(UserSettingsFile(c.Env)), c.projectWirings(c.startDir)) {
		if other, found := spelling[entry.Event]; found && other != entry.Command {
			doubled[entry.Event] = true
		}
		spelling[entry.Event] = entry.Command
	}
	return doubled
}
