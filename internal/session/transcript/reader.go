package transcript

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/valyala/fastjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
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
	// randomIDBytes is the length from which an id is taken to be random. Gateways
	// and local models count from call_1 in each session, and scrubbers write one word for all.
	randomIDBytes = 22
	maxTitleRunes = 120
	maxIDBytes    = 200
)

// reader is what all agents share: it keeps the session, joins results to calls and hands out events.
type reader struct {
	*Cursor
	file   File
	visit  func(*Event)
	loaded func(Load) // nil unless they are asked for
	format format
	// skipped is set while rows before the first have not been seen, as on a page.
	skipped bool
	// inner is for the JSON that a record holds in a string.
	parser, inner *fastjson.Parser

	// These describe the current record.
	at       Position
	time     time.Time
	subagent string
	origin   string

	event Event
}

func newReader(f File, c *Cursor, visit func(*Event)) *reader {
	r := &reader{Cursor: c, file: f, visit: visit}
	r.format = f.Agent.newFormat(r)
	if len(c.State.Own) > 0 {
		_ = json.Unmarshal(c.State.Own, r.format) // storeFormat wrote it
	}
	if c.Session.Agent == "" {
		c.Session = Session{Agent: f.Agent.Name, Machine: f.Machine, ID: stem(f.Name)}
		r.format.begin()
	}
	return r
}

func (r *reader) storeFormat() {
	r.State.Own, _ = json.Marshal(r.format) // it has only plain fields
}

func (r *reader) borrowParsers() (giveBack func()) {
	r.parser, r.inner = parsers.Get(), parsers.Get()
	return func() {
		parsers.Put(r.inner)
		parsers.Put(r.parser)
	}
}

// record reports whether data was one whole JSON object. If not, it has no effect.
func (r *reader) record(at Position, data []byte) bool {
	row := parseObject(r.parser, data)
	if row == nil {
		return false
	}
	r.at, r.time = at, time.Time{}
	r.subagent, r.origin = r.Session.Subagent, ""
	r.format.read(row)
	return true
}

// embedded returns the object that a text spells, or nil. It lasts until the next call.
func (r *reader) embedded(data []byte) *value {
	if len(data) == 0 || data[0] != '{' || hasTooManyValues(data) {
		return nil
	}
	return parseObject(r.inner, data)
}

// document reads a file that is one object: a header, which lists the other records.
func (r *reader) document(ctx context.Context, in io.Reader) error {
	data, err := files.ReadAll(in, maxLineBytes)
	if err != nil {
		return err
	}
	if hasTooManyValues(data) {
		return errors.New("it has more than the limit of a million values")
	}
	// A space for each byte of the mark keeps the offsets.
	if bytes.HasPrefix(data, []byte("\ufeff")) {
		copy(data, "   ")
	}
	at := Position{Line: 1}
	whole := r.record(at, data)
	r.Records++
	// Unlike fastjson, gjson tells where each record is, and reads those before a torn one.
	for _, record := range gjson.GetBytes(data, r.file.Agent.list).ForEach {
		if !record.IsObject() || record.Index < int(at.Offset) || record.Index > len(data) {
			continue
		}
		at.Line += bytes.Count(data[at.Offset:record.Index], []byte("\n"))
		at.Offset, at.Length = int64(record.Index), int64(len(record.Raw))
		if r.record(at, []byte(record.Raw)) {
			r.Records++
		}
	}
	if !whole {
		r.Damaging(at.Line, "not JSON from here on")
	}
	return ctx.Err()
}

// stamp sets the time of the current record's events. It reports a record that has none as damaged.
func (r *reader) stamp(stamp *value) bool {
	if r.time.UnmarshalText(stamp.bytes()) == nil {
		return true
	}
	at, err := records.ParseTime(stamp.text())
	if err != nil {
		r.Damaging(r.at.Line, "the record has no date that can be read")
		return false
	}
	r.time = at
	return true
}

// name gives the session an id from a row, if that can be one.
func (r *reader) name(id *value) {
	if !id.is(r.Session.ID) && IsID(id.text()) {
		r.Session.ID = id.text()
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
	if r.Session.Title == "" || r.Session.Opening == 0 && !e.Generated {
		// A bare command, such as /clear, says nothing of what the session is about.
		if typed := e.Typed(); !strings.HasPrefix(typed, "/") || e.Skill() != "" || len(strings.Fields(typed)) > 2 {
			r.open(titleOf(typed))
		}
	}
	r.emit(e)
}

// open takes the start of the first prompt, which is the title until the session is given one.
func (r *reader) open(start string) {
	if start != "" {
		r.Session.Title, r.Session.Opening = cmp.Or(r.Session.Title, start), keyOf().and([]byte(start))
	}
}

// title takes a name that the user or the client gave the session.
func (r *reader) title(words string) {
	if title := titleOf(words); title != "" {
		r.Session.Title, r.Session.Named = title, true
	}
}

func titleOf(words string) string {
	words = words[:min(len(words), 8*maxTitleRunes)]
	return strings.Clone(text.Cut(text.Line(strings.ToValidUTF8(words, "")), maxTitleRunes))
}

func (r *reader) reply(key Key, words *value) {
	r.emit(Event{Kind: KindReply, Key: key, content: content{value: words}})
}

// call tells of a call, which then waits for its result. e has the Call and its input.
func (r *reader) call(e Event) {
	call := e.Call
	call.Dir = cmp.Or(call.Dir, r.State.Dir)
	call.Time, call.Line = r.time.UTC(), r.at.Line
	// Whatever else a shell call has, such as a description, makes no difference to what it does.
	if call.Op == toolcall.Shell {
		call.Input = checksum([]byte(call.Command))
	} else {
		call.Input = e.content.value.checksum() ^ checksum([]byte(e.content.plain))
	}
	if len(r.Waiting) >= maxWaitingCalls {
		r.Waiting = slices.Delete(r.Waiting, 0, 1)
	}
	r.Waiting = append(r.Waiting, call)
	e.Kind, e.Key = KindCall, call.Key
	r.emit(e)
}

func (r *reader) isWaiting(id string) bool {
	return slices.ContainsFunc(r.Waiting, func(call *Call) bool { return call.ID == id })
}

// answered takes the waiting call that has an id, or returns nil. Calls that share an
// id are answered in order, unless a later call has shown that a result never came.
func (r *reader) answered(id string) *Call {
	found := -1
	for i, call := range r.Waiting {
		if call.ID == id && (found < 0 || call.Time.Sub(r.Waiting[found].Time) > time.Minute) {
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
func (r *reader) result(id string, e Event) {
	e.Kind = KindResult
	if e.Call == nil {
		e.Call = r.answered(id)
	}
	if e.Call == nil {
		e.Call = &Call{ID: id, Key: keyOf().and([]byte(id)).with(r.time.UnixMilli())}
	}
	e.Key = e.Call.Key.and([]byte(KindResult)).with(int64(e.Key))
	output := e.content
	if e.Outcome == Succeeded && e.Call.HidesFailure(func() string { return output.ends(OutputEndBytes) }) {
		e.Outcome = Failed
	}
	r.noteLarge(&e)
	r.emit(e)
}

// outcomeOf tells a failure from a call that was stopped, by the error's wording.
func outcomeOf(output content) Outcome {
	return cmp.Or(Outcome(toolcall.Stopped(output.ends(OutputEndBytes))), Failed)
}

// folder returns the folder that a call names, which may be relative to the session's, or "" if it names none.
func (r *reader) folder(dir string) string {
	if dir == "" {
		return ""
	}
	return files.Place{Cwd: r.State.Dir}.Relative(dir)
}
