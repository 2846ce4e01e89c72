// Package merge merges files of records by counting them. It touches neither git nor the disk.
//
// Each record is counted in the base B, the head H and the working file W, and
// so are the times that the remote added (A) and removed (D) it after the base.
// Only differences from B matter, so only records that changed are ever redacted.
package merge

import (
	"bytes"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
)

// Removals says which local removals reach the remote.
type Removals int

// The policies, from the most careful.
const (
	NoRemovals        Removals = iota
	CommittedRemovals          // those that are in the head too
	AllRemovals
)

// Input is the sides of one file. An absent file is empty.
type Input struct {
	Format   Format
	Redactor *redact.Redactor

	Base, Head, Working, Tip []byte
	// Live means that Working comes from the disk, where its last line may be unfinished.
	Live bool
	// History visits each version that the remote has had after the base, with
	// the versions it was made from. Without it, the tip counts as one step.
	History func(visit func(after []byte, before [][]byte)) error
	// TakenBack counts the copies of a record that the remote added, but that have left the working file since.
	// A record like them that is there now is therefore a new one.
	TakenBack map[string]int32
}

// Outcome is a merged file.
type Outcome struct {
	Content        []byte
	Added, Removed int  // records, against the tip
	Held           int  // records that were removed locally and stay on the remote
	Unfinished     bool // the working file's last line waits
	Exhausted      bool // no record is left
}

// Publish returns the tip with the local changes that it has not seen, redacted.
func Publish(in Input, policy Removals) (Outcome, error) {
	m, err := newMerger(in)
	if err != nil {
		return Outcome{}, err
	}
	add, remove := m.additions(policy), m.removals(policy)
	outcome := Outcome{Added: m.records(add), Unfinished: len(m.unfinished) > 0}
	if policy != AllRemovals {
		outcome.Held = m.records(m.uncommittedRemovals())
	}
	if m.standsAsWritten(add, remove) {
		outcome.Content, outcome.Removed = m.asWritten(), m.records(remove)
	} else {
		outcome.Content, outcome.Removed = m.rewrite(add, remove, m.key)
	}
	outcome.Exhausted = len(m.working) == 0 && !m.holdsRecords(outcome.Content)
	return outcome, nil
}

// Update returns what the working file becomes when the head moves to the tip:
// the tip, less held removals, plus whatever is unpublished as it was written.
func Update(in Input) (Outcome, error) {
	m, err := newMerger(in)
	if err != nil {
		return Outcome{}, err
	}
	add := m.additions(AllRemovals)
	outcome := Outcome{Added: m.records(add), Unfinished: len(m.unfinished) > 0}
	outcome.Content, outcome.Held = m.rewrite(add, m.removals(AllRemovals), func(asWritten id) id { return asWritten })
	if outcome.Unfinished {
		decoded, style := text.Decode(outcome.Content)
		outcome.Content = style.Encode(slices.Concat(terminated(decoded), m.unfinished))
	}
	outcome.Exhausted = len(m.working) == 0 && !outcome.Unfinished && !m.holdsRecords(outcome.Content)
	return outcome, nil
}

// IsPublishable reports whether all that after adds to before is free of secrets and conflict markers.
func IsPublishable(format Format, redactor *redact.Redactor, before, after []byte) bool {
	c := newCatalog(format, redactor)
	return !slices.ContainsFunc(c.compare(text.Clean(before), text.Clean(after)).gained, func(g gain) bool {
		return c.role(g.id) == marker || c.key(g.id) != g.id
	})
}

// Repeatable counts, by their redacted text, the JSON records that after adds to before and that have neither an id
// nor a time. A program may write such a record again, as one does that appends the input of an agent's hook.
func Repeatable(redactor *redact.Redactor, before, after []byte) map[string]int32 {
	c, repeatable := newCatalog(Lines, redactor), map[string]int32{}
	for key, n := range c.compare(text.Clean(before), text.Clean(after)).net {
		marks := gjson.GetMany(c.text(key), "id", "uuid", "ts", "time", "timestamp")
		if n > 0 && c.role(key) == record && !slices.ContainsFunc(marks, gjson.Result.Exists) {
			repeatable[c.text(key)] = n
		}
	}
	return repeatable
}

type merger struct {
	Input
	*catalog
	base, working, tip, unfinished []byte // cleaned

	inHead, inWorking difference // H-B and W-B
	added, removed    counts     // A and D
}

func newMerger(in Input) (*merger, error) {
	m := &merger{Input: in, catalog: newCatalog(in.Format, in.Redactor), added: counts{}, removed: counts{}}
	m.base, m.working, m.tip = text.Clean(in.Base), text.Clean(in.Working), text.Clean(in.Tip)
	head := text.Clean(in.Head)
	if in.Live {
		// A file that was committed without its final newline is not being written.
		finished, unfinished := in.Format.cutUnfinished(m.working)
		if !bytes.HasSuffix(terminated(head), terminated(unfinished)) {
			m.working, m.unfinished = finished, unfinished
		}
	}
	m.working = m.resolve(m.working)
	m.inHead, m.inWorking = m.compare(m.base, m.resolve(head)), m.compare(m.base, m.working)
	return m, m.countRemote()
}

// countRemote finds A and D. They are at least the tip's net change, and the
// history is read only if that leaves some local change unaccounted for.
func (m *merger) countRemote() error {
	if len(m.inHead.net)+len(m.inWorking.net) == 0 {
		return nil
	}
	for key, n := range m.compare(m.base, m.tip).net {
		m.added[key], m.removed[key] = max(0, n), max(0, -n)
	}
	if m.History == nil || len(m.additions(NoRemovals)) == 0 && !m.removesAnything() {
		return nil
	}
	added, removed := counts{}, counts{}
	err := m.History(func(after []byte, before [][]byte) {
		for key, n := range m.step(after, before) {
			added[key] += max(0, n)
			removed[key] += max(0, -n)
		}
	})
	for key := range added {
		m.added[key], m.removed[key] = max(m.added[key], added[key]), max(m.removed[key], removed[key])
	}
	return err
}

// step returns what one commit did. A merge counts only for what it did to all of its parents.
func (m *merger) step(after []byte, before [][]byte) counts {
	after = text.Clean(after)
	net := m.compare(text.Clean(before[0]), after).net
	for _, parent := range before[1:] {
		other := m.compare(text.Clean(parent), after).net
		for key, n := range net {
			net[key] = max(0, min(n, other[key])) + min(0, max(n, other[key]))
		}
	}
	return net
}

func (m *merger) removesAnything() bool {
	return slices.ContainsFunc(m.changed(),
		func(of id) bool { return m.inWorking.net[of] < max(0, m.inHead.net[of]) })
}

func (m *merger) changed() []id {
	return slices.AppendSeq(slices.Collect(maps.Keys(m.inHead.net)), maps.Keys(m.inWorking.net))
}

// additions is max(H, W) - B - A. Where every removal counts, W stands alone.
func (m *merger) additions(policy Removals) counts {
	add := counts{}
	for _, key := range m.changed() {
		local := m.inWorking.net[key]
		if policy != AllRemovals {
			local = max(local, m.inHead.net[key])
		}
		if n := local - max(0, m.added[key]-m.TakenBack[m.text(key)]); n > 0 && m.role(key) != marker {
			add[key] = n
		}
	}
	return add
}

// uncommittedRemovals is H - W, less what the remote has removed beyond the head's own removals.
func (m *merger) uncommittedRemovals() counts {
	held := counts{}
	for _, key := range m.changed() {
		inHead := m.inHead.net[key]
		if n := inHead - m.inWorking.net[key] - max(0, m.removed[key]+min(0, inHead)); n > 0 {
			held[key] = n
		}
	}
	return held
}

func (m *merger) removals(policy Removals) counts {
	remove := counts{}
	for _, key := range m.changed() {
		inHead, inWorking, n := m.inHead.net[key], m.inWorking.net[key], int32(0)
		switch policy {
		case CommittedRemovals:
			n = -max(inHead, inWorking) - m.removed[key]
		case AllRemovals:
			// Of what the head added, only as much as the remote has seen can be removed there.
			n = min(max(0, inHead), m.added[key]) - inWorking - m.removed[key]
		}
		if n > 0 {
			remove[key] = n
		}
	}
	return remove
}

func (m *merger) holdsRecords(content []byte) bool {
	for u := range m.Format.split(text.Clean(content)) {
		if u.role == record {
			return true
		}
	}
	return false
}
