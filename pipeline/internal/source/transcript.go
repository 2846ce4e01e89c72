package source

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
	"hubsync/internal/session/index"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

const (
	// maxOpenCalls is far more than an agent runs at once. Past it, the oldest call is taken to have no result.
	maxOpenCalls = 256
	// maxSearchedBytes is how much of each end of an edit is searched for keywords.
	maxSearchedBytes = 16 << 10
)

// transcriptReader turns a transcript into events, which keep no prompt, command line or output.
type transcriptReader struct {
	*loader
	file    *rawFile
	open    []openCall
	threads map[threadKey]*thread
	prices  *index.Prices
	names   map[string]string // see shared
}

// thread is a session's own conversation or a subagent's, while its file is read.
type thread struct {
	lesson.Learner
	meter
	root func() string // of its project
	// steps holds the calls by line. A cure is noted on the call that failed, so that it is left out whenever that is.
	steps map[int]*Step
}

type threadKey struct {
	part     *part
	subagent string
}

func (r *transcriptReader) threadOf(p *part, subagent string) *thread {
	key := threadKey{p, subagent}
	if r.threads[key] == nil {
		root := sync.OnceValue(func() string { return r.placeOf(p, r.file.Machine).Root })
		r.threads[key] = &thread{root: root, steps: map[int]*Step{}}
	}
	return r.threads[key]
}

// openCall is a call that waits for its result.
type openCall struct {
	*transcript.Call
	part     *part
	subagent string
	keywords []keyword
}

func (f *rawFile) readTranscript(ctx context.Context, l *loader) error {
	r := &transcriptReader{
		loader: l, file: f, threads: map[threadKey]*thread{}, names: map[string]string{},
		prices: index.NewPrices(l.Hub.Config.Prices),
	}
	var loaded func(transcript.Load)
	if l.personal {
		loaded = r.addLoad
	}
	err := f.ReadWithLoads(ctx, &f.cursor, r.visit, loaded)
	for _, t := range r.threads {
		t.chargeLoaded()
	}
	for _, call := range r.open {
		r.addCall(call, nil)
	}
	for _, p := range f.parts {
		// Rows without an event can still tell the session's folder or mode.
		if p.ID == f.cursor.Session.ID {
			p.Session = f.cursor.Session
		}
	}
	f.cursor.Waiting = nil
	return err
}

func (r *transcriptReader) visit(e *transcript.Event) {
	p := r.file.partOf(e.Session.ID)
	p.Session = *e.Session
	r.file.newest = Later(r.file.newest, e.Time)
	switch e.Kind {
	case transcript.KindPrompt:
		r.addPrompt(p, e)
	case transcript.KindCall:
		if len(r.open) == maxOpenCalls {
			r.addCall(r.open[0], nil)
			r.open = slices.Delete(r.open, 0, 1)
		}
		r.open = append(r.open, openCall{e.Call, p, e.Subagent, r.keywordsOfCall(e)})
	case transcript.KindResult:
		call := openCall{Call: e.Call, part: p, subagent: e.Subagent}
		if i := slices.IndexFunc(r.open, func(open openCall) bool { return open.Call == e.Call }); i >= 0 {
			call.keywords = r.open[i].keywords
			r.open = slices.Delete(r.open, i, i+1)
		}
		// A result whose call is not in this file has no line.
		if e.Call.Line != 0 {
			r.addCall(call, e)
		}
	case transcript.KindHook:
		r.addHookRun(p, e)
	case transcript.KindUsage:
		r.addRequest(p, e)
	}
}

func (p *part) position(line int) records.Position {
	return records.Position{File: p.Ref(), Line: line}
}

func (r *transcriptReader) position(p *part, line int) records.Position {
	return records.Position{File: r.shared(p.Ref()), Line: line}
}

// shared returns the one copy of a name. The name itself may be a piece of a long command, and would keep all of that.
func (r *transcriptReader) shared(name string) string {
	kept, known := r.names[name]
	if !known {
		kept = strings.Clone(name)
		r.names[kept] = kept
	}
	return kept
}

func (r *transcriptReader) addPrompt(p *part, e *transcript.Event) {
	typed := e.Typed()
	if typed == "" {
		return
	}
	r.threadOf(p, e.Subagent).prompted = true
	if p.firstPrompt == noPrompt {
		p.firstPrompt = classify(typed)
	}
	added := &note{
		time: e.Time, source: r.position(p, e.At.Line),
		cleared: typed == "/clear", keywords: keywordsIn(typed, r.keywords),
	}
	if ids := workqueue.FindIDs(typed); len(ids) > 0 {
		added.namesItem, added.item = true, strings.Clone(ids[len(ids)-1])
	}
	if strings.HasPrefix(typed, "/") {
		added.skill = strings.Clone(e.Skill())
	}
	p.events = append(p.events, event{key: e.Key, note: added})
}

// addCall adds a call with its result, which is nil if the file has none.
func (r *transcriptReader) addCall(call openCall, result *transcript.Event) {
	step := &Step{
		Op: call.Op, Times: 1, Input: call.Input, Time: call.Time, Source: r.position(call.part, call.Line),
		// Turn records name a subagent without the prefix of its file.
		Agent: strings.TrimPrefix(call.subagent, "agent-"),
	}
	outcome, output := toolcall.Succeeded, func() string { return "" }
	if result != nil {
		outcome, output = result.Outcome, func() string { return result.Ends(transcript.OutputEndBytes) }
		step.Took = max(result.Time.Sub(call.Time), 0)
		if !r.personal && outcome == toolcall.Succeeded && call.Op == toolcall.Edit && IsCode(call.Path) {
			step.Symbol = strings.Clone(result.Function())
		}
	}
	ended := call.End(outcome, output)
	step.Step, _ = ended.Reduce(files.Place{Cwd: call.Dir})
	step.Tool, step.File, step.Run = r.shared(step.Tool), r.shared(step.File), r.shared(step.Run)
	if result != nil {
		r.addResult(call, ended, step, result)
		r.learn(call, ended, step)
	}
	added := event{key: call.Key, step: step, unanswered: result == nil}
	if len(call.keywords) > 0 {
		added.note = &note{keywords: call.keywords}
	}
	call.part.events = append(call.part.events, added)
}

func (r *transcriptReader) addHookRun(p *part, e *transcript.Event) {
	key := [2]string{e.Hook.Name, e.Hook.Command}
	known, isKnown := r.hooks.Load(key)
	if !isKnown {
		if !toolcall.IsName(e.Hook.Name) {
			return
		}
		event, tool, _ := strings.Cut(e.Hook.Name, ":")
		known, _ = r.hooks.LoadOrStore(key, &Hook{Event: event, Tool: tool, Program: hookProgram(e.Hook.Command)})
	}
	run := &HookRun{known.(*Hook), e.Time, max(e.Hook.Took, 0), r.position(p, e.At.Line)}
	if e.Hook.Failed {
		run.Hook = new(*run.Hook)
		if run.Failed = true; r.personal {
			said := strings.TrimSpace(e.Ends(transcript.OutputEndBytes))
			run.Quote = strings.Clone(said[strings.LastIndex(said, "\n")+1:])
		}
	}
	p.events = append(p.events, event{key: e.Key, hook: run})
}

// hookProgram returns "" for a hook that the client records by its status message, such as "Checking types...".
func hookProgram(command string) string {
	first, _, _ := strings.Cut(command, " ")
	if first != strings.ToLower(first) && !strings.ContainsAny(first, `/\=.`) {
		return ""
	}
	return toolcall.Shape(command)
}

// keyword is one of the config's audit or provenance keywords.
type keyword struct {
	word, folded string
	isAudit      bool
}

func keywordsOf(config hub.Hooks) (all []keyword) {
	for i, word := range slices.Concat(config.AuditKeywords, config.ProvenanceKeywords) {
		all = append(all, keyword{word: word, folded: toolcall.Folded(word), isAudit: i < len(config.AuditKeywords)})
	}
	return all
}

func (r *transcriptReader) keywordsOfCall(e *transcript.Event) []keyword {
	switch {
	case len(r.keywords) == 0:
		return nil
	case e.Call.Op == toolcall.Edit:
		return keywordsIn(strings.ReplaceAll(e.Ends(maxSearchedBytes), e.Session.Dir, ""), r.keywords)
	}
	return keywordsIn(strings.TrimPrefix(e.Call.Path, e.Session.Dir)+"\n"+e.Call.Command, r.keywords)
}

func keywordsIn(text string, keywords []keyword) []keyword {
	if len(keywords) == 0 {
		return nil
	}
	text = toolcall.Folded(text)
	return pie.Filter(keywords, func(k keyword) bool { return strings.Contains(text, k.folded) })
}
