package sessions

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"hubsync/internal/candidates"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

const (
	auditPhase = 9
	auditRule  = "skill-gap"
	maxGaps    = 3
	// minVariety is more kinds of step than reading, editing and running have.
	minVariety = 4
	// Among hundreds of sessions a few short ones are alike by chance, so a routine takes one in this many.
	sessionsPerRun = 50
)

// Audit is phase 9. Once a week it proposes a skill for the top workflows that have none.
func Audit(_ context.Context, in *phase.Input, out *phase.Result) error {
	if !auditIsDue(in) {
		out.Status = phase.Skipped
		out.Notef("not Sunday")
		out.Checked(auditRule, "runs on Sundays")
		return nil
	}
	recent := in.Recent()
	if len(recent.Sessions) == 0 {
		out.Notef("signal not available: %s", recent.Missing())
		out.Unavailable(auditRule, recent.Missing())
		return nil
	}
	t := newTape(recent)
	workflows := slices.Concat(t.workflows(in.Config.WorkflowRuns),
		t.sameSessions(max(in.Config.WorkflowRuns, len(recent.Sessions)/sessionsPerRun)))
	workflows = slices.DeleteFunc(workflows, func(w *workflow) bool { return !isLong(w, in) || followsSkill(w, recent) })
	workflows = withoutDocumented(workflows, in.Files)

	finished := finishedItems(in)
	var gaps []habit
	for _, w := range workflows {
		gap := habit{
			sightings: &w.sightings,
			candidate: candidates.Skill,
			subject:   w.name(),
			summary:   w.summary(),
			action:    "write a skill that describes these steps",
		}
		if ids := workOf(w.sessions, finished); len(ids) > 0 {
			gap.summary += "; it was part of finishing " + text.List(ids, maxEvidence)
		}
		gaps = append(gaps, gap)
	}
	for _, gap := range ranked(gaps)[:min(len(gaps), maxGaps)] {
		gap.report(auditRule, recent, out)
	}
	out.Notef("gaps found: %d", len(gaps))
	out.Checked(auditRule, "%s, %s", text.Count(len(recent.Sessions), "session"),
		text.Count(len(finished), "finished item"))
	return nil
}

func isLong(w *workflow, in *phase.Input) bool {
	return w.calls > in.Config.WorkflowCalls && w.count >= in.Config.WorkflowRuns && w.variety() >= minVariety
}

// auditIsDue also holds when a Sunday was missed: the last audit, or without
// one the first report, is more than a week old.
func auditIsDue(in *phase.Input) bool {
	if in.Now.Weekday() == time.Sunday || slices.Contains(in.Named, auditPhase) {
		return true
	}
	last := in.Now
	for _, report := range in.Reports {
		last = report.Time
		if report.Phases.Phase(auditPhase).Status == phase.Done {
			break
		}
	}
	return in.Now.Sub(last) > phase.Week
}

// followsSkill reports whether a workflow and some skill mostly come together. A
// skill that every session loads does not explain what only a few of them do.
func followsSkill(w *workflow, recent phase.Recent) bool {
	together, overall := map[string]int{}, map[string]int{}
	for _, s := range w.sessions {
		for _, skill := range s.Skills {
			together[skill]++
		}
	}
	for _, s := range recent.Sessions {
		for _, skill := range s.Skills {
			overall[skill]++
		}
	}
	for skill, n := range together {
		if 2*n > len(w.sessions) && 2*n > overall[skill] {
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
				raw, _ := fs.ReadFile(files, name)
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
		steps = w.programs
	}
	return len(steps) > 0 &&
		!slices.ContainsFunc(steps, func(step string) bool { return !hasWord(skill, strings.ToLower(path.Base(step))) })
}

func hasWord(in, word string) bool {
	isLetter := func(at int) bool { return at >= 0 && at < len(in) && unicode.IsLetter(rune(in[at])) }
	for from := 0; from < len(in); from++ {
		at := strings.Index(in[from:], word)
		if at < 0 {
			break
		}
		if from += at; !isLetter(from-1) && !isLetter(from+len(word)) {
			return true
		}
	}
	return false
}

// finishedItems returns the keys of the finished items that were worked on, or say they were finished, this week.
func finishedItems(in *phase.Input) map[string]bool {
	worked, finished := map[string]bool{}, map[string]bool{}
	for _, s := range in.Recent().Sessions {
		for _, work := range s.Work {
			worked[wrkid.Canonical(work.ID)] = true
		}
	}
	for _, item := range in.Items {
		if key := wrkid.Canonical(item.ID); item.Finished() && !item.Rejected() &&
			(worked[key] || in.Week(0).Holds(item.Completed)) {
			finished[key] = true
		}
	}
	return finished
}

func workOf(sessions []*source.Session, among map[string]bool) (ids []string) {
	for _, s := range sessions {
		for _, work := range s.Work {
			if among[wrkid.Canonical(work.ID)] {
				ids = append(ids, work.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
