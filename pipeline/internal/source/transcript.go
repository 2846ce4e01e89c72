package source

import (
	"context"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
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
	file     *rawFile
	keywords []keyword
	personal bool // the events are for the user's own eyes, so they may quote an error
	open     []openCall
	place    func(*part) project.Project
	threads  map[threadKey]*thread
	meters   map[threadKey]*meter
	prices   *index.Prices
	window   Window // only its requests are priced
	// hookPrograms holds the program of each hook command. Some sessions run the same few hooks on every call.
	hookPrograms map[string]string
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
		file: f, keywords: l.keywords, personal: l.personal, hookPrograms: map[string]string{},
		place: func(p *part) project.Project { return l.placeOf(p, f.Machine) }, threads: map[threadKey]*thread{},
		meters: map[threadKey]*meter{}, prices: index.NewPrices(l.Hub.Config.Prices), window: l.window,
	}
	var loaded func(transcript.Load)
	if l.personal {
		loaded = r.addLoad
	}
	err := f.ReadWithLoads(ctx, &f.cursor, r.visit, loaded)
	for _, m := range r.meters {
		m.chargeLoaded()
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

func (r *transcriptReader) addPrompt(p *part, e *transcript.Event) {
	typed := e.Typed()
	if typed == "" {
		return
	}
	r.meterOf(p, e.Subagent).prompted = true
	if p.firstPrompt == noPrompt {
		p.firstPrompt = classify(typed)
	}
	added := event{
		key: e.Key, time: e.Time, source: p.position(e.At.Line),
		cleared: typed == "/clear", keywords: keywordsIn(typed, r.keywords),
	}
	if ids := workqueue.FindIDs(typed); len(ids) > 0 {
		added.namesItem, added.item = true, strings.Clone(ids[len(ids)-1])
	}
	if strings.HasPrefix(typed, "/") {
		added.skill = strings.Clone(e.Skill())
	}
	p.events = append(p.events, added)
}

// addCall adds a call with its result, which is nil if the file has none.
func (r *transcriptReader) addCall(call openCall, result *transcript.Event) {
	step := &Step{
		Op: call.Op, Times: 1, Input: call.Input, Time: call.Time, Source: call.part.position(call.Line),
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
	if result != nil {
		r.addResult(call, ended, step, result)
		r.learn(call, ended, step)
	}
	call.part.events = append(call.part.events, event{
		key: call.Key, time: step.Time, source: step.Source, step: step, unanswered: result == nil, keywords: call.keywords,
	})
}

func (r *transcriptReader) addHookRun(p *part, e *transcript.Event) {
	if !toolcall.IsName(e.Hook.Name) {
		return
	}
	program, known := r.hookPrograms[e.Hook.Command]
	if !known {
		program = hookProgram(e.Hook.Command)
		r.hookPrograms[e.Hook.Command] = program
	}
	run := &HookRun{
		Program: program, Failed: e.Hook.Failed,
		Time: e.Time, Took: max(e.Hook.Took, 0), Source: p.position(e.At.Line),
	}
	run.Event, run.Tool, _ = strings.Cut(e.Hook.Name, ":")
	p.events = append(p.events, event{key: e.Key, time: run.Time, source: run.Source, hook: run})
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
