package habits

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

var auditRules = []rule.Rule{{
	Name: "skill-gap", Phase: rule.Audit, Input: rule.Sessions, Check: topGaps,
	Advice:  "Write a skill that describes these steps.",
	Measure: rule.BySession(doneByHand), Decides: true,
}}

const (
	maxGaps = 3
	// minVariety is more kinds of step than reading, editing and running have.
	minVariety = 4
	// Among hundreds of sessions a few short ones are alike by chance, so a routine takes one in this many.
	sessionsPerRun = 50
)

func topGaps(ctx context.Context, in *rule.Input) rule.Verdict {
	verdict := rule.EachProject(skillGaps)(ctx, in)
	verdict.Note = fmt.Sprint("gaps found: ", len(verdict.Findings))
	verdict.Findings = pie.Top(verdict.Findings, maxGaps)
	return verdict
}

// skillGaps finds the long workflows that have no skill.
func skillGaps(_ context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	t := newTimeline(recent)
	routineRuns := max(in.Config.WorkflowRuns, len(recent.Sessions)/sessionsPerRun)
	workflows := slices.Concat(t.workflows(in.Config.WorkflowRuns), t.sameSessions(routineRuns))
	workflows = slices.DeleteFunc(workflows, func(w *workflow) bool { return !isLong(w, in) || followsSkill(w, recent) })
	for _, w := range withoutDocumented(workflows, in.Files) {
		summary := w.summary()
		if ids := finishedWork(in, w, recent); len(ids) > 0 {
			summary += "; it was part of finishing " + text.List(ids, rule.MaxEvidence)
		}
		found = append(found, habit(recent, &w.Seen, workqueue.SkillCandidate, w.name(), summary, w.telling...))
	}
	return found
}

func isLong(w *workflow, in *rule.Input) bool {
	variety := len(rule.Distinct(w.steps, (*stepKind).String))
	return w.calls > in.Config.WorkflowCalls && w.Count >= in.Config.WorkflowRuns && variety >= minVariety
}

// followsSkill reports whether a workflow and some skill mostly come together. A
// skill that every session loads does not explain what only a few of them do.
func followsSkill(w *workflow, recent rule.Recent) bool {
	together, overall := map[string]int{}, map[string]int{}
	for _, s := range recent.Sessions {
		for _, skill := range s.Skills {
			overall[skill]++
			together[skill] += min(w.Sessions[s.ID], 1)
		}
	}
	for skill, n := range together {
		if 2*n > len(w.Sessions) && 2*n > overall[skill] {
			return true
		}
	}
	return false
}

// withoutDocumented drops the workflows whose programs are all named by one skill or command.
func withoutDocumented(workflows []*workflow, files fs.FS) []*workflow {
	for _, folder := range []string{hub.SkillsDir, ".claude/commands"} {
		// A hub need not have either folder, and a skill that cannot be read covers nothing.
		_ = fs.WalkDir(files, folder, func(name string, _ fs.DirEntry, _ error) error {
			if len(workflows) == 0 {
				return fs.SkipAll
			}
			if strings.EqualFold(path.Base(name), "SKILL.md") || folder != hub.SkillsDir && path.Ext(name) == ".md" {
				raw, _ := rule.ReadFile(files, name)
				skill := strings.ToLower(name + "\n" + string(text.Clean(raw)))
				workflows = slices.DeleteFunc(workflows, func(w *workflow) bool { return w.isNamedIn(skill) })
			}
			return nil
		})
	}
	return workflows
}

func (w *workflow) isNamedIn(skill string) bool {
	steps := w.telling
	if len(steps) == 0 {
		steps = labels(pie.Filter(w.steps, func(m *stepKind) bool { return m.shell }))
	}
	isMissing := func(step string) bool { return !source.HasWord(skill, strings.ToLower(path.Base(step))) }
	return len(steps) > 0 && !slices.ContainsFunc(steps, isMissing)
}

// finishedWork returns the finished items that the sessions of a workflow worked on.
func finishedWork(in *rule.Input, w *workflow, recent rule.Recent) (ids []string) {
	finished := map[string]bool{}
	for _, item := range in.Items {
		if item.Finished() && !item.Rejected() {
			finished[workqueue.CanonicalID(item.ID)] = true
		}
	}
	for _, s := range recent.Sessions {
		for _, work := range s.Work {
			if w.Sessions[s.ID] > 0 && finished[workqueue.CanonicalID(work.ID)] {
				ids = append(ids, work.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
