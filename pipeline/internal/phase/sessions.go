package phase

import (
	"context"
	"iter"
	"time"

	"hubsync/pipeline/internal/source"
)

// Recent is the sessions that the rules look at: this week's, or with AllHistory all of them.
type Recent struct {
	Sessions []*source.Session // those with a record of their calls, oldest first
	Bare     int               // how many more are known only from old stop records
	Days     int               // 0 for all history
	from     int64
}

// Recent returns the sessions for the rules.
func (in *Input) Recent() Recent {
	var recent Recent
	var from time.Time
	if !in.AllHistory {
		recent.Days, from = int(Week/Day), in.Week(0).Start
	}
	recent.from = from.UnixMilli()
	for _, session := range in.Activity.Since(from) {
		if session.Detailed {
			recent.Sessions = append(recent.Sessions, session)
		} else {
			recent.Bare++
		}
	}
	return recent
}

// Steps returns those of a session's steps that are recent; it may have begun earlier.
func (r Recent) Steps(session *source.Session) []source.Step {
	for i, step := range session.Steps {
		if step.Time().UnixMilli() > r.from {
			return session.Steps[i:]
		}
	}
	return nil
}

// Lanes yields the recent steps of each session, once for its own calls and once
// for each subagent's. Subagents run side by side, so order counts only within a lane.
func (r Recent) Lanes() iter.Seq2[*source.Session, []source.Step] {
	return func(yield func(*source.Session, []source.Step) bool) {
		for _, session := range r.Sessions {
			for _, lane := range byAgent(r.Steps(session)) {
				if !yield(session, lane) {
					return
				}
			}
		}
	}
}

func byAgent(steps []source.Step) (lanes [][]source.Step) {
	places := map[string]int{}
	for len(steps) > 0 {
		agent, end := steps[0].Agent, 1
		for end < len(steps) && steps[end].Agent == agent {
			end++
		}
		if i, known := places[agent]; known {
			lanes[i] = append(lanes[i], steps[:end]...)
		} else {
			places[agent], lanes = len(lanes), append(lanes, steps[:end:end])
		}
		steps = steps[end:]
	}
	return lanes
}

// Missing says why there are no sessions to look at.
func (r Recent) Missing() string {
	if r.Bare > 0 {
		return "old stop records list no tool calls"
	}
	return "no session was recorded"
}

// Sessions is the Input of a rule that reads the recent sessions' calls.
func Sessions(_ context.Context, in *Input) Signal {
	recent := in.Recent()
	return Counted(len(recent.Sessions), "session", recent.Missing())
}
