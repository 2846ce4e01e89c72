// Package settings edits the hooks and MCP servers in an agent's settings, and leaves every other byte as it is.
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

// File is one of an agent's settings files.
type File struct {
	Name   string // as messages speak of it
	Agent  *transcript.Agent
	Limit  int64  // on its size
	Repair string // the next step for a registration that is wrong
}

// Project is the file that a hub shares between its machines.
var Project = File{Name: hub.SettingsFile, Agent: transcript.Claude, Limit: MaxFileBytes, Repair: "run `hubsync init`"}

// neverFails ends a command that must succeed even if its program is gone. Bash and PowerShell both understand it.
const neverFails = "; exit 0"

// command names no folder, because machines share these files. Claude Code's is the same in the user's settings as
// in a hub's, because it runs equal commands once.
func (f File) command() string {
	command := "hubsync hook"
	if f.Agent != transcript.Claude {
		command += " --agent " + f.Agent.Name
	}
	if f.Agent.Setup.BlocksWithoutProgram {
		command += neverFails
	}
	return command
}

// Entry is one hook.
type Entry struct {
	Event   string
	Matcher string
	Command string // with its arguments; "" for a hook that is no command
	Ours    bool   // it runs `hubsync hook` and nothing else

	block, async    bool
	timeout         int64 // 0 if it has none
	statusMessage   string
	group, position int // its group among the event's, and its place in that group
}

// Registration is an event that `hubsync hook` must run on.
type Registration struct {
	transcript.Subscription
	Block bool // a hook that cannot run must stop the call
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
	if !f.remove(d, unwanted) {
		return raw, nil
	}
	return d.bytes(), nil
}

func (f File) remove(d *document, unwanted func(Entry) bool) (changed bool) {
	hooks := member(d.root(), "hooks")
	if hooks == nil || hooks.Value.Kind() != '{' {
		return false
	}
	events := hooks.Value.(*hujson.Object)
	// A group goes with its last hook, an event with its last group, and "hooks" with its last event.
	emptied := dropMembers(events, func(m hujson.ObjectMember) bool {
		groups := arrayOf(&m.Value)
		var gone []hujson.ValueTrimmed
		for i, group := range groups.Elements {
			position := -1
			emptied := dropElements(arrayOf(member(group.Value, "hooks")), func(hook hujson.Value) bool {
				entry := entryOf(stringOf(&m.Name), group, hook)
				position++
				entry.group, entry.position = i, position
				drop := unwanted(entry)
				changed = changed || drop
				return drop
			})
			if emptied {
				gone = append(gone, group.Value)
			} else if f.trustsByPosition() {
				// The emptied groups before this one stay, so that it keeps its position.
				gone = nil
			}
		}
		return dropElements(groups, func(group hujson.Value) bool {
			return group.Value.Kind() == '{' && slices.Contains(gone, group.Value)
		})
	})
	if emptied {
		d.dropEmptied(events)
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
	var timeout int64
	if given := member(hook.Value, "timeout"); given != nil && given.Value.Kind() == '0' {
		timeout = given.Value.(hujson.Literal).Int()
	}
	async := member(hook.Value, "async")
	return Entry{
		Event: eventName, Matcher: stringOf(member(group.Value, "matcher")), Command: line, Ours: runsOnlyOurHook(line),
		block: stringOf(member(hook.Value, "onFailure")) == "block", async: async != nil && async.Value.Kind() == 't',
		timeout: timeout, statusMessage: stringOf(member(hook.Value, "statusMessage")),
	}
}

func runsOnlyOurHook(line string) bool {
	words, _ := shellquote.Split(files.Slashed(strings.TrimSuffix(line, neverFails)))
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

// fault returns what is wrong with the registrations for one event, or "".
func (f File) fault(event string, entries []Entry, wanted []Registration) string {
	ours := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !f.maintains(e) || e.Event != event })
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(r Registration) bool { return r.Event != event })
	fulfils := func(entry Entry, r Registration) bool {
		return entry.Command == f.command() && entry.block == r.Block && !entry.async &&
			strings.TrimPrefix(entry.Matcher, "*") == r.Matcher
	}
	switch {
	case len(ours) == 0:
		return missing
	case f.trustsByPosition():
		return "" // any repair would lose the user's trust, and the hook copes with running twice
	case len(ours) > len(wanted):
		return doubled
	case !slices.EqualFunc(ours, wanted, fulfils):
		return outdated
	}
	return ""
}

// maintains reports whether the entry is one that Register looks after. Those that Codex has imported from
// Claude Code are not: they have the wrong matchers, and must stay where they are.
func (f File) maintains(entry Entry) bool {
	return entry.Ours && (!f.trustsByPosition() || entry.Command == f.command())
}

// isUnwanted reports whether the entry runs `hubsync hook` on an event that does not need it.
func (f File) isUnwanted(entry Entry, wanted []Registration) bool {
	return entry.Ours && !f.trustsByPosition() && !slices.Contains(eventsOf(wanted), entry.Event)
}

// eventsOf names each event once. Registrations for one event stand together.
func eventsOf(wanted []Registration) (events []string) {
	for _, r := range wanted {
		events = append(events, r.Event)
	}
	return slices.Compact(events)
}

// Check returns a notice for each way in which some registrations are wrong.
func (f File) Check(raw []byte, wanted []Registration) (problems []hint.Notice, err error) {
	entries, err := f.Entries(raw)
	if err != nil {
		return nil, err
	}
	events := map[string][]string{}
	for _, event := range eventsOf(wanted) {
		fault := f.fault(event, entries, wanted)
		events[fault] = append(events[fault], event)
	}
	for _, entry := range entries {
		if f.isUnwanted(entry, wanted) {
			events[outdated] = append(events[outdated], entry.Event)
		}
	}
	for _, fault := range []string{missing, doubled, outdated} {
		if names := events[fault]; names != nil {
			problems = append(problems, hint.Notice{
				Message: fmt.Sprintf("%s: `hubsync hook` %s %s", f.Name, fault, strings.Join(names, ", ")),
				Next:    f.Repair,
			})
		}
	}
	return problems, nil
}

// Register adds the registrations that are missing, replaces those that are doubled or outdated, and removes the rest.
func (f File) Register(raw []byte, wanted []Registration) ([]byte, error) {
	raw, err := f.Remove(raw, func(entry Entry) bool { return f.isUnwanted(entry, wanted) })
	if err != nil {
		return nil, err
	}
	entries, err := f.Entries(raw)
	if err != nil {
		return nil, err
	}
	faulty := slices.DeleteFunc(slices.Clone(wanted), func(r Registration) bool {
		return f.fault(r.Event, entries, wanted) == ""
	})
	if len(faulty) == 0 {
		return raw, nil
	}
	d, err := f.parse(raw)
	if err != nil {
		return nil, err
	}
	f.remove(d, func(e Entry) bool { return f.maintains(e) && slices.Contains(eventsOf(faulty), e.Event) })
	for _, r := range faulty {
		if err := f.add(d, r); err != nil {
			return nil, f.broken(err)
		}
	}
	return d.bytes(), nil
}

func (f File) add(d *document, r Registration) error {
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
	d.addMember(hook, 5, "command", hujson.String(f.command()))
	// The default is minutes, except on SessionEnd, where a longer one would let the hook delay quitting.
	if r.Event != transcript.SessionEnd {
		d.addMember(hook, 5, "timeout", hujson.Int(int64(f.Agent.Setup.Timeout)))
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
