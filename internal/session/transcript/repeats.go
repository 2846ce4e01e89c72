package transcript

import (
	"encoding/binary"
	"slices"
	"time"
)

// seenRows recognises the rows that an agent writes a second time, with their first time and id.
// Claude Code does so with its whole history when it compacts or resumes a session.
type seenRows struct {
	Latest time.Time
	Keys   []byte // four bytes of each row's key

	// set holds the Keys once a row has come out of order, which few do.
	set map[uint32]bool
}

// repeats reports whether the row was seen before, and notes it if not.
func (s *seenRows) repeats(key Key, at time.Time) bool {
	short := uint32(key ^ key>>32)
	if at.After(s.Latest) {
		s.Latest = at
	} else if s.has(short) {
		return true
	}
	s.Keys = binary.LittleEndian.AppendUint32(s.Keys, short)
	if s.set != nil {
		s.set[short] = true
	}
	return false
}

func (s *seenRows) has(short uint32) bool {
	if s.set == nil {
		s.set = make(map[uint32]bool, len(s.Keys)/4)
		for spelled := range slices.Chunk(s.Keys[:len(s.Keys)&^3], 4) {
			s.set[binary.LittleEndian.Uint32(spelled)] = true
		}
	}
	return s.set[short]
}
