package friction

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

const (
	maxLessons = 200
	// A lesson whose use leaves no trace is dropped after this long. If it is still needed, it will be learned again.
	untracedDays = 90
	// A failure in unforeseen words is reported without a remedy only if it meets one use in this many.
	unforeseenShare = 4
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
	h := historyOf(ctx, in)
	l := &learned{}
	l.kept, l.keptErr = memory.Lessons(in.Files)
	instructions := &instructions{in: in, history: h, lines: map[string][]instruction{}}
	for _, c := range h.causes() {
		if found, matters := l.explain(h, c); matters {
			found.finding.Fix = fix(found.Lesson, c.cures, instructions.causing(found.Lesson))
			l.found = append(l.found, found)
		}
	}
	l.found = append(l.found, h.refusals(instructions)...)
	slices.SortFunc(l.found, func(a, b taughtBy) int { return byFrequency(a.Lesson, b.Lesson) })
	l.claimCausesOnce()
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

// explain turns a cause into a lesson and a finding, and reports whether it still matters.
func (l *learned) explain(h *history, c *cause) (taughtBy, bool) {
	lesson := c.lesson()
	if lesson.Subject == "" {
		return taughtBy{}, false
	}
	l.keepIdentity(&lesson)
	lesson.Local = h.recordOf(lesson, h.window).isLocal(lesson)
	r := h.recordOf(lesson, h.window)
	if r.isOver(lesson) || lesson.Advice() == "" && lesson.Sessions*unforeseenShare < r.Chances {
		return taughtBy{}, false
	}
	summary := lesson.Problem()
	if quote := c.calls[len(c.calls)-1].Quote; quote != "" && len(lesson.Checks) == 0 {
		summary += fmt.Sprintf(" (%q)", text.Cut(text.Line(quote), 100))
	}
	if len(lesson.Uses) > 0 && r.Chances > lesson.Sessions {
		summary += fmt.Sprintf(": in %d of the %d sessions that had the chance", lesson.Sessions, r.Chances)
	} else {
		summary += ": in " + text.Count(lesson.Sessions, "session")
	}
	f := h.finding(c.tally, lesson.Subject, summary)
	f.Rule, f.Project, f.Causes = lesson.Rule, lesson.Projects[0], c.programs()
	f.Item = proposal(lesson.Title(), lesson.Sessions, "Sessions that have the chance no longer run into it.")
	return taughtBy{lesson, f}, true
}

// keepIdentity gives a lesson the name that it had on earlier nights, so that it keeps its item when counts shift.
func (l *learned) keepIdentity(lesson *memory.Lesson) {
	for _, old := range l.kept {
		isSame := old.Rule == lesson.Rule && old.Subject == lesson.Subject ||
			len(lesson.Mistakes) > 0 && slices.Contains(old.Mistakes, lesson.Mistakes[0])
		at := slices.Index(lesson.Projects, old.Projects[0])
		if isSame && at >= 0 && !slices.ContainsFunc(l.found, func(f taughtBy) bool { return isOne(f.Lesson, old) }) {
			lesson.Rule, lesson.Subject = old.Rule, old.Subject
			lesson.Projects[0], lesson.Projects[at] = lesson.Projects[at], lesson.Projects[0]
			// Once sessions are told, they seldom show the way from the mistake to its remedy again.
			lesson.Remedy = cmp.Or(lesson.Remedy, old.Remedy)
			return
		}
	}
}

func isOne(a, b memory.Lesson) bool {
	return a.Rule == b.Rule && a.Subject == b.Subject && a.Projects[0] == b.Projects[0]
}

// programs names what the failed calls ran, as other rules know it.
func (c *cause) programs() (names []string) {
	for _, failed := range c.calls {
		names = append(names, cmp.Or(failed.Run, failed.Tool), failed.Skill, failed.Culprit().Program)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// claimCausesOnce keeps a mistake from ousting a preparation: one program can be misused in two ways.
func (l *learned) claimCausesOnce() {
	mistakes := pie.Filter(l.found, func(found taughtBy) bool { return found.Rule == ruleMistake })
	for i := range l.found {
		f := &l.found[i].finding
		for _, m := range mistakes {
			if f.Rule == ruleRunFirst && f.Project == m.finding.Project {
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
		sentences = append(sentences, "To end it, keep "+mistake.Code(l.Mistakes[0].Program)+" out of that hook or alias.")
	case l.Remedy.Way == mistake.Without && l.Mistakes[0].Kind == mistake.NoSubcommand:
		sentences = append(sentences, "If an instruction file asks for "+mistake.Code(l.Remedy.Name)+", correct it.")
	case len(l.Mistakes) > 0 && !l.Remedy.IsValid() && l.Mistakes[0].Mend() != "":
		if advice := l.Advice(); advice != "" {
			return l.Mistakes[0].Mend() + " Or tell sessions: " + strings.ToLower(advice[:1]) + advice[1:]
		}
		return l.Mistakes[0].Mend()
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}
