package merge

import (
	"bytes"
	"slices"

	"hubsync/internal/base/text"
)

// resolve ends the conflicts that git has left in a file since the base: it
// returns one side, and what only the other has. Read as it stands, the file
// would count twice what both sides have, and git may cut through an entry.
func (m *merger) resolve(content []byte) []byte {
	ours, theirs, conflicted := m.takeApart(content)
	if !conflicted {
		return content
	}
	resolved, extra := terminated(ours), m.compare(ours, theirs)
	has := counts{}
	for u := range m.Format.split(ours) {
		has[m.idOf(u.identity)]++
	}
	for u := range m.Format.split(theirs) {
		written := m.idOf(u.identity)
		if has[written] > 0 {
			has.take(written)
		} else if key := m.key(written); extra.net[key] > 0 {
			extra.net.take(key)
			resolved = u.appendTo(resolved)
		}
	}
	return resolved
}

// takeApart returns the two files that a conflicted one stands for. Markers that do not make a whole conflict stay.
func (m *merger) takeApart(content []byte) (ours, theirs []byte, conflicted bool) {
	if !bytes.Contains(content, []byte("<<<<<<<")) {
		return nil, nil, false
	}
	lines := slices.Collect(bytes.Lines(content))
	for len(lines) > 0 {
		our, their, length := conflictAt(lines)
		if length > 0 && !bytes.Contains(m.base, bytes.Join(lines[:length], nil)) {
			conflicted = true
		} else {
			our, their, length = lines[0], lines[0], 1
		}
		ours = append(ours, our...)
		theirs = append(theirs, their...)
		lines = lines[length:]
	}
	return ours, theirs, conflicted
}

// conflictAt returns the sides of the conflict that lines start with, and how many lines it takes, or 0.
func conflictAt(lines [][]byte) (ours, theirs []byte, length int) {
	if markerOf(lines[0]) != '<' {
		return nil, nil, 0
	}
	var ancestor []byte
	side := &ours
	for i, line := range lines[1:] {
		switch marker := markerOf(line); {
		case marker == 0:
			*side = append(*side, line...)
		case marker == '|' && side == &ours:
			side = &ancestor
		case marker == '=' && side != &theirs:
			side = &theirs
		case marker == '>' && side == &theirs:
			return ours, theirs, i + 2
		default:
			return nil, nil, 0
		}
	}
	return nil, nil, 0
}

func markerOf(line []byte) byte {
	if text.IsConflictMarker(line) {
		return line[0]
	}
	return 0
}
