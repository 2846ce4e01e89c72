package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// Session is a conversation with its subagents, however many copies of it there are.
type Session struct {
	ID, Agent, Machine string
	Title              string // not yet masked
	Dir, Remote        string
	Recorded           string // the project that a hook recorded
	Start, End         time.Time
	Written            time.Time // when its file was; a copy made to resume it elsewhere is younger than the original
	Calls              int       // without those copied from another session
	Files              []File    // its own conversation first
}

// File is one of a session's transcripts.
type File struct {
	transcript.File
	// Part distinguishes it from the session's other files: "" for the conversation itself, else a subagent's name.
	Part string
	// Spare marks a copy of a part of which there is a fuller or newer one. Its Part ends in ~N.
	Spare bool
	Title string // not yet masked
	Lines int

	id int64
}

// Where returns what the gate needs to know of the session.
func (s *Session) Where() project.Session {
	return project.Session{
		ID: s.ID, Machine: s.Machine, Dir: s.Dir, Remote: s.Remote, Recorded: s.Recorded, Started: s.Start,
	}
}

// Ref names the file in a place such as REF:LINE.
func (s *Session) Ref(file File) string {
	return (&transcript.Session{ID: s.ID, Subagent: file.Part}).Ref()
}

// Sessions returns all that are not withheld, in order of id.
func (v *View) Sessions() []*Session { return v.sessionsWhere("session != '' AND NOT withheld") }

// Find returns the sessions whose id starts with prefix, in order of id.
func (v *View) Find(prefix string) []*Session {
	return v.sessionsWhere("session > '' AND NOT withheld AND session BETWEEN ? AND ?", prefix, prefix+"\xff")
}

// sessionsWith returns the sessions of some files, and perhaps others.
func (v *View) sessionsWith(files []int64) []*Session {
	// Looking each up costs more than reading them all.
	if len(files) > len(v.listing.files)/2 {
		return v.Sessions()
	}
	return v.sessionsWhere(
		"NOT withheld AND session IN (SELECT session FROM files WHERE id IN (SELECT value FROM json_each(?)))",
		jsonList(files))
}

func (v *View) sessionsWhere(condition string, args ...any) (sessions []*Session) {
	var copies []*Session // one for each file
	for row := range v.rows(`
		SELECT session, agent, title, dir, remote, start, end, calls, id, path, subagent, lines,
			(SELECT max(project) FROM marks WHERE marks.session = files.session)
		FROM files WHERE `+condition, args...) {
		onDisk := v.listing.files[string(row.ColumnRawText(9))]
		if onDisk == nil {
			continue
		}
		s := &Session{
			ID: row.ColumnText(0), Agent: row.ColumnText(1), Machine: onDisk.Machine, Title: row.ColumnText(2),
			Dir: row.ColumnText(3), Remote: row.ColumnText(4), Recorded: row.ColumnText(12),
			Start: timeIn(row, 5), End: timeIn(row, 6), Written: time.Unix(0, onDisk.ModTime), Calls: row.ColumnInt(7),
		}
		s.Files = []File{{
			File: *onDisk, Part: row.ColumnText(10), Title: s.Title, Lines: row.ColumnInt(11), id: row.ColumnInt64(8),
		}}
		copies = append(copies, s)
	}
	// Sorting here lets SQLite read its table straight through.
	slices.SortFunc(copies, func(a, b *Session) int { return strings.Compare(a.ID, b.ID) })
	first := 0
	for i, s := range copies {
		if i+1 == len(copies) || copies[i+1].ID != s.ID {
			sessions = append(sessions, join(copies[first:i+1]))
			first = i + 1
		}
	}
	return sessions
}

// join makes one session of what each of its files says.
func join(copies []*Session) *Session {
	slices.SortFunc(copies, func(a, b *Session) int { return compareFiles(&a.Files[0], &b.Files[0]) })
	s := copies[0]
	part, spares := s.Files[0].Part, 0
	for _, other := range copies[1:] {
		file := other.Files[0]
		if file.Part == part {
			spares++
			file.Part, file.Spare = fmt.Sprintf("%s~%d", part, spares), true
		} else {
			part, spares = file.Part, 0
		}
		s.Files = append(s.Files, file)
		s.Calls += other.Calls
		s.Title, s.Dir = cmp.Or(s.Title, other.Title), cmp.Or(s.Dir, other.Dir)
		if other.Start.Before(s.Start) {
			s.Start = other.Start
		}
		if other.End.After(s.End) {
			s.End = other.End
		}
	}
	return s
}

// compareFiles orders by part. Of one part's copies, the first is the current one, the fullest, and the original.
func compareFiles(a, b *File) int {
	switch {
	case a.Part != b.Part:
		return cmp.Compare(a.Part, b.Part)
	case a.Earlier && !b.Earlier:
		return 1
	case b.Earlier && !a.Earlier:
		return -1
	}
	return cmp.Or(cmp.Compare(b.Lines, a.Lines), cmp.Compare(a.ModTime, b.ModTime), cmp.Compare(a.Path, b.Path))
}

// Records returns where a file has something to show, in order.
func (v *View) Records(file File) (records []transcript.Position) {
	first, last := rowsOf(file.id)
	for row := range v.rows("SELECT records FROM chunks WHERE id BETWEEN ? AND ?", first, last) {
		records = appendUnpacked(records, row.ColumnRawBlob(0))
	}
	// A record with much text lies in several chunks.
	return slices.Compact(records)
}

// Problem is something that could not be read.
type Problem struct {
	Session string // "" if it is not known
	Message string
}

// Problems lists what the index lacks.
func (v *View) Problems() (problems []Problem) {
	for _, damage := range v.listing.damage {
		problems = append(problems, Problem{Message: damage.String()})
	}
	for row := range v.rows("SELECT session, problem FROM files WHERE problem != '' ORDER BY problem") {
		problems = append(problems, Problem{row.ColumnText(0), row.ColumnText(1)})
	}
	return problems
}
