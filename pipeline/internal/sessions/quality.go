package sessions

import (
	"cmp"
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

// flag is a finding, with the sessions that it counts against.
type flag struct {
	phase.Finding
	sessions []*source.Session
}

type qualityRule struct {
	name    string
	applies func(*source.Session) bool // whether a session has the rule's signal
	old     string                     // why the old records that seem to have it do not count
	check   func(*phase.Input, phase.Recent) []flag
}

func qualityRules() []qualityRule {
	namesWork := func(s *source.Session) bool { return s.NamesWork }
	return []qualityRule{
		{"context-pollution", namesWork, "old records take their ids from the git log", contextPollution},
		{"plan-mode-skipped", namesWork, "old records do not say which item an edit was for", planModeSkipped},
		{"agent-loop", func(*source.Session) bool { return true }, "old records list no tool calls", agentLoops},
		{"scope-too-large", namesWork, "old records count a whole machine's calls", scopeTooLarge},
	}
}

func judge(in *phase.Input, recent phase.Recent, out *phase.Result) {
	scores := map[*source.Session]*phase.SessionScore{}
	for _, s := range recent.Sessions {
		if in.Days(1).Holds(s.End) && !s.Pooled {
			scores[s] = &phase.SessionScore{Session: s.ID, Machine: s.Machine, Calls: s.Calls, Flags: []string{}}
		}
	}
	for _, rule := range qualityRules() {
		judged := recent
		judged.Sessions = slices.DeleteFunc(slices.Clone(recent.Sessions),
			func(s *source.Session) bool { return !rule.applies(s) })
		switch {
		case len(judged.Sessions) > 0:
			out.Checked(rule.name, "%s", text.Count(len(judged.Sessions), "session"))
		case recent.Bare+len(recent.Sessions)+in.Activity.Totals > 0:
			out.Unavailable(rule.name, rule.old)
		default:
			out.Unavailable(rule.name, recent.Missing())
		}
		flags := rule.check(in, judged)
		slices.SortStableFunc(flags, func(a, b flag) int { return cmp.Compare(b.Count, a.Count) })
		for _, f := range flags {
			f.Rule = rule.name
			out.AddFindings(f.Finding)
			for _, s := range f.sessions {
				if score := scores[s]; score != nil && !slices.Contains(score.Flags, rule.name) {
					score.Flags = append(score.Flags, rule.name)
				}
			}
		}
		for s, score := range scores {
			if rule.applies(s) {
				score.Checked++
			}
		}
	}
	for _, s := range recent.Sessions {
		if score := scores[s]; score != nil {
			out.Sessions = append(out.Sessions, *score)
		}
	}
}

func flagSession(s *source.Session, count int, summary string, at records.Position, evidence string) flag {
	if s.Machine != "" {
		evidence = "on " + s.Machine + ": " + evidence
	}
	return flag{
		phase.Finding{
			Subject:  s.ID,
			Count:    count,
			Summary:  summary,
			Evidence: []phase.Evidence{{Position: at, Text: evidence}},
		},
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
				files = append(files, source.Shown(file))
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
		call := first.Tool + " " + source.Shown(cmp.Or(first.File, first.Run))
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
				byKey[key] = &scope{flag: flag{Finding: phase.Finding{Subject: work.ID}}}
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
			if len(item.Evidence) < 3 {
				item.Evidence = append(item.Evidence,
					phase.Evidence{Position: work.Source, Text: text.Count(work.BeforeCommit, "call") + " in session " + s.ID})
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
