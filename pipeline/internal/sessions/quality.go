package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

var qualityRules = []phase.Rule{{
	Name: "context-pollution", Phase: phase.Insights,
	Input:  having(namesWork, "old records take their ids from the git log"),
	Check:  scoring(namesWork, contextPollution),
	Advice: "Use /clear between unrelated work items.",
}, {
	Name: "plan-mode-skipped", Phase: phase.Insights,
	Input:  having(namesWork, "old records do not say which item an edit was for"),
	Check:  scoring(namesWork, planModeSkipped),
	Advice: "Plan first when a work item touches several files.",
}, {
	Name: "agent-loop", Phase: phase.Insights,
	Input:  having(anySession, "old records list no tool calls"),
	Check:  scoring(anySession, agentLoops),
	Advice: "When the same call keeps failing, stop and break the task down.",
}, {
	Name: "scope-too-large", Phase: phase.Insights,
	Input:  having(namesWork, "old records count a whole machine's calls"),
	Check:  scoring(namesWork, scopeTooLarge),
	Advice: "Commit early, and split a work item that is too large for that.",
}}

func namesWork(s *source.Session) bool { return s.NamesWork }

func anySession(*source.Session) bool { return true }

func recentWith(in *phase.Input, signal func(*source.Session) bool) phase.Recent {
	recent := in.Recent()
	recent.Sessions = slices.DeleteFunc(recent.Sessions, func(s *source.Session) bool { return !signal(s) })
	return recent
}

// having counts the sessions that have a rule's signal. old says why the records that only seem to have it do not count.
func having(signal func(*source.Session) bool, old string) func(context.Context, *phase.Input) phase.Signal {
	return func(_ context.Context, in *phase.Input) phase.Signal {
		recent, whyNone := in.Recent(), old
		if recent.Bare+len(recent.Sessions)+in.Activity.Totals == 0 {
			whyNone = recent.Missing()
		}
		return phase.Counted(len(recentWith(in, signal).Sessions), "session", whyNone)
	}
}

// flag is a finding, with the sessions that it counts against.
type flag struct {
	phase.Finding
	sessions []*source.Session
}

// scoring makes a Check of a function that flags sessions, and gives each of the last day's sessions its score.
func scoring(
	signal func(*source.Session) bool,
	find func(*phase.Input, phase.Recent) []flag,
) func(context.Context, *phase.Input) (phase.Verdict, error) {
	return func(_ context.Context, in *phase.Input) (verdict phase.Verdict, _ error) {
		recent := recentWith(in, signal)
		flagged := map[*source.Session]bool{}
		for _, f := range find(in, recent) {
			verdict.Findings = append(verdict.Findings, f.Finding)
			for _, s := range f.sessions {
				flagged[s] = true
			}
		}
		slices.SortStableFunc(verdict.Findings, func(a, b phase.Finding) int { return b.Count - a.Count })
		for _, s := range recent.Sessions {
			if in.Days(1).Holds(s.End) && !s.Pooled {
				verdict.Sessions = append(verdict.Sessions, phase.SessionScore{
					Session: s.ID, Machine: s.Machine, Calls: s.Calls, Checked: 1, Flags: []string{}, Flagged: flagged[s],
				})
			}
		}
		return verdict, nil
	}
}

func flagSession(s *source.Session, count int, summary string, at records.Position, fact string) flag {
	evidence := []phase.Evidence{{Position: at, Machine: s.Machine, Text: fact}}
	return flag{
		phase.Finding{Project: s.Project, Subject: s.ID, Count: count, Summary: summary, Evidence: evidence},
		[]*source.Session{s},
	}
}

func contextPollution(in *phase.Input, recent phase.Recent) (flags []flag) {
	var related relations
	for _, s := range recent.Sessions {
		var worst []string
		for _, ids := range s.Contexts {
			if len(ids) < in.Config.PollutionTasks {
				continue
			}
			if related == nil {
				related = relationsOf(in.Items)
			}
			if tasks := related.separate(ids); len(tasks) > len(worst) {
				worst = tasks
			}
		}
		if len(worst) >= max(in.Config.PollutionTasks, 2) {
			summary := fmt.Sprintf("context pollution risk — multiple tasks without reset (%d unrelated items, no /clear)",
				len(worst))
			flags = append(flags, flagSession(s, len(worst), summary, s.Source, text.List(worst, 5)))
		}
	}
	return flags
}

func planModeSkipped(in *phase.Input, recent phase.Recent) (flags []flag) {
	// Planning, clearing the context and then building is one piece of work in two sessions.
	type task struct{ machine, work string }
	planned := map[task]*source.Session{}
	for _, s := range slices.Backward(in.Activity.Sessions) {
		for _, work := range s.Work {
			if s.PlanMode {
				planned[task{s.Machine, wrkid.Canonical(work.ID)}] = s
			}
		}
	}
	for _, s := range recent.Sessions {
		followsPlan := s.Cleared && slices.ContainsFunc(s.Work, func(work source.Work) bool {
			plan := planned[task{s.Machine, wrkid.Canonical(work.ID)}]
			return plan != nil && !plan.Start.After(s.Start)
		})
		if s.PlanMode || followsPlan || len(s.Work) == 0 {
			continue
		}
		var files []string
		for _, file := range s.Edited {
			if !strings.Contains(file, hub.QueueDir+"/") {
				files = append(files, file)
			}
		}
		if len(files) >= max(in.Config.PlanModeFiles, 1) {
			summary := fmt.Sprintf("plan mode not used before implementation (%s edited for %s)", text.Count(len(files), "file"),
				s.Work[0].ID)
			flags = append(flags, flagSession(s, len(files), summary, s.Source, text.List(files, 3)))
		}
	}
	return flags
}

func agentLoops(in *phase.Input, recent phase.Recent) (flags []flag) {
	for s, lane := range recent.Lanes() {
		first, times := longestRun(lane)
		if times < max(in.Config.LoopRepeats, 2) {
			continue
		}
		call := first.Tool + " " + cmp.Or(first.File, first.Run)
		summary := fmt.Sprintf("possible agent loop — consider ultrathink or task decomposition (%s, %d times in a row)",
			call, times)
		found := flagSession(s, times, summary, first.Source(), call)
		if last := len(flags) - 1; last < 0 || flags[last].Subject != s.ID {
			flags = append(flags, found)
		} else if times > flags[last].Count {
			flags[last] = found
		}
	}
	return flags
}

// longestRun finds the most calls in a row of one tool on one file. A shell call
// has no file and its arguments are not known, so it repeats only while it fails.
func longestRun(lane []source.Step) (first source.Step, most int) {
	var start source.Step
	times := 0
	for _, step := range lane {
		if step.File == "" && (step.Run == "" || step.Failed == "") {
			times = 0
			continue
		}
		if times == 0 || step.File != start.File || step.Tool != start.Tool || step.Run != start.Run {
			start, times = step, 0
		}
		if times += int(step.Times); times > most {
			first, most = start, times
		}
	}
	return first, most
}

// scopeTooLarge adds up an item's calls over the sessions up to its first commit.
func scopeTooLarge(in *phase.Input, recent phase.Recent) (flags []flag) {
	type scope struct {
		flag
		committed, recent bool
	}
	isRecent := map[*source.Session]bool{}
	for _, s := range recent.Sessions {
		isRecent[s] = true
	}
	var scopes []*scope
	byKey := map[string]*scope{}
	for _, s := range in.Activity.Sessions {
		for _, work := range s.Work {
			key := wrkid.Canonical(work.ID)
			if byKey[key] == nil {
				byKey[key] = &scope{flag: flag{Finding: phase.Finding{Project: s.Project, Subject: work.ID}}}
				scopes = append(scopes, byKey[key])
			}
			item := byKey[key]
			if item.committed {
				continue
			}
			item.committed = work.Committed
			if work.BeforeCommit == 0 {
				continue
			}
			item.Count, item.recent, item.sessions = item.Count+work.BeforeCommit, item.recent ||
				isRecent[s], append(
				item.sessions,
				s,
			)
			if len(item.Evidence) < phase.MaxEvidence {
				item.Evidence = append(item.Evidence,
					phase.Evidence{Position: work.Source, Machine: s.Machine, Text: text.Count(work.BeforeCommit, "call")})
			}
		}
	}
	for _, item := range scopes {
		if item.recent && item.Count > in.Config.ScopeCalls {
			until := "and no commit yet"
			if item.committed {
				until = "before its first commit"
			}
			item.Summary = fmt.Sprintf("WRK scope too large — split or add stopping conditions (%s %s)",
				text.Count(item.Count, "tool call"), until)
			flags = append(flags, item.flag)
		}
	}
	return flags
}
