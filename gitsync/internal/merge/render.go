package merge

import (
	"bytes"
	"maps"
	"slices"

	"hubsync/internal/base/text"
)

// rewrite returns the tip with the edits, and how many records it removed.
// Whatever it keeps of the tip stays byte for byte.
func (m *merger) rewrite(add, remove counts, spell func(id) id) (content []byte, removed int) {
	restamp := m.newStamp()
	if len(add)+len(remove) == 0 && restamp == unknown {
		return m.Tip, 0
	}
	tip, style := text.Decode(m.Tip)
	if bytes.IndexByte(tip, '\n') < 0 {
		tip = m.tip // whose lines may have ended in CR alone
	}
	picked := m.pick(add)
	size := len(tip) + 1
	for _, g := range picked {
		size += len(m.text(spell(g.id))) + 1
	}
	out := make([]byte, 0, size)

	if len(remove) == 0 && restamp == unknown {
		out = append(out, terminated(tip)...)
	} else {
		// The earliest copies are the ones to go.
		remove = maps.Clone(remove)
		removed = m.records(remove)
		for u := range m.Format.split(tip) {
			if len(remove) > 0 && remove[m.key(m.idOf(u.identity))] > 0 {
				remove.take(m.key(m.idOf(u.identity)))
				continue
			}
			if u.role == stamp && restamp != unknown {
				u.raw = []byte(m.text(spell(restamp)))
			}
			out = u.appendTo(out)
		}
		removed -= m.records(remove)
	}
	for _, g := range picked {
		if m.Format == Entries && g.spaced && len(out) > 0 && !bytes.HasSuffix(out, []byte("\n\n")) {
			out = append(out, '\n')
		}
		out = append(append(out, m.text(spell(g.id))...), '\n')
	}
	return style.Encode(out), removed
}

// pick returns the newest local copies of what is to be added, in their order.
func (m *merger) pick(add counts) []gain {
	add = maps.Clone(add)
	var picked []gain
	for _, g := range slices.Backward(slices.Concat(m.inHead.gained, m.inWorking.gained)) {
		if key := m.key(g.id); add[key] > 0 {
			add.take(key)
			picked = append(picked, g)
		}
	}
	slices.Reverse(picked)
	return picked
}

// newStamp returns the working file's "Last run" line if only this side changed it, or else unknown.
func (m *merger) newStamp() id {
	if m.Format != Entries {
		return unknown
	}
	base, local := stampOf(m.base), stampOf(m.working)
	if base.text == "" || local.text == "" || local == base || stampOf(m.tip) != base {
		return unknown
	}
	return m.idOf(local)
}

func stampOf(content []byte) identity {
	for u := range Entries.split(content) {
		if u.role == stamp {
			return u.identity
		}
	}
	return identity{}
}

// standsAsWritten reports whether the edits amount to the working file, which can then keep its layout.
func (m *merger) standsAsWritten(add, remove counts) bool {
	if m.Format != Entries || len(m.working) == 0 || !bytes.Equal(m.base, m.tip) || bytes.Equal(m.base, m.working) {
		return false
	}
	return !slices.ContainsFunc(m.changed(), func(key id) bool {
		if m.role(key) == record {
			return add[key]-remove[key] != m.inWorking.net[key]
		}
		return m.role(key) == frame && add[key] != max(0, m.inWorking.net[key])
	})
}

// asWritten returns the working file with its new text redacted.
func (m *merger) asWritten() []byte {
	isNew := map[id]bool{}
	for _, g := range m.inWorking.gained {
		isNew[g.id] = true
	}
	var out []byte
	for u := range m.Format.split(m.working) {
		if written := m.idOf(u.identity); u.role == stamp || isNew[written] {
			u.raw = []byte(m.text(m.key(written)))
		}
		if u.role != marker {
			out = u.appendTo(out)
		}
	}
	if blank := m.working[len(bytes.TrimRight(m.working, "\n")):]; len(blank) > 1 {
		out = append(out, blank[1:]...)
	}
	_, style := text.Decode(m.Tip)
	return style.Encode(out)
}

// terminated returns content with a final newline, unless it is empty.
func terminated(content []byte) []byte {
	if len(content) == 0 || content[len(content)-1] == '\n' {
		return content
	}
	return append(slices.Clip(content), '\n')
}
