package rule

import (
	"context"
	"iter"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/pipeline/internal/source"
)

// Recent is the sessions that the rules look at: this week's, or with AllHistory all of them.
type Recent struct {
	Sessions []*source.Session // those with a record of their calls, oldest first
	Bare     int               // how many more are known only from old stop records
	Days     int               // 0 for all history
	Project  string            // if they are those of one project
	from     time.Time
}

// Recent returns the sessions for the rules.
func (in *Input) Recent() Recent {
	var recent Recent
	if !in.AllHistory {
		recent.Days, recent.from = int(Week/Day), in.Week(0).Start
	}
	for _, session := range in.Activity.Since(recent.from) {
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
		if step.Time.After(r.from) {
			return session.Steps[i:]
		}
	}
	return nil
}

// ByAgent yields the recent steps of each session, once for its own calls and once for each subagent's. Subagents
// run side by side, so order counts only among one agent's calls. Each slice is reused for the next.
func (r Recent) ByAgent() iter.Seq2[*source.Session, []source.Step] {
	return func(yield func(*source.Session, []source.Step) bool) {
		var lanes [][]source.Step
		places := map[string]int{} // in lanes, by agent
		for _, session := range r.Sessions {
			clear(places)
			for _, step := range r.Steps(session) {
				i, known := places[step.Agent]
				if !known {
					i = len(places)
					places[step.Agent] = i
				}
				if i == len(lanes) {
					lanes = append(lanes, nil)
				}
				lanes[i] = append(lanes[i], step)
			}
			for i, lane := range lanes[:len(places)] {
				if !yield(session, lane) {
					return
				}
				lanes[i] = lane[:0]
			}
		}
	}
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

// EachProject makes a Check of a function that looks at the recent sessions of one project.
func EachProject(find func(context.Context, *Input, Recent) []Finding) Check {
	return func(ctx context.Context, in *Input) Verdict {
		recent := in.Recent()
		var found []Finding
		for project, sessions := range pie.GroupBy(recent.Sessions, func(s *source.Session) string { return s.Project }) {
			recent.Project, recent.Sessions = project, sessions
			found = append(found, find(ctx, in, recent)...)
		}
		return Found(Ranked(found)...)
	}
}

// SessionsIn returns the sessions with calls on record that began in a window: those of one project, or with "" all.
func (in *Input) SessionsIn(window Window, project string) []*source.Session {
	if in.Activity == nil {
		return nil
	}
	return pie.Filter(in.Activity.Sessions, func(s *source.Session) bool {
		return s.Detailed && window.Holds(s.Start) && (project == "" || s.Project == project)
	})
}

// BySession makes a Measure of a function that says whether a session could have had a finding's problem, and did.
func BySession(judge func(*Input, Finding, *source.Session) (chance, hit bool)) func(*Input, Finding, Window) Rate {
	return func(in *Input, finding Finding, window Window) (rate Rate) {
		for _, session := range in.SessionsIn(window, finding.Project) {
			rate.Add(judge(in, finding, session))
		}
		return rate
	}
}

// WorkingDays returns the Rate of a problem whose records name no session. Its chances are the days with any work
// on record.
func (in *Input) WorkingDays(hits int, window Window) Rate {
	days := map[int64]bool{}
	for _, c := range in.Corrections {
		if window.Holds(c.Time.Time) {
			days[c.Time.Truncate(Day).Unix()] = true
		}
	}
	for _, session := range in.SessionsIn(window, "") {
		days[session.Start.Truncate(Day).Unix()] = true
	}
	return Rate{Hits: hits, Chances: len(days), Of: "working day"}
}
