package habits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

func contextPollution(in *rule.Input, recent rule.Recent) (flags []flag) {
	items := pie.GroupBy(in.Items, func(item workqueue.Item) string { return workqueue.CanonicalID(item.ID) })
	for _, s := range recent.Sessions {
		var worst []string
		for _, ids := range s.Contexts {
			if len(ids) >= in.Config.PollutionTasks {
				if tasks := separateTasks(ids, items); len(tasks) > len(worst) {
					worst = tasks
				}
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

// separateTasks returns one id for each task among ids. Items are one task if the frontmatter of one
// names another, or they name the same third, such as a parent.
func separateTasks(ids []string, items map[string][]workqueue.Item) []string {
	joined := map[string]string{}
	task := func(id string) string {
		id = workqueue.CanonicalID(id)
		for joined[id] != "" {
			id = joined[id]
		}
		return id
	}
	for _, id := range ids {
		for _, item := range items[workqueue.CanonicalID(id)] {
			links := pie.Map([]string{"parent", "children", "related", "blocked_by", "blocks", "depends_on"}, item.Field)
			for _, other := range workqueue.FindIDs(strings.Join(links, " ")) {
				if a, b := task(id), task(other); a != b {
					joined[b] = a
				}
			}
		}
	}
	return rule.Distinct(ids, task)
}

func planModeSkipped(in *rule.Input, recent rule.Recent) (flags []flag) {
	// Planning, clearing the context and then building is one piece of work in two sessions.
	type task struct{ machine, work string }
	planned := map[task]*source.Session{}
	for _, s := range slices.Backward(in.Activity.Sessions) {
		for _, work := range s.Work {
			if s.PlanMode {
				planned[task{s.Machine, workqueue.CanonicalID(work.ID)}] = s
			}
		}
	}
	for _, s := range recent.Sessions {
		followsPlan := s.Cleared && slices.ContainsFunc(s.Work, func(work source.Work) bool {
			plan := planned[task{s.Machine, workqueue.CanonicalID(work.ID)}]
			return plan != nil && !plan.Start.After(s.Start)
		})
		files := pie.Filter(s.Edited, func(file string) bool { return !strings.Contains(file, hub.QueueDir+"/") })
		if !s.PlanMode && !followsPlan && len(s.Work) > 0 && len(files) >= max(in.Config.PlanModeFiles, 1) {
			summary := fmt.Sprintf("plan mode not used before implementation (%s edited for %s)",
				text.Count(len(files), "file"), s.Work[0].ID)
			flags = append(flags, flagSession(s, len(files), summary, s.Source, text.List(files, 3)))
		}
	}
	return flags
}

// scopeTooLarge adds up an item's calls over the sessions up to its first commit.
func scopeTooLarge(in *rule.Input, recent rule.Recent) (flags []flag) {
	var items []*flag
	byID, committed, isRecent := map[string]*flag{}, map[*flag]bool{}, map[*source.Session]bool{}
	for _, s := range recent.Sessions {
		isRecent[s] = true
	}
	for _, s := range in.Activity.Sessions {
		for _, work := range s.Work {
			id := workqueue.CanonicalID(work.ID)
			if byID[id] == nil {
				byID[id] = &flag{Finding: rule.Finding{Project: s.Project, Subject: work.ID}}
				items = append(items, byID[id])
			}
			item := byID[id]
			if !committed[item] && work.BeforeCommit > 0 {
				fact := rule.Evidence{Position: work.Source, Machine: s.Machine, Text: text.Count(work.BeforeCommit, "call")}
				item.Count += work.BeforeCommit
				item.Evidence = pie.Top(append(item.Evidence, fact), rule.MaxEvidence)
				item.sessions = append(item.sessions, s)
			}
			committed[item] = committed[item] || work.Committed
		}
	}
	for _, item := range items {
		isCurrent := slices.ContainsFunc(item.sessions, func(s *source.Session) bool { return isRecent[s] })
		if isCurrent && item.Count > in.Config.ScopeCalls {
			until := "and no commit yet"
			if committed[item] {
				until = "before its first commit"
			}
			item.Summary = fmt.Sprintf("WRK scope too large — split or add stopping conditions (%s %s)",
				text.Count(item.Count, "tool call"), until)
			flags = append(flags, *item)
		}
	}
	return flags
}
