package merge

import (
	"bytes"
	"maps"
	"slices"

	"hubsync/internal/text"
)

// rewrite returns the tip with the edits, and how many records it removed.
// Whatever it keeps of the tip stays byte for byte.
func (m *merger) rewrite(add, remove counts, spell func(identity) identity) (content []byte, removed int) {
	restamp := m.newStamp()
	if len(add)+len(remove) == 0 && restamp == nil {
		return m.Tip, 0
	}
	tip, style := text.Decode(m.Tip)
	if bytes.IndexByte(tip, '\n') < 0 {
		tip = m.tip // whose lines may have ended in CR alone
	}
	var out bytes.Buffer
	if len(remove) == 0 && restamp == nil {
		out.Write(terminated(tip))
	} else {
		var kept []unit
		kept, removed = m.without(m.Format.split(tip), remove)
		for _, u := range kept {
			if u.role == stamp && restamp != nil {
				u.raw = spell(*restamp).text + "\n"
			}
			out.WriteString(u.lead + u.raw)
		}
	}
	for _, u := range m.pick(add) {
		if m.Format == Entries && u.lead != "" && out.Len() > 0 && !bytes.HasSuffix(out.Bytes(), []byte("\n\n")) {
			out.WriteByte('\n')
		}
		out.WriteString(spell(u.identity).text + "\n")
	}
	return style.Encode(out.Bytes()), removed
}

// without drops the earliest copies of what is to be removed.
func (m *merger) without(units []unit, remove counts) (kept []unit, records int) {
	remove = maps.Clone(remove)
	for _, u := range units {
		if len(remove) == 0 || remove[m.key(u.identity)] == 0 {
			kept = append(kept, u)
			continue
		}
		remove.take(m.key(u.identity))
		if u.role == record {
			records++
		}
	}
	return kept, records
}

// pick returns the newest local copies of what is to be added, in their order.
func (m *merger) pick(add counts) []unit {
	add = maps.Clone(add)
	var picked []unit
	for _, u := range slices.Backward(slices.Concat(m.inHead.gained, m.inWorking.gained)) {
		if key := m.key(u.identity); add[key] > 0 {
			add.take(key)
			picked = append(picked, u)
		}
	}
	slices.Reverse(picked)
	return picked
}

func (c counts) take(id identity) {
	if c[id]--; c[id] == 0 {
		delete(c, id)
	}
}

// newStamp returns the working file's "Last run" line if only this side changed it.
func (m *merger) newStamp() *identity {
	if m.Format != Entries {
		return nil
	}
	base, local := stampOf(m.base), stampOf(m.working)
	if base.text == "" || local.text == "" || local == base || stampOf(m.tip) != base {
		return nil
	}
	return &local
}

func stampOf(content []byte) identity {
	for _, u := range Entries.split(content) {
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
	return !slices.ContainsFunc(m.changed(), func(id identity) bool {
		if id.role == record {
			return add[id]-remove[id] != m.inWorking.net[id]
		}
		return id.role == frame && add[id] != max(0, m.inWorking.net[id])
	})
}

// asWritten returns the working file with its new text redacted.
func (m *merger) asWritten() []byte {
	isNew := map[identity]bool{}
	for _, u := range m.inWorking.gained {
		isNew[u.identity] = true
	}
	var out bytes.Buffer
	for _, u := range m.Format.split(m.working) {
		switch {
		case u.role == marker:
		case u.role == stamp, isNew[u.identity]:
			out.WriteString(u.lead + m.key(u.identity).text + "\n")
		default:
			out.WriteString(u.lead + u.raw)
		}
	}
	if blank := m.working[len(bytes.TrimRight(m.working, "\n")):]; len(blank) > 1 {
		out.Write(blank[1:])
	}
	_, style := text.Decode(m.Tip)
	return style.Encode(out.Bytes())
}

// terminated returns content with a final newline, unless it is empty.
func terminated(content []byte) []byte {
	if len(content) == 0 || content[len(content)-1] == '\n' {
		return content
	}
	return append(slices.Clip(content), '\n')
}
