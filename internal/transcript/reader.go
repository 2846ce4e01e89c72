package transcript

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"hubsync/internal/bounded"
	"hubsync/internal/records"
	"hubsync/internal/skim"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
)

const (
	// maxWaitingCalls is far more than an agent runs at once. Past it, the oldest call has no result to come.
	maxWaitingCalls = 256
	// maxRecentKeys covers the rows between the repeats of one message.
	maxRecentKeys = 64
	// maxFieldBytes is how much of each end of a command or an edit is kept with its call.
	maxFieldBytes = 64 << 10
	// OutputEndBytes is how much of each end of a tool's output tells how the call ended.
	OutputEndBytes = 4 << 10
	// maxBlocks is far more parts than a message has. It bounds the memory that one line can take.
	maxBlocks = 1 << 14
	// randomIDBytes is the length from which an id is taken to be random. Gateways
	// and local models count from call_1 in each session, and scrubbers write one word for all.
	randomIDBytes = 24
	maxTitleRunes = 120
	maxIDBytes    = 200
)

// reader is what the formats share: it keeps the session, joins results to calls and hands out events.
type reader struct {
	*Cursor
	file  File
	visit func(*Event)

	// These describe the current record.
	at       Position
	time     time.Time
	subagent string
	origin   string

	event  Event
	blocks []claudeBlock
}

func newReader(f File, c *Cursor, visit func(*Event)) *reader {
	r := &reader{Cursor: c, file: f, visit: visit}
	if c.Session.Agent == "" {
		c.Session = Session{Agent: f.Agent.Name, Machine: f.Machine, ID: stem(f.Name)}
		f.Agent.begin(r)
	}
	return r
}

func (r *reader) record(at Position, data []byte) bool {
	r.at, r.time = at, time.Time{}
	r.subagent, r.origin = r.Session.Subagent, ""
	return r.file.Agent.row(r, data)
}

// document reads a file that is one object: a header, which lists the other records.
func (r *reader) document(ctx context.Context, in io.Reader) error {
	data, err := bounded.ReadAll(in, maxLineBytes)
	if err != nil {
		return err
	}
	// A space for each byte of the mark keeps the offsets.
	if bytes.HasPrefix(data, []byte("\ufeff")) {
		copy(data, "   ")
	}
	r.record(Position{Line: 1}, data)
	r.Records++
	at, c := Position{Line: 1}, skim.Over(data)
	for key := range c.Members() {
		if string(key) != r.file.Agent.list {
			continue
		}
		for range c.Elements() {
			start := c.Offset()
			record := c.Raw()
			at.Line += bytes.Count(data[at.Offset:start], []byte("\n"))
			at.Offset, at.Length = int64(start), int64(len(record))
			if record != nil && r.record(at, record) {
				r.Records++
			}
		}
	}
	if !c.Whole() {
		r.Damaging(at.Line, "not JSON from here on")
	}
	return ctx.Err()
}

// stamp sets the time of the current record's events. It reports a record that has none as damaged.
func (r *reader) stamp(stamp skim.Value) bool {
	if r.time.UnmarshalText(stamp.Bare()) == nil {
		return true
	}
	at, err := records.ParseTime(stamp.Text())
	if err != nil {
		r.Damaging(r.at.Line, "the record has no date that can be read")
		return false
	}
	r.time = at
	return true
}

// name gives the session an id from a row, if that can be one.
func (r *reader) name(id skim.Value) {
	if !id.Is(r.Session.ID) && IsID(id.Text()) {
		r.Session.ID = id.Text()
	}
}

// IsID reports whether a record's text can be the id of a session.
func IsID(id string) bool { return id != "" && id != "unknown" && len(id) <= maxIDBytes }

func (r *reader) emit(e Event) {
	e.Time, e.At, e.Session = r.time.UTC(), r.at, &r.Session
	e.Subagent, e.Origin = r.subagent, r.origin
	if r.Session.Start.IsZero() || e.Time.Before(r.Session.Start) {
		r.Session.Start = e.Time
	}
	if e.Time.After(r.Session.End) {
		r.Session.End = e.Time
	}
	r.event = e
	r.visit(&r.event)
}

// first reports whether a key is new among the last few, for formats that write one thing several times.
func (r *reader) first(key Key) bool {
	recent := r.State.Recent
	if slices.Contains(recent, key) {
		return false
	}
	if len(recent) >= maxRecentKeys {
		recent = slices.Delete(recent, 0, maxRecentKeys/2)
	}
	recent = append(recent, key)
	r.State.Recent = recent
	return true
}

func (r *reader) prompt(key Key, words content, generated bool) {
	e := Event{Kind: KindPrompt, Key: key, content: words, Generated: generated || r.subagent != ""}
	if r.Session.Title == "" {
		// A bare command, such as /clear, says nothing of what the session is about.
		if typed := e.Typed(); !strings.HasPrefix(typed, "/") || e.Skill() != "" || len(strings.Fields(typed)) > 2 {
			r.title(typed)
		}
	}
	r.emit(e)
}

func (r *reader) title(words string) {
	words = words[:min(len(words), 8*maxTitleRunes)]
	r.Session.Title = strings.Clone(text.Cut(text.Line(strings.ToValidUTF8(words, "")), maxTitleRunes))
}

// isNewUsage reports whether a request's counts differ from the last, which each row of one reply repeats.
func (r *reader) isNewUsage(key Key, counts skim.Value) bool {
	last := r.State.Usage
	r.State.Usage = key.withText(counts)
	return r.State.Usage != last
}

func (r *reader) usage(key Key, usage Usage) { r.emit(Event{Kind: KindUsage, Key: key, Usage: usage}) }

// call tells of a call, which then waits for its result.
func (r *reader) call(call *Call, input content) {
	call.Dir = cmp.Or(call.Dir, r.State.Dir)
	call.Time, call.Line = r.time.UTC(), r.at.Line
	// Whatever else a shell call has, such as a description, makes no difference to what it does.
	if call.Op == toolcall.Shell {
		call.Input = checksum([]byte(call.Command))
	} else {
		call.Input = checksum(input.value) ^ checksum([]byte(input.plain))
	}
	if len(r.Waiting) >= maxWaitingCalls {
		r.Waiting = slices.Delete(r.Waiting, 0, 1)
	}
	r.Waiting = append(r.Waiting, call)
	r.emit(Event{Kind: KindCall, Key: call.Key, Call: call, content: input})
}

// answered takes the waiting call that has an id, or returns nil. Calls that share an
// id are answered in order, unless a later call has shown that a result never came.
func (r *reader) answered(id []byte) *Call {
	found := -1
	for i, call := range r.Waiting {
		if call.ID == string(id) && (found < 0 || call.Time.Sub(r.Waiting[found].Time) > time.Minute) {
			found = i
		}
	}
	if found < 0 {
		return nil
	}
	call := r.Waiting[found]
	r.Waiting = slices.Delete(r.Waiting, found, found+1)
	return call
}

// result tells how a call ended. e has the outcome as the agent saw it, and the output.
// Its Key is 0, unless it has to tell two results of one call apart.
func (r *reader) result(id []byte, e Event) {
	e.Kind = KindResult
	if e.Call == nil {
		e.Call = r.answered(id)
	}
	if e.Call == nil {
		e.Call = &Call{ID: string(id), Key: keyOf(id).with(r.time.UnixMilli())}
	}
	e.Key = e.Call.Key.and([]byte(KindResult)).with(int64(e.Key))
	output := e.content
	if e.Outcome == Succeeded && e.Call.HidesFailure(func() string { return output.ends(OutputEndBytes) }) {
		e.Outcome = Failed
	}
	r.emit(e)
}

// outcomeOf tells a failure from a call that was stopped, by the error's wording.
func outcomeOf(output content) Outcome {
	return cmp.Or(Outcome(toolcall.Stopped(output.ends(OutputEndBytes))), Failed)
}

// field returns a text of a call's input, without the middle of a very long one.
func field(value skim.Value) string { return value.Ends(maxFieldBytes).Text() }

// tokens returns a count, kept within a range that sums cannot overflow.
func tokens(value skim.Value) int64 { return min(max(value.Int(), 0), 1<<40) }
