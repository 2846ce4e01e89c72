// Package settings edits the hooks in Claude Code's settings.json and leaves every other byte as it is.
package settings

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tailscale/hujson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

const (
	// command names no folder, because every machine shares the file.
	command        = "hubsync hook"
	timeoutSeconds = 30
)

// File is one of Claude Code's settings files, as messages speak of it.
type File struct {
	Name   string
	Repair string // the next step for a registration that is wrong
}

// Project is the file that a hub shares between its machines.
var Project = File{Name: hub.SettingsFile, Repair: "run `hubsync init`"}

// Entry is one hook.
type Entry struct {
	Event   string
	Matcher string
	Command string // with its arguments; "" for a hook that is no command
	Ours    bool   // it runs `hubsync hook` and nothing else

	block, async bool
}

// Registration is an event that `hubsync hook` must run on.
type Registration struct {
	Event   string
	Matcher string
	Block   bool // a hook that cannot run must stop the call
}

// Entries lists every hook, in the file's order.
func (f File) Entries(raw []byte) (entries []Entry, err error) {
	_, err = f.Remove(raw, func(entry Entry) bool {
		entries = append(entries, entry)
		return false
	})
	return entries, err
}

// Remove takes out the hooks that unwanted picks, and whatever that leaves empty.
func (f File) Remove(raw []byte, unwanted func(Entry) bool) ([]byte, error) {
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	if !d.remove(unwanted) {
		return raw, nil
	}
	return d.bytes(), nil
}

func (d *document) remove(unwanted func(Entry) bool) (changed bool) {
	hooks := member(d.root(), "hooks")
	if hooks == nil || hooks.Value.Kind() != '{' {
		return false
	}
	events := hooks.Value.(*hujson.Object)
	// A group goes with its last hook, an event with its last group, and "hooks" with its last event.
	emptied := dropMembers(events, func(m hujson.ObjectMember) bool {
		return dropElements(arrayOf(&m.Value), func(group hujson.Value) bool {
			return dropElements(arrayOf(member(group.Value, "hooks")), func(hook hujson.Value) bool {
				drop := unwanted(entryOf(stringOf(&m.Name), group, hook))
				changed = changed || drop
				return drop
			})
		})
	})
	if emptied {
		dropMembers(d.root(), func(m hujson.ObjectMember) bool {
			object, _ := m.Value.Value.(*hujson.Object)
			return object == events
		})
	}
	return changed
}

func entryOf(eventName string, group, hook hujson.Value) Entry {
	line := stringOf(member(hook.Value, "command"))
	if args := member(hook.Value, "args"); args != nil {
		words := []string{line}
		for _, arg := range arrayOf(args).Elements {
			words = append(words, stringOf(&arg))
		}
		line = shellquote.Join(words...)
	}
	async := member(hook.Value, "async")
	return Entry{
		Event: eventName, Matcher: stringOf(member(group.Value, "matcher")), Command: line, Ours: runsOnlyOurHook(line),
		block: stringOf(member(hook.Value, "onFailure")) == "block", async: async != nil && async.Value.Kind() == 't',
	}
}

func runsOnlyOurHook(line string) bool {
	words, _ := shellquote.Split(files.Slashed(line))
	namesAgent := len(words) == 4 && words[2] == "--agent" || len(words) == 3 && strings.HasPrefix(words[2], "--agent=")
	return (len(words) == 2 || namesAgent) && words[1] == "hook" &&
		strings.TrimSuffix(strings.ToLower(path.Base(words[0])), ".exe") == "hubsync"
}

// The ways in which a registration can be wrong.
const (
	missing  = "is missing from"
	doubled  = "is doubled on"
	outdated = "is outdated on"
)

// fault returns what is wrong with the registration, or "".
func (r Registration) fault(entries []Entry) string {
	ours := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.Ours || e.Event != r.Event })
	switch {
	case len(ours) == 0:
		return missing
	case len(ours) > 1:
		return doubled
	}
	entry := ours[0]
	if entry.Command != command || entry.block != r.Block || entry.async ||
		strings.TrimPrefix(entry.Matcher, "*") != r.Matcher {
		return outdated
	}
	return ""
}

// isUnwanted reports whether the entry runs `hubsync hook` on an event that does not need it.
func isUnwanted(entry Entry, wanted []Registration) bool {
	return entry.Ours && !slices.ContainsFunc(wanted, func(r Registration) bool { return r.Event == entry.Event })
}

// Check returns a notice for each way in which some registrations are wrong.
func (f File) Check(raw []byte, wanted []Registration) (problems []hint.Notice, err error) {
	entries, err := f.Entries(raw)
	if err != nil {
		return nil, err
	}
	events := map[string][]string{}
	for _, r := range wanted {
		fault := r.fault(entries)
		events[fault] = append(events[fault], r.Event)
	}
	for _, entry := range entries {
		if isUnwanted(entry, wanted) {
			events[outdated] = append(events[outdated], entry.Event)
		}
	}
	for _, fault := range []string{missing, doubled, outdated} {
		if names := events[fault]; names != nil {
			problems = append(problems, hint.Notice{
				Message: fmt.Sprintf("%s: `%s` %s %s", f.Name, command, fault, strings.Join(names, ", ")),
				Next:    f.Repair,
			})
		}
	}
	return problems, nil
}

// Register adds the registrations that are missing, replaces those that are doubled or outdated, and removes the rest.
func (f File) Register(raw []byte, wanted []Registration) ([]byte, error) {
	raw, err := f.Remove(raw, func(entry Entry) bool { return isUnwanted(entry, wanted) })
	if err != nil {
		return nil, err
	}
	entries, err := f.Entries(raw)
	if err != nil {
		return nil, err
	}
	faulty := slices.DeleteFunc(slices.Clone(wanted), func(r Registration) bool { return r.fault(entries) == "" })
	if len(faulty) == 0 {
		return raw, nil
	}
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	for _, r := range faulty {
		d.remove(func(e Entry) bool { return e.Ours && e.Event == r.Event })
		if err := d.add(r); err != nil {
			return nil, f.broken(err)
		}
	}
	return d.bytes(), nil
}

func (d *document) add(r Registration) error {
	events, isObject := d.ensure(d.root(), 0, "hooks", &hujson.Object{}).(*hujson.Object)
	if !isObject {
		return errors.New("hooks must be an object")
	}
	groups, isArray := d.ensure(events, 1, r.Event, &hujson.Array{}).(*hujson.Array)
	if !isArray {
		return fmt.Errorf("hooks.%s must be a list", r.Event)
	}

	group, hooks, hook := &hujson.Object{}, &hujson.Array{}, &hujson.Object{}
	d.addElement(groups, 2, group)
	if r.Matcher != "" {
		d.addMember(group, 3, "matcher", hujson.String(r.Matcher))
	}
	d.addMember(group, 3, "hooks", hooks)
	d.addElement(hooks, 4, hook)
	d.addMember(hook, 5, "type", hujson.String("command"))
	d.addMember(hook, 5, "command", hujson.String(command))
	// The default is ten minutes, except on SessionEnd, where a longer one would let the hook delay quitting.
	if r.Event != transcript.SessionEnd {
		d.addMember(hook, 5, "timeout", hujson.Int(timeoutSeconds))
	}
	if r.Block {
		d.addMember(hook, 5, "onFailure", hujson.String("block"))
	}
	return nil
}

// ensure returns the object's member with the name, which becomes empty if it is absent or null.
func (d *document) ensure(
	object *hujson.Object, depth int, name string, empty hujson.ValueTrimmed,
) hujson.ValueTrimmed {
	switch existing := member(object, name); {
	case existing == nil:
		d.addMember(object, depth, name, empty)
	case existing.Value.Kind() == 'n':
		existing.Value = empty
	default:
		return existing.Value
	}
	return empty
}
