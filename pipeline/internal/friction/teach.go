package friction

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/pipeline/internal/phase"
)

// lesson returns what the cause teaches.
func (c *cause) lesson() memory.Lesson {
	l := memory.Lesson{
		Rule: ruleMistake, Projects: slices.Clone(c.projects), Machines: c.machines, Sessions: len(c.Sessions),
		LastSeen: c.Last, Mistakes: c.mistakes(), Remedy: c.remedy, Rewriter: c.rewriter(),
	}
	prepared := pie.Filter(c.calls, func(failed call) bool { return failed.prepared && failed.cure == c.remedy })
	if sessionsOf(prepared) >= minSessions || sessionsOf(pie.Filter(c.calls, call.erred)) < minSessions {
		l.Checks = checksOf(prepared)
	}
	if len(l.Checks) > 0 {
		l.Rule, l.Subject, l.Uses = ruleRunFirst, c.remedy.Name, l.Checks
	} else if len(l.Mistakes) > 0 {
		l.Subject, l.Uses = l.Mistakes[0].Subject(), c.uses()
	}
	return l
}

// maxNames bounds each list of a lesson.
const maxNames = 8

func (c *cause) mistakes() []mistake.Mistake {
	calls := pie.GroupBy(pie.Filter(c.calls, call.erred), func(c call) mistake.Mistake { return c.Mistake })
	sorted := slices.SortedFunc(maps.Keys(calls), func(a, b mistake.Mistake) int {
		return cmp.Or(len(calls[b])-len(calls[a]), cmp.Compare(a.Subject(), b.Subject()), cmp.Compare(a.Kind, b.Kind))
	})
	return pie.Top(sorted, maxNames)
}

// checksOf returns the checks that a remedy cured. Where a call ran several, nobody knows which of them failed.
func checksOf(prepared []call) []string {
	alone, together := map[string]int{}, map[string]int{}
	for _, failed := range prepared {
		if checks := failed.checks(); len(checks) == 1 {
			alone[checks[0]]++
		} else {
			together[checks[len(checks)-1]]++
		}
	}
	if len(alone) == 0 {
		alone = together
	}
	// A check that was seen once may be chance.
	if slices.Max(append(slices.Collect(maps.Values(alone)), 0)) > 1 {
		maps.DeleteFunc(alone, func(_ string, count int) bool { return count == 1 })
	}
	return phase.Largest(alone, maxNames)
}

// rewriter returns the program that answered in place of the typed one, if it did so every time.
func (c *cause) rewriter() string {
	first := c.calls[0]
	differs := func(other call) bool { return other.Hint != first.Hint }
	if first.Mistake.Kind != mistake.NoFlag || slices.ContainsFunc(c.calls, differs) {
		return ""
	}
	return first.Hint
}

// uses returns the commands and files, wrong or right, that show a session to have had the chance to go wrong.
func (c *cause) uses() []string {
	counts := map[string]int{}
	for _, failed := range c.calls {
		switch m := failed.Mistake; {
		case !failed.erred():
		case m.Kind == mistake.LargeFile,
			m.Kind == mistake.NoSubcommand && c.remedy.Way == mistake.Without,
			(m.Kind == mistake.NoFile || m.Kind == mistake.NoProgram) && c.remedy.Way == mistake.Instead:
			counts[m.Name]++
		case m.Kind == mistake.NoProgram && !c.remedy.IsValid():
			// A session that heeds the lesson leaves no trace of its chance.
		case m.Kind == mistake.Unforeseen:
			counts[m.Program]++
		case mistake.IsPhrase(failed.Culprit().Shape()):
			counts[failed.Culprit().Shape()]++
		}
	}
	if c.remedy.Way == mistake.Instead && len(counts) > 0 && !strings.HasPrefix(c.remedy.Name, "-") {
		counts[c.remedy.Name] = len(c.calls)
	}
	return phase.Largest(counts, maxNames)
}
