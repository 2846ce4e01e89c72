package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// maxWrittenBytes is how much of an edit's new text is kept.
const maxWrittenBytes = 256 << 10

// Turn is what a session did since its last note.
type Turn struct {
	Events []Event
	// EarlierWRK is the last id that a prompt named in the part of the transcript that was skipped.
	EarlierWRK string
}

// Event is a prompt that a person typed, or else a call that has ended. It is as private as the transcript.
type Event struct {
	Time time.Time

	Prompt string
	Skill  string // that the prompt's slash command loaded

	Call         toolcall.Call
	Subagent     string // the id of the one that made the call
	Input        uint32 // a checksum, equal for identical calls
	Output       uint32 // a checksum of what a command printed
	Error        string // the ends of a failed call's output
	Written      string // the new text of an edit
	UserModified bool   // the user changed the edit before allowing it
}

// Position is how far a session's transcripts have been read. The zero value is a session that is new to hubsync.
type Position struct {
	Known      bool             `json:"known,omitempty"` // all that follows the position is unrecorded
	Transcript string           `json:"transcript,omitempty"`
	Files      map[string]*mark `json:"files,omitempty"`
}

// mark is the position in one file.
type mark struct {
	Cursor transcript.Cursor `json:"cursor"`
	// Latest is the time of the last event. It tells old events from new in a file that must be read again.
	Latest time.Time `json:"latest"`
}

// Read returns the turn that a note stands for, and moves the position past it. A file that cannot be read
// costs only its own events, so the turn is good whatever the error.
//
// A session may be new to hubsync although its transcript is not: it ran during an upgrade or a pause, or before
// its project was listed. Then only its last turn counts, since the others are recorded already or must not be.
func Read(ctx context.Context, note Note, at *Position) (Turn, error) {
	agent := transcript.AgentNamed(note.Agent)
	if note.Cause == Started || agent == nil {
		at.Known = true
		return Turn{}, nil
	}
	at.Transcript = cmp.Or(note.Transcript, at.Transcript)
	if at.Files == nil {
		at.Files = map[string]*mark{}
	}
	r := &reader{agent: agent, at: at, seen: map[transcript.Key]bool{}}
	size, exists := note.Sizes[at.Transcript]
	var err error
	switch isTurn := note.Cause == Stopped || note.Begun; {
	case !isTurn && (note.Cause == Resumed || !at.Known):
		r.skipsAll = true
		// A fork's file appears only later, with copies of its parent's turns.
		at.Known = exists
	case !at.Known && exists:
		err = r.findLastTurn(ctx, size)
		at.Known = true
	}
	if exists {
		err = cmp.Or(err, r.read(ctx, at.Transcript, size))
	}
	for _, path := range slices.Sorted(maps.Keys(note.Sizes)) {
		if path != at.Transcript {
			err = errors.Join(err, r.read(ctx, path, note.Sizes[path]))
		}
	}
	slices.SortStableFunc(r.turn.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return r.turn, err
}

// reader collects one turn from the session's file and its subagents'.
type reader struct {
	agent *transcript.Agent
	at    *Position
	turn  Turn
	seen  map[transcript.Key]bool // some versions of Claude Code write a subagent's rows to both files

	skipsAll bool
	// What lies before this line of the session's file, or before this time in a subagent's, is skipped.
	firstLine int
	firstTime time.Time
}

func (r *reader) findLastTurn(ctx context.Context, size int64) error {
	return r.agent.FileAt(r.at.Transcript, size).Read(ctx, &transcript.Cursor{}, func(e *transcript.Event) {
		if startsTurn(e) {
			r.firstLine, r.firstTime = e.At.Line, e.Time
		}
	})
}

func startsTurn(e *transcript.Event) bool {
	if e.Kind != transcript.KindPrompt || e.Subagent != "" {
		return false
	}
	return e.Typed() != "" || IsTaskNotification(e.Ends(transcript.OutputEndBytes))
}

// IsTaskNotification recognises the prompt with which Claude Code starts a turn when a background subagent reports.
func IsTaskNotification(prompt string) bool {
	return strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>")
}

func (r *reader) read(ctx context.Context, path string, size int64) error {
	m := cmp.Or(r.at.Files[path], &mark{})
	r.at.Files[path] = m
	if size == m.Cursor.Offset && path != r.at.Transcript {
		return nil
	}
	file := r.agent.FileAt(path, size)
	var readUntil time.Time
	if !file.Resumes(&m.Cursor) {
		m.Cursor, readUntil = transcript.Cursor{}, m.Latest
	}
	written := map[transcript.Key]string{}
	var last time.Time
	err := file.Read(ctx, &m.Cursor, func(e *transcript.Event) {
		if e.Time.After(m.Latest) {
			m.Latest = e.Time
		}
		isCopy := e.Origin != "" || !e.Time.After(readUntil)
		if isCopy || r.skips(e, path) {
			if ids := workqueue.FindIDs(e.Typed()); len(ids) > 0 {
				r.turn.EarlierWRK = ids[len(ids)-1]
			}
			return
		}
		if event, ok := r.eventOf(e, written); ok {
			// Rows are not always in the order of their times, and sorting must keep the order of one file.
			if e.Time.After(last) {
				last = e.Time
			}
			event.Time = last
			r.turn.Events = append(r.turn.Events, event)
		}
	})
	if err = unlessMissing(err); err != nil {
		return fmt.Errorf("a turn's record may lack steps: %w", err)
	}
	return nil
}

func (r *reader) skips(e *transcript.Event, path string) bool {
	if path == r.at.Transcript {
		return r.skipsAll || e.At.Line < r.firstLine
	}
	return r.skipsAll || e.Time.Before(r.firstTime)
}

// eventOf keeps the new text of each edit in written, until its result comes.
func (r *reader) eventOf(e *transcript.Event, written map[transcript.Key]string) (_ Event, ok bool) {
	switch {
	case e.Kind == transcript.KindPrompt:
		return Event{Prompt: strings.Clone(e.Typed()), Skill: e.Skill()}, e.Typed() != ""
	case e.Kind == transcript.KindCall && e.Call.Op == toolcall.Edit:
		text := e.Written()
		written[e.Call.Key] = strings.Clone(text[:min(len(text), maxWrittenBytes)])
	case e.Kind == transcript.KindResult && e.Call.Tool != "" && !r.seen[e.Call.Key]:
		r.seen[e.Call.Key] = true
		output := e.Ends(transcript.OutputEndBytes)
		event := Event{
			Call:     e.Call.End(e.Outcome, func() string { return output }),
			Subagent: strings.TrimPrefix(e.Subagent, "agent-"),
			Input:    e.Call.Input, Written: written[e.Call.Key], UserModified: e.UserModified,
		}
		if event.Call.Outcome == toolcall.Failed {
			event.Error = strings.Clone(output)
		} else if event.Call.Op == toolcall.Shell {
			event.Output = crc32.ChecksumIEEE([]byte(output))
		}
		return event, true
	}
	return Event{}, false
}
