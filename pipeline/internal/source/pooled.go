package source

import (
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
