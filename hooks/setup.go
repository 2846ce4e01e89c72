package hooks

import (
	"io/fs"
	"slices"
	"strings"

	"hubsync/hooks/internal/settings"
	"hubsync/hooks/skills"
	"hubsync/hooks/tutorials"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/transcript"
)

// Entry is one hook in Claude Code's settings: its Event, Matcher and Command, and whether it is Ours.
type Entry = settings.Entry

// Register returns the content of settings.json with `hubsync hook` on every
// event it needs. It changes nothing else, and nothing at all a second time.
func Register(content []byte, config hub.Config) ([]byte, error) {
	return settings.Project.Register(content, projectRegistrations(config))
}

// Entries lists every hook in the content of settings.json.
func Entries(content []byte) ([]Entry, error) { return settings.Project.Entries(content) }

// Remove returns the content of settings.json without the hooks that unwanted picks.
func Remove(content []byte, unwanted func(Entry) bool) ([]byte, error) {
	return settings.Project.Remove(content, unwanted)
}

// CheckRegistration says where `hubsync hook` is missing, doubled or outdated. Register repairs all three.
func CheckRegistration(content []byte, config hub.Config) ([]hint.Notice, error) {
	return settings.Project.Check(content, projectRegistrations(config))
}

const (
	shellTools    = "Bash|PowerShell"
	subagentTools = "Agent|Task"
	// A skill with `context: fork` starts a subagent too.
	subagentAndSkillTools = subagentTools + "|Skill"
)

// projectRegistrations has the hook watch for subagents closely, and fail closed, only where skills are mapped.
// A shell call never fails closed.
func projectRegistrations(config hub.Config) []settings.Registration {
	if len(skills.MappedAgents(config.Skills)) == 0 {
		return registrations(config, on(transcript.PreToolUse, subagentTools+"|"+shellTools))
	}
	forSkills := on(transcript.PreToolUse, subagentAndSkillTools)
	forSkills.Block = true
	return registrations(config, forSkills, on(transcript.PreToolUse, shellTools))
}

func on(event, matcher string) settings.Registration {
	return settings.Registration{Subscription: transcript.Subscription{Event: event, Matcher: matcher}}
}

// registrations adds Claude Code's other events to those before a call. Records come from the transcript, so only
// a shell call, which may be forbidden or need a reminder, and a tool that has a tutorial or tip start the hook.
func registrations(config hub.Config, beforeCalls ...settings.Registration) []settings.Registration {
	matchers := map[string]string{transcript.ToolFailure: shellTools, transcript.PostToolUse: afterCallMatcher(config)}
	wanted := beforeCalls
	for _, name := range sessionEvents {
		if name != transcript.PreToolUse {
			wanted = append(wanted, on(name, matchers[name]))
		}
	}
	return wanted
}

func afterCallMatcher(config hub.Config) string {
	tools := strings.Split(shellTools, "|")
	for _, tool := range tutorials.Tools(config.Tutorials) {
		if tool == "*" {
			return ""
		}
		if !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	return strings.Join(tools, "|")
}

// PresetNames are the names that ApplyPreset knows.
func PresetNames() []string { return tutorials.PresetNames() }

// ApplyPreset returns the content of hubsync.yaml with the preset's keys added,
// and the other files that the preset adds to or creates in the hub. It keeps whatever the user has set.
func ApplyPreset(name string, config []byte, files fs.FS) ([]byte, []state.Change, error) {
	return tutorials.ApplyPreset(name, config, files)
}
