package tutorials

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/hooks/internal/record"
	"hubsync/hooks/skills"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// Entry is an offer, a tip or a deep-dive.
type Entry struct {
	Flag    string `json:"flag"`
	Kind    string `json:"kind"`
	Title   string `json:"title"` // of a tip, its text
	Skill   string `json:"skill,omitempty"`
	Done    bool   `json:"done"`              // its flag is set
	Problem string `json:"problem,omitempty"` // why its file cannot be taught
}

func catalog(config hub.Tutorials) []Entry {
	entries := []Entry{}
	for _, offer := range config.Offers {
		entries = append(entries, Entry{Flag: offer.Flag, Kind: "offer", Title: offer.Title, Skill: offer.Skill})
	}
	for _, tutorial := range config.DeepDives {
		entries = append(entries, Entry{Flag: tutorial.Flag, Kind: "deep-dive", Title: tutorial.Title, Skill: tutorial.Skill})
	}
	for _, tip := range config.Tips {
		entries = append(entries, Entry{Flag: tip.Flag, Kind: "tip", Title: tip.Text})
	}
	return entries
}

// List returns every tutorial and tip with its state.
func List(h *hub.Hub) ([]Entry, error) {
	flags, err := readFlags(h)
	entries := catalog(h.Config.Tutorials)
	for i, entry := range entries {
		entries[i].Done = flags.isSet(entry.Flag)
		if _, err := entry.content(h); err != nil {
			entries[i].Problem = err.Error()
		}
	}
	return entries, err
}

// Check returns what keeps offers and tips from working. A deep-dive is in nobody's way until it is asked for.
func Check(h *hub.Hub) (problems []hint.Notice) {
	needTrigger := func(flag string, trigger hub.Trigger) {
		if isEmpty(trigger) {
			problems = append(problems, hint.Notice{
				Message: "tutorial " + flag + " has no trigger",
				Next:    "give it a `tool` or a `path` in " + hub.ConfigFile,
			})
		}
	}
	if _, err := readFlags(h); err != nil {
		problems = append(problems, hint.NoticeOf(err))
	}
	for _, offer := range h.Config.Tutorials.Offers {
		if _, err := load(h, offer.Tutorial); err != nil {
			problems = append(problems, hint.NoticeOf(err))
		}
		needTrigger(offer.Flag, offer.Trigger)
	}
	for _, tip := range h.Config.Tutorials.Tips {
		needTrigger(tip.Flag, tip.Trigger)
	}
	return problems
}

// Take gives teach the tutorial's file as it is, and sets its flag once teach has succeeded.
func Take(ctx context.Context, h *hub.Hub, flag string, teach func(Entry, []byte) error) error {
	entry, err := find(h, flag)
	if err != nil {
		return err
	}
	content, err := entry.content(h)
	if err == nil {
		_, err = readFlags(h)
	}
	if err != nil {
		return err
	}
	entry.Done = true
	if err := teach(entry, content); err != nil {
		return err
	}
	return store(ctx, h, entry, "lesson-taken")
}

// Mark sets or clears a flag without teaching anything.
func Mark(ctx context.Context, h *hub.Hub, flag string, done bool) (Entry, error) {
	entry, err := find(h, flag)
	if err != nil {
		return Entry{}, err
	}
	entry.Done = done
	if done {
		return entry, store(ctx, h, entry, "lesson-skipped")
	}
	return entry, store(ctx, h, entry, "lesson-reset")
}

func store(ctx context.Context, h *hub.Hub, entry Entry, logAs string) error {
	if _, err := setFlag(ctx, h, entry.Flag, entry.Done); err != nil {
		return err
	}
	return record.Log(h, record.LogEntry{Event: logAs, Flag: entry.Flag})
}

// find forgives case, dashes for underscores, and a warning's flag without its section.
func find(h *hub.Hub, flag string) (Entry, error) {
	loose := func(flag string) string {
		return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(flag), "-", "_"), hub.WarningSection+".")
	}
	entries := catalog(h.Config.Tutorials)
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Flag == flag })
	if i < 0 {
		i = slices.IndexFunc(entries, func(e Entry) bool { return loose(e.Flag) == loose(flag) })
	}
	if i < 0 {
		return Entry{}, hint.With(fmt.Errorf("no tutorial or tip has the flag %q", text.Cut(flag, 80)),
			"see `hubsync lesson list`")
	}
	return entries[i], nil
}

func (e Entry) content(h *hub.Hub) ([]byte, error) {
	if e.Skill == "" {
		return []byte(strings.TrimSpace(e.Title) + "\n"), nil
	}
	return load(h, hub.Tutorial{Flag: e.Flag, Skill: e.Skill})
}

func load(h *hub.Hub, tutorial hub.Tutorial) ([]byte, error) {
	skill, err := skills.Load(h, ".", tutorial.Skill)
	if err != nil {
		return nil, fmt.Errorf("tutorial %s: %w", tutorial.Flag, err)
	}
	return skill.Raw, nil
}
