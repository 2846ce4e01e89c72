package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"hubsync/internal/hub/records"
)

// Version changes whenever the same file would give other events or another Cursor. Caches must hold it.
const Version = 3

const (
	// maxListedDamage bounds the damaged lines of one file that are named. All are counted.
	maxListedDamage = 100
	// sealBytes is how much is compared at each end of a file's old part, to tell growth from replacement.
	sealBytes = 4 << 10
)

// Cursor is how far a file has been read, and what was learned on the way. The zero value is the
// start. Store it with encoding/json or gob. It holds commands, so it is as private as the file.
type Cursor struct {
	Session Session
	// Waiting are the calls that have no result so far.
	Waiting []*Call `json:",omitempty"`

	Offset  int64
	Lines   int
	Seal    uint32 // a checksum of what was read; 0 if the file cannot be resumed
	Records int
	Damaged int
	Damage  []records.Damage `json:",omitempty"` // without the file's name
	// Torn means that the last damage is a last line without an end, which lies after Offset.
	Torn  bool `json:",omitempty"`
	State state
}

// state is what formats remember from one row to the next.
type state struct {
	Understood bool   // a row was of the format
	Named      bool   // the session's title was chosen by the user
	Dir, Model string // those of the latest turn
	Usage      Key    // the last request, which the next rows repeat
	Recent     []Key  `json:",omitempty"`
	// Large is the length of the large results that no request has followed yet, by subagent.
	Large map[string]int64 `json:",omitempty"`
	// Own is what only the agent's format knows about.
	Own json.RawMessage `json:",omitempty"`
}

// Damaging notes a line that cannot be used.
func (c *Cursor) Damaging(line int, cause string) {
	c.Damaged++
	if len(c.Damage) < maxListedDamage {
		c.Damage = append(c.Damage, records.Damage{Position: records.Position{Line: line}, Cause: cause})
	}
}

// forgetTornLine takes back the damage of a line that is about to be read again.
func (c *Cursor) forgetTornLine() {
	if c.Torn {
		c.Torn = false
		c.Damaged--
		c.Damage = slices.Clip(c.Damage[:min(len(c.Damage), c.Damaged)])
	}
}

// Problems lists what was skipped in the file so far, which is shown as name.
func (c *Cursor) Problems(name string) (problems []records.Damage) {
	for _, damage := range c.Damage {
		damage.File = name
		if damage.Line > c.Session.Base.Lines {
			damage.Line -= c.Session.Base.Lines
		}
		problems = append(problems, damage)
	}
	whole := records.Position{File: name}
	if unlisted := c.Damaged - len(c.Damage); unlisted > 0 {
		problems = append(problems, records.Damage{Position: whole, Cause: fmt.Sprint("further damaged lines: ", unlisted)})
	}
	if c.Session.Agent != "" && c.Records > 0 && !c.State.Understood {
		cause := "not understood as a session of " + c.Session.Agent + ": a newer hubsync may read it"
		problems = append(problems, records.Damage{Position: whole, Cause: cause})
	}
	return problems
}

// Resumes reports whether the file has only grown since it gave the cursor. If not,
// drop what was taken from the file, and read it again with a zero Cursor.
func (f File) Resumes(c *Cursor) bool {
	if c.Seal == 0 || c.Offset > f.Size {
		return false
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	return c.Seal == sealOf(file, c.Offset)
}

func sealOf(file io.ReaderAt, size int64) uint32 {
	n := min(size, sealBytes)
	ends := make([]byte, 2*n)
	_, headErr := file.ReadAt(ends[:n], 0)
	_, tailErr := file.ReadAt(ends[n:], size-n)
	if errors.Join(headErr, tailErr) != nil {
		return 0
	}
	return crc32.ChecksumIEEE(ends) | 1
}
