package source

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"hubsync/internal/codefile"
	"hubsync/internal/hub"
	"hubsync/internal/toolcall"
	"hubsync/internal/transcript"
	"hubsync/internal/wrkid"
)

const (
	// maxOpenCalls is far more than an agent runs at once. Past it, the calls have no result to come.
	maxOpenCalls = 256
	// maxTaggedBytes is how much of each end of an edit is searched for keywords.
	maxTaggedBytes = 16 << 10
)

type openCall struct {
	*transcript.Call
	writer   *streamWriter
	subagent string
}

func (d *digester) transcript(ctx context.Context) error {
	err := d.file.Read(ctx, &d.Cursor, d.event)
	// The cursor's waiting calls and title are private text. Without the calls, the file has to be read again.
	if len(d.open) > 0 {
		d.Cursor.Seal = 0
	}
	d.closeCalls()
	d.Cursor.Waiting, d.Cursor.Session.Title = nil, ""
	if w := d.writers[d.Cursor.Session.ID]; w != nil {
		w.describe(&d.Cursor.Session)
	}
	return err
}

func (s *stream) describe(session *transcript.Session) {
	s.Agent, s.Dir, s.Remote = session.Agent, session.Dir, session.Remote
	s.Forked, s.PlanMode = session.Parent != "", session.PlanMode
}

func (d *digester) event(e *transcript.Event) {
	w, milli := d.writer(e.Session.ID), e.Time.UnixMilli()
	if w.Agent == "" {
		w.Ref, w.Start, w.End = e.Session.Ref(), milli, milli
	}
	w.describe(e.Session)
	w.Start, w.End = min(w.Start, milli), max(w.End, milli)
	d.Newest = max(d.Newest, milli)
	switch e.Kind {
	case transcript.KindPrompt:
		d.prompt(w, e)
	case transcript.KindCall:
		d.call(w, e)
	case transcript.KindResult:
		d.result(w, e)
	case transcript.KindUsage:
		if !d.personal {
			w.addRequest(e)
		}
	}
	if kept, found := asideOf(e, d.personal); found {
		f := fact{kind: aside, tag: kept.Kind, Action: Action{Detail: kept.Text}}
		if kept.Failed {
			f.Failed = toolcall.OtherError
		}
		w.note(&f, e, 1, kept.Took)
	}
}

// note adds a fact about an event. Facts about the same event differ in their salt.
func (w *streamWriter) note(f *fact, e *transcript.Event, salt uint64, took time.Duration) {
	at := moment{milli: e.Time.UnixMilli(), line: int32(e.At.Line), took: millisOf(took)}
	w.add(event{fact: f, key: uint64(e.Key) + salt, moment: at})
}

func millisOf(took time.Duration) int32 {
	return int32(min(max(took.Milliseconds(), 0), math.MaxInt32))
}

func (d *digester) prompt(w *streamWriter, e *transcript.Event) {
	typed := e.Typed()
	if typed == "" {
		return
	}
	d.closeCalls()
	if w.Opening == unopened {
		w.Opening = openingOf(typed)
	}
	f := fact{kind: prompt, cleared: typed == "/clear"}
	if ids := wrkid.Find(typed); len(ids) > 0 {
		f.wrk = ids[len(ids)-1]
	}
	if strings.HasPrefix(typed, "/") {
		f.Skill = e.Skill()
	}
	d.tag(w, e, typed)
	w.note(&f, e, 0, 0)
}

func (d *digester) call(w *streamWriter, e *transcript.Event) {
	if len(d.open) == maxOpenCalls {
		d.closeCalls()
	}
	d.open = append(d.open, openCall{e.Call, w, e.Subagent})
	switch {
	case len(d.tags) == 0:
	case e.Call.Op == toolcall.Edit:
		d.tag(w, e, strings.ReplaceAll(e.Ends(maxTaggedBytes), e.Session.Dir, ""))
	default:
		d.tag(w, e, strings.TrimPrefix(e.Call.Path, e.Session.Dir)+"\n"+e.Call.Command)
	}
}

func (d *digester) result(w *streamWriter, e *transcript.Event) {
	call := e.Call
	if call.Line == 0 {
		return // the call is not in this file
	}
	d.open = slices.DeleteFunc(d.open, func(open openCall) bool { return open.Call == call })
	f := fact{kind: transcriptCall, Action: d.finished(e)}
	f.Agent = subagentOf(e.Subagent)
	symbol := ""
	if !d.personal && e.Outcome == transcript.Succeeded && call.Replaced != nil && codefile.IsSource(call.Path) {
		symbol = e.Function()
	}
	w.addCall(&f, call, symbol, e.Time.Sub(call.Time))
}

// closeCalls records the calls that have no result. One that comes after all takes the call's place.
func (d *digester) closeCalls() {
	for _, open := range d.open {
		f := fact{kind: unansweredCall, Action: actionOf(open.Call, "", "")}
		f.Agent = subagentOf(open.subagent)
		open.writer.addCall(&f, open.Call, "", 0)
	}
	d.open = d.open[:0]
}

// subagentOf spells a subagent as hooks do, without the prefix of its file's name.
func subagentOf(name string) string { return strings.TrimPrefix(name, "agent-") }

func (w *streamWriter) addCall(f *fact, call *transcript.Call, symbol string, took time.Duration) {
	at := moment{milli: call.Time.UnixMilli(), line: int32(call.Line), took: millisOf(took)}
	id := uint32(hashOf([]byte(call.ID)))
	w.add(event{fact: f, key: uint64(call.Key), id: id, input: call.Input, symbol: &symbol, moment: at})
}

// keywords are the words that tag a session.
type keywords []keyword

type keyword struct {
	folded string
	fact
}

func keywordsOf(config hub.Hooks) (all keywords) {
	for _, word := range config.AuditKeywords {
		all = append(all, keyword{toolcall.Folded(word), fact{kind: auditTag, tag: word}})
	}
	for _, word := range config.ProvenanceKeywords {
		all = append(all, keyword{toolcall.Folded(word), fact{kind: provenanceTag, tag: word}})
	}
	return all
}

func (d *digester) tag(w *streamWriter, e *transcript.Event, text string) {
	if len(d.tags) == 0 {
		return
	}
	text = toolcall.Folded(text)
	for i := range d.tags {
		if word := &d.tags[i]; strings.Contains(text, word.folded) {
			w.note(&word.fact, e, uint64(1+i)<<32, 0)
		}
	}
}
