package hooks

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/hooks/tutorials"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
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
func projectWirings(env hub.Env, root string) (found []Entry) {
	for _, file := range projectSettingsFiles(root) {
		// In a home folder that is a repository, the project's settings are the user's.
		if !files.Same(file, UserSettingsFile(env)) {
			found = append(found, wirings(file)...)
		}
	}
	return found
}

// missesTutorials reports whether the settings run the hook after some calls, but not after all that a tutorial or
// tip waits for. That happens when one is added to the config after the hook was registered.
func (c *call) missesTutorials() bool {
	needed := tutorials.Tools(c.hub.Config.Tutorials)
	if len(needed) == 0 {
		return false
	}
	entries := claudeWirings(c.Env, c.startDir)
	return len(matchedTools(entries, transcript.PostToolUse)) > 0 && !covers(entries, transcript.PostToolUse, needed...)
}

// missesShellCalls reports whether Claude Code runs the hook, but not before a shell call, as in earlier releases.
func (c *call) missesShellCalls() bool {
	if c.event.Agent != transcript.Claude {
		return false
	}
	entries := claudeWirings(c.Env, c.startDir)
	return len(entries) > 0 && !covers(entries, transcript.PreToolUse, "Bash")
}

// Unguarded names each installed agent that would run a forbidden command in the project at root.
func Unguarded(env hub.Env, root string) (notices []hint.Notice) {
	next := "run `hubsync doctor --fix`"
	if users, _ := hub.UserHub(env); users == "" {
		next = "run `hubsync join`"
	}
	for _, hook := range UserHooks(env) {
		problems, err := hook.Check()
		isSetUp := err == nil && len(problems) == 0
		if hook.Agent == transcript.Claude {
			isSetUp = covers(claudeWirings(env, root), transcript.PreToolUse, "Bash")
		}
		switch {
		case !isSetUp:
			message := hook.Agent.Title + " refuses no command yet, because it does not run hubsync's hook before one"
			notices = append(notices, hint.Notice{Message: message, Next: next})
		case hook.Agent.Setup.TrustFile != "":
			notices = append(notices, hook.Trust()...)
		}
	}
	return notices
}

// claudeWirings is wirings for all the settings of a session that starts at root.
func claudeWirings(env hub.Env, root string) []Entry {
	return slices.Concat(wirings(UserSettingsFile(env)), projectWirings(env, root))
}

func matchedTools(entries []Entry, event string) (tools []string) {
	for _, entry := range entries {
		if entry.Event == event {
			tools = append(tools, strings.Split(cmp.Or(entry.Matcher, "*"), "|")...)
		}
	}
	return tools
}

// covers reports whether the entries run the hook on that event of every one of the tools.
func covers(entries []Entry, event string, tools ...string) bool {
	matched := matchedTools(entries, event)
	isMissed := func(tool string) bool { return !slices.Contains(matched, tool) }
	return !isMissed("*") || !slices.ContainsFunc(tools, isMissed)
}

// doubledEvents returns the events for which the settings spell the hook in two ways. Claude Code runs each spelling.
func (c *call) doubledEvents() map[string]bool {
	spelling, doubled := map[string]string{}, map[string]bool{}
	for _, entry := range claudeWirings(c.Env, c.startDir) {
		if other, found := spelling[entry.Event]; found && other != entry.Command {
			doubled[entry.Event] = true
		}
		spelling[entry.Event] = entry.Command
	}
	return doubled
}
