package source

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
)

// builder puts one session together.
type builder struct {
	Session
	work      map[string]int  // places in Work, by workqueue.CanonicalID
	inContext map[string]bool // the keys in the last of Contexts
}

// build returns the session as it was at now. Its End is zero if it had not begun by then.
//
// The calls come from the transcripts, else from the traces, else from the turn records. The work items and
// approvals come from the turn records if there are any, because only the hook knows them.
func (input *sessionInput) build(now time.Time) *Session {
	b := &builder{work: map[string]int{}, Session: Session{
		Project: input.project.Name, Place: input.project, Pooled: strings.HasPrefix(input.id, pooledPrefix),
		Spent: input.spent.within(input.project.Root),
	}}
	parts := input.traces
	main := input.mainTranscript()
	if main != nil && !main.Start.After(now) {
		parts, b.Session.Session, b.Transcribed = input.transcripts, main.Session, true
		// The title is a prompt's words, and the times may be those of copied or later events.
		b.Title, b.Start, b.End = "", time.Time{}, time.Time{}
		// What only a signal tells of is cited at the transcript's start, which `sessions show` can open.
		for i := range input.signals {
			input.signals[i].source = main.position(1)
		}
	}
	b.ID, b.Machine = input.id, input.machine
	b.PlanMode = slices.ContainsFunc(parts, func(p *part) bool { return p.PlanMode })
	events := eventsOf(parts, now)
	b.addEvents(events)
	if b.Transcribed && len(events) == 0 {
		b.extendTo(main.Start, main.position(1))
	}
	turns := b.addSignals(input.signals)
	if len(turns) == 0 {
		b.addWorkOf(events)
	}
	for _, turn := range turnsAfter(turns, b.Steps) {
		b.addCallsOf(turn)
	}
	input.transcripts, input.traces = nil, nil
	return b.finish()
}

func (b *builder) extendTo(at time.Time, source records.Position) {
	if b.Start.IsZero() || at.Before(b.Start) {
		b.Start, b.Source = at, source
	}
	b.End = Later(b.End, at)
}

func (b *builder) addEvents(events []event) {
	calls := 0
	for _, e := range events {
		if e.step != nil {
			calls++
		}
	}
	b.Steps = make([]Step, 0, calls)
	for _, e := range events {
		b.extendTo(e.at())
		b.Detailed, b.NamesWork = true, b.NamesWork || e.note == nil || !e.note.legacy
		if e.step != nil {
			b.addStep(*e.step)
			b.Calls++
			if toolcall.IsFailure(e.step.Failed) {
				b.Failures++
			}
		}
		if e.hook != nil {
			b.Hooks = append(b.Hooks, e.hook)
		}
		if e.note != nil {
			b.addNote(e.note)
		}
	}
}

func (b *builder) addNote(n *note) {
	b.Cleared = b.Cleared || n.cleared
	if n.skill != "" {
		b.Skills = append(b.Skills, n.skill)
	}
	for _, k := range n.keywords {
		if k.isAudit {
			b.Audit = append(b.Audit, k.word)
		} else {
			b.Provenance = append(b.Provenance, k.word)
		}
	}
}

// addStep makes the step's paths relative to the project, and keeps only the base name of any other.
func (b *builder) addStep(step Step) {
	for _, file := range []*string{&step.File, &step.Run} {
		if files.IsAbsolute(*file) {
			*file = relativeTo(b.Place.Root, *file)
		}
		shown := files.Publishable(*file)
		step.Outside = step.Outside || shown != *file
		*file = shown
	}
	switch {
	case step.Failed != "":
	case step.Skill != "":
		b.Skills = append(b.Skills, step.Skill)
	case step.Op == toolcall.Edit && step.File != "" && !step.Outside:
		b.Edited = append(b.Edited, step.File)
	}
	b.Steps = append(b.Steps, step)
}

// addSignals adds all that the signals tell besides calls. It returns the distinct turn records, in order.
func (b *builder) addSignals(signals []signal) (turns []signal) {
	slices.SortStableFunc(signals, func(a, b signal) int { return a.time.Compare(b.time) })
	seen := map[string]bool{}
	for _, s := range signals {
		b.extendTo(s.time, s.source)
		b.PlanMode = b.PlanMode || s.planMode
		if s.turn != nil && !seen[s.turn.ID] {
			seen[s.turn.ID] = s.turn.ID != ""
			turns = append(turns, s)
			b.addTurn(s)
		}
	}
	return turns
}

func (b *builder) addTurn(s signal) {
	turn := s.turn
	b.Detailed, b.NamesWork = true, true
	isInside := func(file string) bool { return files.Publishable(file) == file }
	b.Edited = append(b.Edited, pie.Filter(turn.Edited, isInside)...)
	b.Skills = append(b.Skills, turn.Skills...)
	b.Audit = append(b.Audit, turn.Audit...)
	b.Provenance = append(b.Provenance, turn.Provenance...)
	for _, approval := range turn.Approved {
		b.Approved = append(b.Approved, Approval{approval, s.time, s.source})
	}
	if turn.Cleared {
		b.Cleared, b.inContext = true, nil
	}
	for _, id := range slices.Sorted(maps.Keys(turn.BeforeCommit)) {
		if work := b.takeUp(id, s.source); !work.Committed {
			work.BeforeCommit += max(0, turn.BeforeCommit[id])
		}
	}
	for _, id := range turn.Committed {
		b.takeUp(id, s.source).Committed = true
	}
	if turn.WRK != "" {
		b.takeUp(turn.WRK, s.source)
	}
}

// turnsAfter returns the turns that came after all of the steps. Turn records come through git, so they are often
// ahead of the archive. A record can be written long after its turn, so the counts must agree with the times.
func turnsAfter(turns []signal, steps []Step) []signal {
	if len(steps) == 0 {
		return turns
	}
	calls, last := 0, steps[len(steps)-1].Time
	for i, s := range turns {
		calls += min(s.turn.ToolCalls, maxTurnCalls)
		if calls >= len(steps) && !s.time.Before(last) {
			return turns[i+1:]
		}
	}
	return nil
}

// maxTurnCalls keeps sums in range whatever a record claims.
const maxTurnCalls = 1 << 20

func (b *builder) addCallsOf(s signal) {
	calls, failures, claimed := 0, 0, s.turn.Failures
	for _, repeat := range s.turn.Steps {
		times := min(max(repeat.Times, 1), maxTurnCalls)
		again := min(max(repeat.Again, 0), times)
		step := Step{Step: repeat.Step, Op: toolcall.OpOf(repeat.Tool), Agent: repeat.Agent, Time: s.time, Source: s.source}
		if step.Run != "" {
			step.Op = toolcall.Shell // Each agent has its own name for the tool.
		}
		if again < times {
			step.Times = times - again
			b.addStep(step)
		}
		if again > 0 {
			step.Times, step.Again = again, true
			b.addStep(step)
		}
		calls += times
		if toolcall.IsFailure(repeat.Failed) {
			failures += times
		}
		// The first release, whose records name no project, counted refusals as failures.
		if toolcall.IsRefusal(repeat.Failed) && s.turn.Project == "" {
			claimed -= times
		}
	}
	// A long turn lists only some of its steps, but its counts are complete.
	b.Calls += max(calls, min(s.turn.ToolCalls, maxTurnCalls))
	b.Failures += max(failures, min(claimed, maxTurnCalls))
}

// addWorkOf counts each work item's calls before its first commit, for a session without turn records.
func (b *builder) addWorkOf(events []event) {
	var active *Work
	named := ""
	for _, e := range events {
		if e.note != nil && e.note.cleared {
			b.inContext, active, named = nil, nil, ""
		}
		if e.note != nil && e.note.namesItem && e.note.item != named {
			named, active = e.note.item, nil
			if _, source := e.at(); named != "" {
				active = b.takeUp(named, source)
			}
		}
		switch {
		case active == nil || active.Committed || e.step == nil:
		case e.step.Kind == records.KindCommit && !e.failed():
			active.Committed = true
		default:
			active.BeforeCommit++
		}
	}
}

// takeUp returns the session's share of a work item, which is now part of the current context.
func (b *builder) takeUp(id string, source records.Position) *Work {
	key := workqueue.CanonicalID(id)
	i, known := b.work[key]
	if !known {
		i = len(b.Work)
		b.work[key] = i
		b.Work = append(b.Work, Work{ID: id, Source: source})
	}
	if b.inContext == nil {
		b.inContext, b.Contexts = map[string]bool{}, append(b.Contexts, nil)
	}
	if !b.inContext[key] {
		b.inContext[key] = true
		b.Contexts[len(b.Contexts)-1] = append(b.Contexts[len(b.Contexts)-1], b.Work[i].ID)
	}
	return &b.Work[i]
}

func (b *builder) finish() *Session {
	for _, list := range []*[]string{&b.Edited, &b.Skills, &b.Audit, &b.Provenance} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return &b.Session
}
