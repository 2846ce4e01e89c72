package source

import (
	"math"
	"path"
	"slices"
)

// hookDelays are the seconds by which an old hook's line may follow the transcript's row, the likeliest first.
var hookDelays = [...]int64{0, 1, 2, -1}

// withoutClaimedCalls takes from each pooled day the calls that a transcript
// gives to a session. With no id to go by, they are known by machine, tool, target and time.
func withoutClaimedCalls(sessions []*Session) []*Session {
	type call struct {
		machine, tool, target string
		second                int64
	}
	// One of the two may not know the hub's root.
	callOf := func(s *Session, step Step, delay int64) call {
		return call{s.Machine, step.Tool, path.Base(step.File + step.Run), step.milli/1000 + delay}
	}
	unclaimed := map[call][]*Step{}
	for _, s := range sessions {
		for i := 0; s.Pooled && i < len(s.Steps); i++ {
			key := callOf(s, s.Steps[i], 0)
			unclaimed[key] = append(unclaimed[key], &s.Steps[i])
		}
	}
	for _, s := range sessions {
		for i := 0; !s.Pooled && len(unclaimed) > 0 && i < len(s.Steps); i++ {
			for _, delay := range hookDelays {
				if key := callOf(s, s.Steps[i], delay); len(unclaimed[key]) > 0 {
					unclaimed[key][0].Times, unclaimed[key] = 0, unclaimed[key][1:]
					break
				}
			}
		}
	}
	for i, s := range sessions {
		if s.Pooled {
			rest := builder{Session: *s}
			rest.Steps = slices.DeleteFunc(s.Steps, func(step Step) bool { return step.Times == 0 })
			rest.Calls, rest.Edited, rest.Skills = len(rest.Steps), nil, nil
			sessions[i] = rest.finish()
		}
	}
	return slices.DeleteFunc(sessions, func(s *Session) bool { return s.Pooled && s.Calls == 0 })
}

// pairOldCalls keeps one of the two lines that an old trace has for a call, and
// gives it an id that the same call has in any copy of the file.
func pairOldCalls(events []event) []event {
	if !slices.ContainsFunc(events, func(e event) bool { return e.kind.isOldCall() }) {
		return events
	}
	started, sameSecond := map[uint64]int{}, map[uint64]uint64{}
	calls := events[:0]
	for _, e := range events {
		switch {
		case e.kind == oldCallEnd && started[e.key] > 0:
			started[e.key]--
			continue
		case e.kind == oldCallStart:
			started[e.key]++
		}
		if e.kind.isOldCall() {
			const spread = 0x9e3779b97f4a7c15
			e.key ^= uint64(e.milli) * spread
			sameSecond[e.key]++
			e.key += sameSecond[e.key]
		}
		calls = append(calls, e)
	}
	return calls
}

// withoutCoveredOldCalls drops as many old calls as the calls with ids account for.
func withoutCoveredOldCalls(events []event) []event {
	var old []int64
	identified, first := 0, int64(math.MaxInt64)
	for _, e := range events {
		if e.kind.isOldCall() {
			old = append(old, e.milli)
		} else if e.kind.isCall() {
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
		if !e.kind.isOldCall() {
			return false
		}
		seen++
		return seen > head && seen <= len(old)-tail
	})
}
