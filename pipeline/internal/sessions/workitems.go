package sessions

import (
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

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
			item.Count += work.BeforeCommit
			item.recent = item.recent || isRecent[s]
			item.sessions = append(item.sessions, s)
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
