package source

import (
	"cmp"
	"maps"
	"slices"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/toolcall"
	"hubsync/internal/wrkid"
)

// builder gathers one session.
type builder struct {
	Session
	work      map[string]int  // places in Work, by wrkid.Canonical
	inContext map[string]bool // the keys in the last of Contexts
}

func (b *builder) sawAt(m moment) {
	if at := m.Time(); b.Start.IsZero() || at.Before(b.Start) {
		b.Start, b.Source = at, m.Source()
	}
	b.End = Later(b.End, m.Time())
}

// addSignals returns the distinct turn records, in order.
func (b *builder) addSignals(signals []*signal) (turns []*signal) {
	slices.SortStableFunc(signals, func(a, b *signal) int { return cmp.Compare(a.milli, b.milli) })
	seen := map[string]bool{}
	for _, s := range signals {
		b.sawAt(s.moment)
		b.PlanMode = b.PlanMode || s.planMode
		if s.turn == nil || seen[s.id] {
			continue
		}
		seen[s.id] = s.id != ""
		turns = append(turns, s)
		b.Detailed, b.NamesWork = true, true
		b.Calls += s.calls
		b.Failures += s.failures
		if s.rest != nil {
			b.addTurn(s.rest, s.moment)
		}
	}
	return turns
}

func (b *builder) addTurn(turn *records.Turn, ended moment) {
	source := ended.Source()
	for _, file := range turn.Edited {
		if hubpath.Publishable(file) == file {
			b.Edited = append(b.Edited, file)
		}
	}
	b.Skills = append(b.Skills, turn.Skills...)
	b.Audit = append(b.Audit, turn.Audit...)
	b.Provenance = append(b.Provenance, turn.Provenance...)
	for _, approval := range turn.Approved {
		b.Approved = append(b.Approved, Approval{approval, ended.Time(), source})
	}
	if turn.Cleared {
		b.Cleared, b.inContext = true, nil
	}
	for _, id := range slices.Sorted(maps.Keys(turn.BeforeCommit)) {
		if work := b.takeUp(id, source); !work.Committed {
			work.BeforeCommit += max(0, turn.BeforeCommit[id])
		}
	}
	for _, id := range turn.Committed {
		b.takeUp(id, source).Committed = true
	}
	if turn.WRK != "" {
		b.takeUp(turn.WRK, source)
	}
}

// takeUp returns the session's share of a work item, which is now part of the current context.
func (b *builder) takeUp(id string, source records.Position) *Work {
	key := wrkid.Canonical(id)
	i, known := b.work[key]
	if !known {
		if b.work == nil {
			b.work = map[string]int{}
		}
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

// addEvents takes in what traces and transcripts tell. Where turn records count the same work, the larger count stands.
func (b *builder) addEvents(events []event, hasTurns bool) {
	b.Detailed = true
	b.sawAt(events[0].moment)
	b.sawAt(events[len(events)-1].moment)
	b.Steps = make([]Step, 0, len(events))
	for _, e := range events {
		b.PlanMode, b.Cleared = b.PlanMode || e.planMode, b.Cleared || e.cleared
		b.NamesWork = b.NamesWork || !e.kind.isOldCall()
		switch {
		case e.kind.isCall():
			b.Steps = append(b.Steps, Step{Action: &e.Action, Times: 1, Input: e.input, symbol: e.symbol, moment: e.moment})
		case e.kind == aside:
			b.Asides = append(b.Asides, Aside{e.tag, e.Detail, e.Failed != "", e.Took(), e.Time(), e.Source()})
		case e.kind == auditTag:
			b.Audit = append(b.Audit, e.tag)
		case e.kind == provenanceTag:
			b.Provenance = append(b.Provenance, e.tag)
		case e.Skill != "":
			b.Skills = append(b.Skills, e.Skill)
		}
	}
	// The hook knew which item was active. Prompts are a guess, for sessions that it did not see.
	hooked := hasTurns || slices.ContainsFunc(events, func(e event) bool { return e.kind == tracedCall })
	traced := workOf(events, hooked)
	if !hasTurns {
		b.Work, b.Contexts = traced.Work, traced.Contexts
		return
	}
	for _, work := range traced.Work {
		i, known := b.work[wrkid.Canonical(work.ID)]
		if !known {
			*b.takeUp(work.ID, work.Source) = work
		} else if told := &b.Work[i]; !told.Committed && work.BeforeCommit >= told.BeforeCommit {
			told.BeforeCommit, told.Committed = work.BeforeCommit, work.Committed
		}
	}
}

// workOf counts each work item's calls before its first commit.
func workOf(events []event, hooked bool) *builder {
	b := &builder{}
	var active *Work
	named := ""
	for _, e := range events {
		if e.cleared {
			b.inContext, active, named = nil, nil, ""
		}
		namesItem := e.kind == tracedCall || !hooked && e.wrk != ""
		if namesItem && e.wrk != named {
			named, active = e.wrk, nil
			if named != "" {
				active = b.takeUp(named, e.Source())
			}
		}
		switch {
		case active == nil || active.Committed || !e.kind.isCall():
		case e.Kind == records.KindCommit && e.Failed == "":
			active.Committed = true
		default:
			active.BeforeCommit++
		}
	}
	return b
}

// addUntracedTurns adds the steps that only turn records tell of. Those come
// through git, so they are often ahead of the archive.
func (b *builder) addUntracedTurns(turns []*signal) {
	earlier := 0
	for _, turn := range turns {
		if len(b.Steps) > 0 && turn.Time().Unix() < b.Steps[0].Time().Unix() {
			earlier += turn.calls
		}
	}
	head, tail := uncovered(b.Calls, earlier, len(b.Steps))
	before, after := stepsOf(turns, 0, head), stepsOf(turns, b.Calls-tail, b.Calls)
	b.Calls = max(b.Calls, len(b.Steps))
	if len(before)+len(b.Steps) == 0 {
		b.Steps = after
	} else if head+tail > 0 {
		b.Steps = slices.Concat(before, b.Steps, after)
	}
}

// stepsOf returns the steps that the turns list for the session's calls from start up to end.
func stepsOf(turns []*signal, start, end int) (steps []Step) {
	first := 0
	for _, turn := range turns {
		at := first
		first += turn.calls
		for _, step := range turn.steps {
			if times := min(at+int(step.Times), end) - max(at, start); times > 0 {
				steps = append(steps, Step{Action: step.Action, Times: int32(times), moment: turn.moment})
			}
			at += int(step.Times)
		}
	}
	return steps
}

func (b *builder) finish() *Session {
	failures := 0
	for _, step := range b.Steps {
		switch {
		case toolcall.IsFailure(step.Failed):
			failures += int(step.Times)
		case step.Failed != "":
		case step.Skill != "":
			b.Skills = append(b.Skills, step.Skill)
		case step.Op == toolcall.Edit && step.File != "" && !step.Outside:
			b.Edited = append(b.Edited, step.File)
		}
	}
	b.Failures = max(b.Failures, failures)
	for _, list := range []*[]string{&b.Edited, &b.Skills, &b.Audit, &b.Provenance} {
		slices.Sort(*list)
		*list = slices.Clone(slices.Compact(*list))
	}
	session := b.Session
	return &session
}
