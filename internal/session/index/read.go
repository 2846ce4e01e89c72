package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/transcript"
)

// Sizes in bytes of text. Large chunks make common words quick to look up, and small ones make snippets quick to cut.
const (
	chunkBytes = 16 << 10
	// pieceBytes bounds SQLite's memory. The pieces of a longer text overlap by more than a query can be.
	pieceBytes   = 1 << 20
	overlapBytes = 8 << 10
)

// reading takes one file's new events into the index.
//
// Its statements say OR FAIL where SQLite would otherwise set a savepoint, at which FTS5 writes out the words it holds.
type reading struct {
	*View
	*job
	progress func(offset int64)

	chunk    chunk
	replies  packer
	newCalls int
	marked   map[string]mark  // the latest of each session
	asked    *project.Session // what the gate was last asked about
	withheld bool             // and whether it said no
}

// read reports whether it got to the end. A file that could not be opened, or was left because goOn said so,
// is taken up again next time.
func (v *View) read(ctx context.Context, j *job, goOn func(offset int64) bool) bool {
	reads, stop := context.WithCancel(ctx)
	defer stop()
	progress := func(offset int64) {
		// Only a plain file can be taken up in its middle, and the gate must have seen its folder.
		if !goOn(offset) && !j.whole && j.cursor.Session.Dir != "" && filepath.Ext(j.Path) == ".jsonl" {
			stop()
		}
	}
	r := &reading{View: v, job: j, progress: progress, marked: map[string]mark{}}
	first, last := rowsOf(j.id)
	r.chunk.id = max(first, v.number("SELECT max(id) FROM chunks WHERE id BETWEEN ? AND ?", first, last)+classCount)

	var err error
	if j.Agent == nil {
		err = j.Records(reads, &j.cursor, r.takeRecord)
	} else {
		err = j.Read(reads, &j.cursor, r.take)
	}
	v.fail(ctx.Err())
	r.flush()
	_, unfinished := errors.AsType[*fs.PathError](err)
	if errors.Is(err, context.Canceled) {
		j.stopped, unfinished, err = true, true, nil
	}
	r.save(r.problem(err), unfinished)
	if !j.Archived {
		v.saveSpending(j.id, j.Path)
	}
	return !unfinished
}

func (r *reading) forgotten(session string) bool { return r.index.forgotten.Has(session) }

// withholds reports whether the gate keeps a session's text out of the index. It asks once for each folder.
func (r *reading) withholds(s *transcript.Session) bool {
	where := project.Session{Machine: r.Machine, Dir: s.Dir, Remote: s.Remote}
	if r.asked == nil || *r.asked != where {
		r.asked, r.withheld = new(where), !r.index.gate.Allows(where, project.ToUser)
	}
	return r.withheld
}

func (r *reading) take(e *transcript.Event) {
	if r.forgotten(e.Session.ID) {
		return
	}
	switch e.Kind {
	case transcript.KindUsage:
		r.replies.addFrom(r.id, e)
		return
	case transcript.KindPrompt:
		r.markItem(e, e.Typed(), false)
	case transcript.KindCall:
		r.countCall(e.Key)
		if r.marked[e.Session.ID].Item == "" {
			r.markItem(e, e.Call.Path+" "+e.Call.Command, true)
		}
	}
	// The first rows may not name the folder yet. If it turns out to be excluded, save deletes their text again.
	if e.Session.Dir != "" && r.withholds(e.Session) {
		return
	}
	whole, awaited := r.TextSoFar(e)
	if awaited != "" {
		r.exec("INSERT OR IGNORE INTO awaited VALUES (?, ?)", r.id, awaited)
	}
	r.addText(e, text.Plain(whole))
}

// countCall gives a call to the oldest file that has it, in whatever order the files are read.
func (r *reading) countCall(key transcript.Key) {
	oldest := r.number("SELECT file FROM calls WHERE key = ? ORDER BY file LIMIT 1", int64(key))
	if oldest > r.id {
		r.exec("UPDATE OR FAIL files SET calls = calls - 1 WHERE id = ?", oldest)
	}
	if oldest == 0 || oldest > r.id {
		r.newCalls++
	}
	r.exec("INSERT OR IGNORE INTO calls VALUES (?, ?)", int64(key), r.id)
}

// addText puts an event's text into chunks, a long one piece by piece.
func (r *reading) addText(e *transcript.Event, rest string) {
	for {
		piece := rest
		if len(rest) > pieceBytes {
			piece = rest[:Around(rest, Span{}, 0, pieceBytes).End]
		}
		r.chunk.add(e, piece)
		if r.chunk.size >= chunkBytes {
			r.flush()
		}
		if len(piece) == len(rest) {
			return
		}
		cut := Span{Start: len(piece), End: len(piece)}
		rest = rest[Around(rest, cut, overlapBytes, 0).Start:]
	}
}

func (r *reading) markItem(e *transcript.Event, words string, guessed bool) {
	if ids := workqueue.FindIDs(words); len(ids) > 0 {
		// In "WRK-1 is done, now start WRK-2", the work goes to the last.
		id := ids[len(ids)-1]
		if guessed {
			id = ids[0]
		}
		r.mark(e.Session.ID, "", mark{Time: e.Time, Item: workqueue.CanonicalID(id), Guessed: guessed})
	}
}

// takeRecord notes the project and the work item in a turn's record, or in a line of a stored trace.
func (r *reading) takeRecord(_ transcript.Position, data []byte) bool {
	var record struct {
		Time    records.Time `json:"ts"`
		Event   string       `json:"event"`
		Session string       `json:"session_id"`
		Project string       `json:"project"`
		WRK     string       `json:"wrk"`
	}
	if json.Unmarshal(data, &record) != nil {
		return json.Valid(data)
	}
	isTurn := record.Event == "turn"
	// A line without a project is the hub's, but only among turns and traces. Logs and scripts' signals never name one.
	isTrace := strings.HasPrefix(filepath.Base(r.Path), "session_")
	if record.Session != "" && (isTurn || isTrace) && !r.forgotten(record.Session) {
		m := mark{Time: record.Time.Time, Item: workqueue.FormatID(workqueue.IDNumber(record.WRK)), endsTurn: isTurn}
		r.mark(record.Session, cmp.Or(record.Project, project.HubName), m)
	}
	return true
}

func (r *reading) mark(session, recorded string, m mark) {
	if last, marked := r.marked[session]; !marked || m.endsTurn || last.Item != m.Item || last.Guessed != m.Guessed {
		r.marked[session] = m
		r.exec("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)",
			r.id, session, m.Time, recorded, m.Item, m.Guessed, m.endsTurn)
	}
}

func (r *reading) flush() {
	c := &r.chunk
	if len(c.records) == 0 {
		return
	}
	r.exec("INSERT INTO chunks VALUES (?, ?)", c.id, packRecords(c.records))
	for class, words := range c.words {
		if len(words) > 0 {
			r.exec("INSERT INTO words (rowid, text) VALUES (?, ?)", c.id+int64(class), rawText(words))
		}
	}
	c.next()
	r.progress(r.cursor.Offset)
}

// problem says in one line what was skipped of a transcript.
func (r *reading) problem(readErr error) string {
	problems := r.cursor.Problems(r.Path)
	// A file that vanished since it was listed is no loss, and doctor reports on traces.
	if errors.Is(readErr, fs.ErrNotExist) || r.Agent == nil || r.forgotten(r.cursor.Session.ID) {
		return ""
	}
	if readErr != nil {
		return transcript.Unreadable(r.Path, readErr).String()
	}
	if len(problems) == 0 {
		return ""
	}
	problem := problems[0].String()
	if r.cursor.Damaged > 1 {
		problem += fmt.Sprintf(" (%s in all)", text.Count(r.cursor.Damaged, "damaged line"))
	}
	return problem
}

func (r *reading) save(problem string, tryAgain bool) {
	s, modified := r.cursor.Session, r.ModTime
	if r.forgotten(s.ID) {
		r.cursor = transcript.Cursor{}
	}
	if r.cursor.Session.Start.IsZero() {
		s = transcript.Session{}
	}
	withheld := s.ID != "" && r.withholds(&s)
	if withheld {
		first, last := rowsOf(r.id)
		r.mustScrub = r.mustScrub || r.number("SELECT 1 FROM chunks WHERE id BETWEEN ? AND ? LIMIT 1", first, last) > 0
		r.deleteText(r.id)
		// A cursor holds the title and the calls that are still open.
		s.Title, s.MovedTo, problem, r.cursor = "", "", "", transcript.Cursor{}
	}
	if tryAgain {
		modified = 0
	}
	r.exec(`UPDATE OR FAIL files SET size = ?, modified = ?, session = ?, subagent = ?, agent = ?, machine = ?, live = ?,
		title = ?, dir = ?, remote = ?, start = ?, end = ?, lines = ?, calls = calls + ?, withheld = ?, problem = ?
		WHERE id = ?`,
		r.Size, modified, strings.ToValidUTF8(s.ID, "\uFFFD"), s.Subagent, s.Agent, r.Machine, !r.Archived,
		s.Title, s.Dir, s.Remote, s.Start, s.End, r.cursor.Lines, r.newCalls, withheld, problem, r.id)
	r.exec(`UPDATE OR FAIL files SET named = ?, moved = ?, opening = ?, imported = ?, segment = ?, base = ?,
		base_bytes = ? WHERE id = ?`,
		s.Named, s.MovedTo, int64(s.Opening), s.Imported, s.Segment, s.Base.Segment, s.Base.Bytes, r.id)
	if len(r.replies.packed) > 0 {
		r.exec("INSERT INTO replies VALUES (?, ?)", r.id, r.replies.packed)
	}
	// Without a cursor the file is read from its start when it changes, which is only slower.
	if cursor, err := json.Marshal(&r.cursor); err == nil {
		sum := extendSum(r.sum, r.Path, min(r.summed, r.cursor.Offset), r.cursor.Offset)
		r.exec("REPLACE INTO cursors VALUES (?, ?, ?)", r.id, cursor, int64(sum))
	}
}
