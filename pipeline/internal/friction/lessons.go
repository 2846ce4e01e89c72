package friction

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/memory"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/lesson"
	"hubsync/pipeline/internal/phase"
)

// learned is what the window teaches, and what earlier nights had kept.
type learned struct {
	found   []taughtBy
	kept    []memory.Lesson
	keptErr error
}

// taughtBy is a lesson with its finding.
type taughtBy struct {
	memory.Lesson
	finding phase.Finding
}

func (l *learned) lessons() []memory.Lesson {
	return pie.Map(l.found, func(found taughtBy) memory.Lesson { return found.Lesson })
}

var learnedOf = phase.Shared(func(ctx context.Context, in *phase.Input) *learned {
	a, finder := activityOf(ctx, in), finderOf(ctx, in)
	l := &learned{}
	l.kept, l.keptErr = memory.Lessons(in.Files)
	instructions := &instructions{in: in, sessions: a.recent, lines: map[string][]instruction{}}
	for _, found := range finder.Mistakes(l.kept) {
		l.found = append(l.found, taughtBy{found.Lesson, a.mistakeFinding(found, instructions)})
	}
	for _, found := range finder.Refusals() {
		l.found = append(l.found, taughtBy{found.Lesson, a.refusalFinding(found, instructions)})
	}
	slices.SortFunc(l.found, func(a, b taughtBy) int { return byFrequency(a.Lesson, b.Lesson) })
	l.separateCauses()
	return l
})

func byFrequency(a, b memory.Lesson) int {
	return cmp.Or(b.Sessions-a.Sessions, cmp.Compare(a.Subject, b.Subject), slices.Compare(a.Projects, b.Projects),
		cmp.Compare(a.Problem(), b.Problem()))
}

// taught returns the Check of a rule whose findings are lessons.
func taught(rule string) phase.Check {
	return func(ctx context.Context, in *phase.Input) (verdict phase.Verdict) {
		for _, found := range learnedOf(ctx, in).found {
			if found.Rule == rule {
				verdict.Add(found.finding)
			}
		}
		return verdict
	}
}

// mistakeFinding describes a mistake that sessions repeat, or a preparation that they lack.
func (a *activity) mistakeFinding(found lesson.Found, instructions *instructions) phase.Finding {
	summary := found.Problem()
	if quote := found.Failures[len(found.Failures)-1].Call.Quote; quote != "" && len(found.Checks) == 0 {
		summary += fmt.Sprintf(" (%q)", text.Cut(text.Line(quote), 100))
	}
	if len(found.Uses) > 0 && found.Chances > found.Sessions {
		summary += fmt.Sprintf(": in %d of the %d sessions that had the chance", found.Sessions, found.Chances)
	} else {
		summary += ": in " + text.Count(found.Sessions, "session")
	}
	f := a.finding(tallyOfFailures(found.Failures), found.Subject, summary)
	f.Rule, f.Project, f.Causes = found.Rule, found.Projects[0], programsOf(found.Failures)
	f.Fix = fix(found.Lesson, found.Cures, instructions.causing(found.Lesson))
	f.Item = proposal(found.Title(), found.Sessions, "Sessions that have the chance no longer run into it.")
	return f
}

// measureLesson counts the sessions that ran into a finding, out of those that had the chance.
func measureLesson(in *phase.Input, f phase.Finding, window phase.Window) phase.Rate {
	ctx := context.Background()
	learned := learnedOf(ctx, in)
	for _, l := range slices.Concat(learned.lessons(), learned.kept) {
		if l.Subject == f.Subject && slices.Contains(l.Projects, f.Project) {
			track := finderOf(ctx, in).Track(l, window)
			return phase.Rate{Hits: track.Hits, Chances: track.Chances}
		}
	}
	return phase.Rate{}
}

// programsOf names what the failed calls ran, as other rules know it.
func programsOf(failures []lesson.Failure) (names []string) {
	for _, failed := range failures {
		names = append(names, cmp.Or(failed.Run, failed.Tool), failed.Skill, failed.Call.Culprit().Program)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// separateCauses lets a repeated mistake and a missing preparation of the same program both be reported. The runner
// drops a finding that shares a cause with an earlier one, so the shared causes are left to the mistake.
func (l *learned) separateCauses() {
	mistakes := pie.Filter(l.found, func(found taughtBy) bool { return found.Rule == lesson.RuleMistake })
	for i := range l.found {
		f := &l.found[i].finding
		for _, m := range mistakes {
			if f.Rule == lesson.RuleRunFirst && f.Project == m.finding.Project {
				f.Causes = slices.DeleteFunc(f.Causes, func(name string) bool { return slices.Contains(m.finding.Causes, name) })
			}
		}
	}
}

// fix says what a person can do: pass on the advice, and remove the cause where that is known.
func fix(l memory.Lesson, cures int, causingLine string) string {
	sentences := []string{l.Advice()}
	if cures > 0 {
		sentences = append(sentences, "That worked in "+text.Count(cures, "session")+".")
	}
	switch {
	case causingLine != "":
		sentences = append(sentences, causingLine+" tells sessions otherwise: correct that line.")
	case l.Rewriter != "":
		sentences = append(sentences, "To end it, keep "+toolcall.Code(l.Mistakes[0].Program)+" out of that hook or alias.")
	case l.Remedy.Way == toolcall.Without && l.Mistakes[0].Kind == toolcall.NoSubcommand:
		sentences = append(sentences, "If an instruction file asks for "+toolcall.Code(l.Remedy.Name)+", correct it.")
	case len(l.Mistakes) > 0 && !l.Remedy.IsValid() && l.Mistakes[0].Mend() != "":
		if advice := l.Advice(); advice != "" {
			return l.Mistakes[0].Mend() + " Or tell sessions: " + strings.ToLower(advice[:1]) + advice[1:]
		}
		return l.Mistakes[0].Mend()
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}
