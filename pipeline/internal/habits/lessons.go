package habits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/cure"
	"hubsync/pipeline/internal/rule"
)

// learned is what the window teaches, and what earlier nights had kept.
type learned struct {
	found   []taughtBy
	kept    []lesson.Lesson
	keptErr error
}

// taughtBy is a lesson with its finding.
type taughtBy struct {
	lesson.Lesson
	finding rule.Finding
}

func (l *learned) lessons() []lesson.Lesson {
	return pie.Map(l.found, func(found taughtBy) lesson.Lesson { return found.Lesson })
}

var learnedOf = rule.Shared(func(ctx context.Context, in *rule.Input) *learned {
	a, finder := activityOf(ctx, in), finderOf(ctx, in)
	l := &learned{}
	l.kept, l.keptErr = lesson.Lessons(in.Files)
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

func byFrequency(a, b lesson.Lesson) int {
	return cmp.Or(b.Sessions-a.Sessions, cmp.Compare(a.Subject, b.Subject), slices.Compare(a.Projects, b.Projects),
		cmp.Compare(a.Problem(), b.Problem()))
}

// taught returns the Check of a rule whose findings are lessons.
func taught(name string) rule.Check {
	return func(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
		for _, found := range learnedOf(ctx, in).found {
			if found.Rule == name {
				verdict.Add(found.finding)
			}
		}
		return verdict
	}
}

// mistakeFinding describes a mistake that sessions repeat, or a preparation that they lack.
func (a *activity) mistakeFinding(found cure.Found, instructions *instructions) rule.Finding {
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
func measureLesson(in *rule.Input, f rule.Finding, window rule.Window) rule.Rate {
	ctx := context.Background()
	learned := learnedOf(ctx, in)
	for _, l := range slices.Concat(learned.lessons(), learned.kept) {
		if l.Subject == f.Subject && slices.Contains(l.Projects, f.Project) {
			track := finderOf(ctx, in).Track(l, window)
			return rule.Rate{Hits: track.Hits, Chances: track.Chances}
		}
	}
	return rule.Rate{}
}

// programsOf names what the failed calls ran, as other rules know it.
func programsOf(failures []cure.Failure) (names []string) {
	for _, failed := range failures {
		names = append(names, cmp.Or(failed.Run, failed.Tool), failed.Skill, failed.Call.Culprit().Program)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// separateCauses lets a repeated mistake and a missing preparation of the same program both be reported. The runner
// drops a finding that shares a cause with an earlier one, so the shared causes are left to the mistake.
func (l *learned) separateCauses() {
	mistakes := pie.Filter(l.found, func(found taughtBy) bool { return found.Rule == cure.RuleMistake })
	for i := range l.found {
		f := &l.found[i].finding
		for _, m := range mistakes {
			if f.Rule == cure.RuleRunFirst && f.Project == m.finding.Project {
				f.Causes = slices.DeleteFunc(f.Causes, func(name string) bool { return slices.Contains(m.finding.Causes, name) })
			}
		}
	}
}

// fix says what a person can do: pass on the advice, and remove the cause where that is known.
func fix(l lesson.Lesson, cures int, causingLine string) string {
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
