package source

import (
	"cmp"
	"slices"
	"strings"

	"hubsync/internal/project"
)

// accounts are all the records of one session. They overlap: the same call can
// be in a turn record, a trace, a transcript and an earlier version of each.
type accounts struct {
	id      string
	signals []*signal
	streams []*stream // those of transcripts first

	machine string
	project project.Project
	// copies are the keys of the events that a fork took over from another session.
	copies map[uint64]bool
}

// transcript returns the stream of the session's main transcript, else of a subagent's, or else nil.
func (a *accounts) transcript() *stream {
	if len(a.streams) == 0 || a.streams[0].Agent == "" {
		return nil
	}
	return a.streams[max(0, slices.IndexFunc(a.streams, func(s *stream) bool { return s.Agent != "" && s.Ref == a.id }))]
}

func (a *accounts) size() int {
	if len(a.streams) == 0 {
		return 0
	}
	return len(a.streams[0].Packed)
}

// markCopies gives each event to one session. A fork has the times of its original,
// so where neither names the other, the original is taken to be the one that ended first.
func markCopies(sessions []*accounts) {
	sessions = slices.DeleteFunc(slices.Clone(sessions), func(a *accounts) bool { return a.transcript() == nil })
	rank := func(s *stream) []int64 {
		if s.Forked {
			return []int64{1, s.Start, s.End}
		}
		return []int64{0, s.Start, s.End}
	}
	slices.SortFunc(sessions, func(a, b *accounts) int {
		return cmp.Or(slices.Compare(rank(a.transcript()), rank(b.transcript())), strings.Compare(a.id, b.id))
	})
	// Keys are owned by a session's number, so that the collector has no pointers to follow.
	owners := map[uint64]int32{}
	for number, a := range sessions {
		claim := func(e packed) {
			switch owner, owned := owners[e.key]; {
			case !owned:
				owners[e.key] = int32(number)
			case owner == int32(number):
			case a.copies == nil:
				a.copies = map[uint64]bool{e.key: true}
			default:
				a.copies[e.key] = true
			}
		}
		for _, s := range a.streams {
			if s.Agent != "" {
				s.each(claim)
			}
		}
	}
}

// merger makes sessions of accounts, one after another. There is one for each core.
type merger struct {
	unpacker
	now      int64
	combined map[[2]*fact]*fact

	// Room that is used again for each session.
	events, unpacked []event
	byKey            map[uint64]int
}

// merge returns nil for a session that began after the clock.
func (m *merger) merge(a *accounts) *Session {
	b := &builder{Session: Session{
		ID: a.id, Agent: "claude", Machine: a.machine, Project: a.project.Name, Root: a.project.Root,
		Pooled: strings.HasPrefix(a.id, pooledPrefix),
	}}
	main := a.transcript()
	// What only the hook tells of is cited at the transcript's start.
	var opening moment
	if main != nil {
		opening = moment{milli: main.Start, file: new(main.Ref), line: 1}
		b.Agent = main.Agent
		b.PlanMode = slices.ContainsFunc(a.streams, func(s *stream) bool { return s.PlanMode })
		for _, s := range a.signals {
			s.file, s.line = opening.file, opening.line
		}
	}
	turns := b.addSignals(a.signals)
	events := m.distinctEvents(a, opening)
	if len(events) > 0 {
		b.addEvents(events, len(turns) > 0)
	} else if main != nil && main.Start <= m.now {
		b.sawAt(opening)
	}
	if b.Start.IsZero() {
		return nil
	}
	b.addUntracedTurns(turns)
	return b.finish()
}

// distinctEvents returns each call and prompt once, in order. The result is good until the next call.
func (m *merger) distinctEvents(a *accounts, opening moment) []event {
	if m.byKey == nil || len(m.byKey) > 1<<12 {
		m.byKey = map[uint64]int{} // clearing costs as much as the largest session so far
	}
	clear(m.byKey)
	m.events = m.events[:0]
	transcribed := 0
	for _, s := range a.streams {
		m.unpacked = m.unpack(m.unpacked[:0], s, a.project.Root)
		for _, e := range pairOldCalls(m.unpacked) {
			if s.Agent == "" && opening.file != nil {
				e.file, e.line = opening.file, opening.line
			}
			if e.milli <= m.now && !a.copies[e.key] {
				m.add(e)
			}
		}
		if s.Agent != "" {
			transcribed = len(m.events)
		}
	}
	m.events = withoutCoveredOldCalls(m.withTracesJoined(m.events[:transcribed], m.events[transcribed:]))
	if !slices.IsSortedFunc(m.events, byTime) {
		slices.SortStableFunc(m.events, byTime)
	}
	return m.events
}

// byTime goes by the line where a file's events have one time, since their results come in any order.
func byTime(a, b event) int {
	if a.milli == b.milli && a.file == b.file {
		return cmp.Compare(a.line, b.line)
	}
	return cmp.Compare(a.milli, b.milli)
}

// add keeps the first account of an event, unless a later one knows how the call ended.
func (m *merger) add(e event) {
	i, seen := m.byKey[e.key]
	switch {
	case !seen:
		m.byKey[e.key] = len(m.events)
		m.events = append(m.events, e)
	case m.events[i].kind == unansweredCall, m.events[i].Failed == "" && e.Failed != "":
		m.events[i] = e
	}
}

// withTracesJoined makes one event of a call that the transcript and the trace both tell of.
func (m *merger) withTracesJoined(transcribed, traced []event) []event {
	if len(transcribed) == 0 || len(traced) == 0 {
		return append(transcribed, traced...)
	}
	// Calls that share an id are paired in order: first has the place of the first that is unpaired, and next that of
	// the one after it. Both count from 1, so that 0 is none.
	first, next := make(map[uint32]int, len(transcribed)), make([]int, len(transcribed))
	for i, e := range slices.Backward(transcribed) {
		if e.kind.isCall() {
			next[i], first[e.id] = first[e.id], i+1
		}
	}
	for _, e := range traced {
		i := first[e.id] - 1
		if e.kind != tracedCall || i < 0 {
			transcribed = append(transcribed, e)
			continue
		}
		first[e.id] = next[i]
		transcribed[i].fact = m.combine(transcribed[i].fact, e.fact)
		transcribed[i].symbol = cmp.Or(transcribed[i].symbol, e.symbol)
	}
	return transcribed
}

// combine takes from the hook what only it knew: the active work item, and the project's root for certain.
func (m *merger) combine(transcribed, traced *fact) *fact {
	pair := [2]*fact{transcribed, traced}
	if both := m.combined[pair]; both != nil {
		return both
	}
	both := *transcribed
	both.kind, both.wrk, both.planMode, both.Asked = tracedCall, traced.wrk, traced.planMode, traced.Asked
	if transcribed.kind == unansweredCall {
		both.Failed = traced.Failed
	}
	// Earlier hooks named a worktree's files from the main checkout.
	if strings.Contains(traced.File, "/") && !strings.HasPrefix(traced.File, ".claude/worktrees/") {
		both.File, both.Outside = traced.File, false
	}
	if m.combined == nil {
		m.combined = map[[2]*fact]*fact{}
	}
	m.combined[pair] = &both
	return &both
}

// uncovered says how many of the calls in an account without ids are missing
// from a better one, at its start and at its end. The better one may have begun
// later, or be an older copy. Together they never count more than the longer.
func uncovered(calls, earlier, known int) (head, tail int) {
	missing := max(0, calls-known)
	head = min(earlier, missing)
	return head, missing - head
}
