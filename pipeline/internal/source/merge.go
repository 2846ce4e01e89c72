package source

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// accounts are all the records of one session. They overlap: the same call can
// be in a turn record, a trace, a transcript and an earlier version of each.
type accounts struct {
	id      string
	signals []*signal
	streams []fileStream
}

type fileStream struct {
	*stream
	file *rawFile
}

// merger makes sessions of accounts, one after another. There is one for each core.
type merger struct {
	unpacker
	now int64

	// Room that is used again for each session.
	events, unpacked []event
	byID             map[uint64]int
}

// merge returns nil for a session that began after the clock.
func (m *merger) merge(a *accounts) *Session {
	b := &builder{Session: Session{ID: a.id, Pooled: strings.HasPrefix(a.id, pooledPrefix)}}
	turns := b.addSignals(a.signals)
	events := m.distinctEvents(a.streams)
	if len(events) > 0 {
		b.Machine = cmp.Or(b.Machine, a.streams[0].file.machine)
		b.addEvents(events, len(turns) > 0)
	}
	if b.Start.IsZero() {
		return nil
	}
	b.addUntracedTurns(turns)
	return b.finish()
}

// distinctEvents returns each call and prompt once, in order. The result is good until the next call.
func (m *merger) distinctEvents(streams []fileStream) []event {
	if m.byID == nil || len(m.byID) > 1<<12 {
		m.byID = map[uint64]int{} // clearing costs as much as the largest session so far
	}
	clear(m.byID)
	m.events = m.events[:0]
	for _, s := range streams {
		m.unpacked = m.unpack(m.unpacked[:0], s.stream, &s.file.name)
		for _, e := range pairOldCalls(m.unpacked) {
			if e.milli > m.now {
				continue
			}
			if i, seen := m.byID[e.id]; seen {
				m.events[i] = combine(m.events[i], e)
			} else {
				m.byID[e.id] = len(m.events)
				m.events = append(m.events, e)
			}
		}
	}
	m.events = withoutCoveredOldCalls(m.events)
	if byTime := func(a, b event) int { return cmp.Compare(a.milli, b.milli) }; !slices.IsSortedFunc(m.events, byTime) {
		slices.SortStableFunc(m.events, byTime)
	}
	return m.events
}

// combine makes one event of two accounts of a call. The hook knew the hub's
// root and the active work item; the transcript has the exact time.
func combine(kept, other event) event {
	if other.kind == tracedCall {
		kept, other = other, kept
	}
	if other.kind == transcriptCall {
		kept.milli = other.milli
	}
	if kept.Failed == "" && other.Failed != "" || kept.Symbol == "" && other.Symbol != "" {
		both := *kept.fact
		both.Failed, both.Symbol = cmp.Or(kept.Failed, other.Failed), cmp.Or(kept.Symbol, other.Symbol)
		kept.fact = &both
	}
	return kept
}

// pairOldCalls keeps one of the two lines that an old trace has for a call, and
// gives it an id that the same call has in any copy of the file.
func pairOldCalls(events []event) []event {
	if !slices.ContainsFunc(events, isOldCall) {
		return events
	}
	started, sameSecond := map[uint64]int{}, map[uint64]uint64{}
	calls := events[:0]
	for _, e := range events {
		switch {
		case e.kind == oldCallEnd && started[e.id] > 0:
			started[e.id]--
			continue
		case e.kind == oldCallStart:
			started[e.id]++
		}
		if isOldCall(e) {
			const spread = 0x9e3779b97f4a7c15
			e.id ^= uint64(e.milli) * spread
			sameSecond[e.id]++
			e.id += sameSecond[e.id]
		}
		calls = append(calls, e)
	}
	return calls
}

func isOldCall(e event) bool { return e.kind == oldCallStart || e.kind == oldCallEnd }

func isCall(e event) bool { return e.kind < prompt }

// withoutCoveredOldCalls drops as many old calls as the calls with ids account for.
func withoutCoveredOldCalls(events []event) []event {
	var old []int64
	identified, first := 0, int64(math.MaxInt64)
	for _, e := range events {
		if isOldCall(e) {
			old = append(old, e.milli)
		} else if isCall(e) {
			identified, first = identified+1, min(first, e.milli)
		}
	}
	if len(old) == 0 || identified == 0 {
		return events
	}
	earlier := 0
	for _, milli := range old {
		if milli+1000 <= first {
			earlier++
		}
	}
	head, tail := uncovered(len(old), earlier, identified)
	seen := 0
	return slices.DeleteFunc(events, func(e event) bool {
		if !isOldCall(e) {
			return false
		}
		seen++
		return seen > head && seen <= len(old)-tail
	})
}

// uncovered says how many of the calls in an account without ids are missing
// from a better one, at its start and at its end. The better one may have begun
// later, or be an older copy. Together they never count more than the longer.
func uncovered(calls, earlier, known int) (head, tail int) {
	missing := max(0, calls-known)
	head = min(earlier, missing)
	return head, missing - head
}
