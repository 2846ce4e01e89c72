package index

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// Session is a conversation with its subagents, however many copies of it there are.
type Session struct {
	// Session is what its files agree on, as far as the index keeps it. The title is not yet masked.
	transcript.Session
	Recorded string    // the project that a hook recorded
	Written  time.Time // when its file was; a copy made to resume it elsewhere is younger than the original
	Calls    int       // without those copied from another session
	Files    []File    // its own conversation first
}

// File is one of a session's transcripts.
type File struct {
	transcript.File
	// Part distinguishes it from the session's other files: "" for the conversation itself, else a subagent's name.
	Part string
	// Spare marks a copy of a part of which there is a fuller or newer one. Its Part ends in ~N.
	Spare bool
	// Replaced marks a file that a later one has taken over from, as when a prompt is edited in Codex. Its Part ends
	// in ~N too. Its first Kept bytes are still part of the conversation.
	Replaced bool
	Kept     int64
	Title    string // not yet masked
	Lines    int

	id      int64
	thread  string // its Part without ~N
	end     time.Time
	segment string
	base    transcript.Base
}

// Where returns what the gate needs to know of the session.
func (s *Session) Where() project.Session {
	return project.Session{
		ID: s.ID, Machine: s.Machine, Dir: s.Dir, Remote: s.Remote, Recorded: s.Recorded, Started: s.Start,
		OtherProfile: !slices.ContainsFunc(s.Files, func(file File) bool { return file.Profile == "" }),
	}
}

// Ref names the file in a place such as REF:LINE.
func (s *Session) Ref(file File) string {
	return (&transcript.Session{ID: s.ID, Subagent: file.Part}).Ref()
}

// RefAt is Ref for the record at an offset, which belongs to the conversation itself unless it was discarded.
func (s *Session) RefAt(file File, offset int64) string {
	if offset < file.Kept {
		file.Part = file.thread
	}
	return s.Ref(file)
}

// Conversation returns the files that are read, one after the other, when this one is opened.
func (s *Session) Conversation(last File) (files []File) {
	for _, file := range slices.Backward(s.Files) {
		if file.Kept > 0 && file.thread == last.Part {
			files = append(files, file)
		}
	}
	last.Kept = math.MaxInt64
	return append(files, last)
}

// listed leaves out withheld sessions, and what one agent has merely imported of a session that the index has too.
const listed = `session != '' AND NOT withheld AND NOT (imported AND opening != 0 AND EXISTS (
	SELECT 1 FROM files AS original
	WHERE original.opening = files.opening AND original.agent != files.agent AND instr(files.dir, original.dir) = 1))`

// Sessions returns all that are listed, in order of id.
func (v *View) Sessions() []*Session { return v.sessionsWhere(listed) }

// Places returns one session's whereabouts for each folder in which any has started.
func (v *View) Places() (places []project.Session) {
	for row := range v.rows("SELECT DISTINCT dir, machine, remote FROM files WHERE dir > ''") {
		places = append(places, project.Session{
			Dir: row.ColumnText(0), Machine: row.ColumnText(1), Remote: row.ColumnText(2),
		})
	}
	return places
}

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
		listed+" AND session IN (SELECT session FROM files WHERE id IN (SELECT value FROM json_each(?)))",
		jsonList(files))
}

func (v *View) sessionsWhere(condition string, args ...any) (sessions []*Session) {
	var copies []*Session // one for each file
	for row := range v.rows(`
		SELECT session, agent, title, dir, remote, start, end, calls, id, path, subagent, lines,
			(SELECT max(project) FROM marks WHERE marks.session = files.session),
			named OR moved != '' OR segment != '', named, moved, segment, base, base_bytes
		FROM files WHERE `+condition, args...) {
		onDisk := v.listing.files[string(row.ColumnRawText(9))]
		if onDisk == nil {
			continue
		}
		s := &Session{Recorded: row.ColumnText(12), Written: time.Unix(0, onDisk.ModTime), Calls: row.ColumnInt(7)}
		s.Session = transcript.Session{
			ID: row.ColumnText(0), Agent: row.ColumnText(1), Machine: onDisk.Machine, Title: row.ColumnText(2),
			Dir: row.ColumnText(3), Remote: row.ColumnText(4), Start: timeIn(row, 5), End: timeIn(row, 6),
		}
		s.Files = []File{{
			File: *onDisk, Part: row.ColumnText(10), Title: s.Title, Lines: row.ColumnInt(11), id: row.ColumnInt64(8),
		}}
		file := &s.Files[0]
		file.thread, file.end = file.Part, s.End
		// Few files have any of these, and each column takes time to fetch.
		if row.ColumnBool(13) {
			s.Named, s.MovedTo, file.segment = row.ColumnBool(14), row.ColumnText(15), row.ColumnText(16)
			file.base = transcript.Base{Segment: row.ColumnText(17), Bytes: row.ColumnInt64(18)}
		}
		if title := v.listing.titles[s.ID]; title != "" {
			s.Title, s.Named = title, true
		}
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

// join makes one session of what each of its files says. This is where the true copy is chosen.
func join(copies []*Session) *Session {
	slices.SortFunc(copies, func(a, b *Session) int { return compareFiles(&a.Files[0], &b.Files[0]) })
	s := copies[0]
	// The bases of one thread come in the order in which they are named: each after the file that continues it.
	base, others := s.Files[0].base, 0
	for _, other := range copies[1:] {
		file, previous := other.Files[0], s.Files[len(s.Files)-1]
		if file.thread != previous.thread {
			base, others = file.base, 0
		} else {
			others++
			file.Part = fmt.Sprintf("%s~%d", file.thread, others)
			file.Replaced = file.segment != previous.segment && !file.Earlier
			file.Spare = !file.Replaced
		}
		if file.Replaced && base.Bytes > 0 && file.segment == base.Segment {
			file.Kept, base = base.Bytes, file.base
		}
		s.Files = append(s.Files, file)
		s.Calls += other.Calls
		if file.Kept > 0 && file.thread == "" && !s.Named {
			s.Title, s.Named = cmp.Or(other.Title, s.Title), other.Named
		}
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

// compareFiles orders by thread, and within one from the latest segment to the first. Of a segment's copies the true
// one comes first: the one that goes on longest, and of equals the one that its agent would open on its own machine.
func compareFiles(a, b *File) int {
	order := cmp.Or(
		cmp.Compare(a.thread, b.thread), falseFirst(a.Earlier, b.Earlier), cmp.Compare(b.segment, a.segment),
		b.end.Compare(a.end), cmp.Compare(b.Lines, a.Lines), falseFirst(a.Fetched, b.Fetched))
	if a.Machine == b.Machine {
		order = cmp.Or(order, falseFirst(a.Archived, b.Archived), cmp.Compare(a.Profile, b.Profile))
	}
	// A copy that was carried to another machine by hand is younger than the original.
	return cmp.Or(order, cmp.Compare(a.ModTime, b.ModTime), cmp.Compare(a.Path, b.Path))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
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

// CopiedCalls counts the calls that a session holds beside its own: those of the session that it continues.
func (v *View) CopiedCalls(s *Session) int {
	var files []int64
	for _, file := range s.Files {
		files = append(files, file.id)
	}
	all := v.number("SELECT count(DISTINCT key) FROM calls WHERE file IN (SELECT value FROM json_each(?))",
		jsonList(files))
	return max(0, int(all)-s.Calls)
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
