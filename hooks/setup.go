package hooks

import (
	"io/fs"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/lessons"
	"hubsync/hooks/internal/presets"
	"hubsync/hooks/internal/settings"
	"hubsync/hooks/internal/skills"
	"hubsync/internal/change"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// Entry is one hook in Claude Code's settings: its Event, Matcher and Command, and whether it is Ours.
type Entry = settings.Entry

// Register returns the content of settings.json with `hubsync hook` on every
// event it needs. It changes nothing else, and nothing at all a second time.
func Register(content []byte, config hub.Config) ([]byte, error) {
	return settings.Register(content, registrations(config))
}

// Entries lists every hook in the content of settings.json.
func Entries(content []byte) ([]Entry, error) { return settings.Entries(content) }

// Remove returns the content of settings.json without the hooks that unwanted picks.
func Remove(content []byte, unwanted func(Entry) bool) ([]byte, error) {
	return settings.Remove(content, unwanted)
}

// CheckRegistration says where `hubsync hook` is missing, doubled or outdated. Register repairs all three.
func CheckRegistration(content []byte, config hub.Config) ([]hint.Notice, error) {
	return settings.Check(content, registrations(config))
}

func registrations(config hub.Config) []settings.Registration {
	wanted := []settings.Registration{
		{Event: event.PreToolUse, Matcher: "Agent|Task", Block: len(skills.MappedAgents(config.Skills)) > 0},
	}
	for _, name := range recordedEvents() {
		wanted = append(wanted, settings.Registration{Event: name})
	}
	return wanted
}

// CheckSkills returns the mapped skills that would deny their subagent.
func CheckSkills(h *hub.Hub) []hint.Notice { return skills.CheckMappings(h) }

// CheckLessons returns the offered lessons that are missing or damaged, and a flags file that cannot be read.
func CheckLessons(h *hub.Hub) []hint.Notice { return lessons.Check(h) }

// PresetNames are the names that ApplyPreset knows.
func PresetNames() []string { return presets.Names() }

// ApplyPreset returns the content of hubsync.yaml with the preset's keys added,
// and the other files that the preset adds to or creates in the hub. It keeps whatever the user has set.
func ApplyPreset(name string, config []byte, files fs.FS) ([]byte, []change.File, error) {
	return presets.Apply(name, config, files)
}
