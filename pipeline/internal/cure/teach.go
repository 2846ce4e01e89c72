package cure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// lesson returns what the cause teaches.
func (c *cause) lesson() lesson.Lesson {
	l := lesson.Lesson{
		Rule: RuleMistake, Projects: slices.Clone(c.projects), Machines: c.machines, Sessions: c.sessions,
		LastSeen: c.lastSeen(), Mistakes: c.mistakes(), Remedy: c.remedy, Rewriter: c.rewriter(),
	}
	prepared := pie.Filter(c.calls, func(failed call) bool { return failed.prepared && failed.cure == c.remedy })
	if sessionsOf(prepared) >= MinSessions || sessionsOf(pie.Filter(c.calls, call.erred)) < MinSessions {
		l.Checks = checksOf(prepared)
	}
	if len(l.Checks) > 0 {
		l.Rule, l.Subject, l.Uses = RuleRunFirst, c.remedy.Name, l.Checks
	} else if len(l.Mistakes) > 0 {
		l.Subject, l.Uses = l.Mistakes[0].Subject(), c.uses()
	}
	return l
}

// maxNames bounds each list of a lesson.
const maxNames = 8

func mostFrequent(counts map[string]int) []string {
	byCount := func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	return pie.Top(slices.SortedFunc(maps.Keys(counts), byCount), maxNames)
}

func (c *cause) mistakes() []toolcall.Mistake {
	calls := pie.GroupBy(pie.Filter(c.calls, call.erred), func(c call) toolcall.Mistake { return c.Mistake })
	sorted := slices.SortedFunc(maps.Keys(calls), func(a, b toolcall.Mistake) int {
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
	return mostFrequent(alone)
}

// rewriter returns the program that answered in place of the typed one, if it did so every time.
func (c *cause) rewriter() string {
	first := c.calls[0]
	differs := func(other call) bool { return other.Call.Hint != first.Call.Hint }
	if first.Mistake.Kind != toolcall.NoFlag || slices.ContainsFunc(c.calls, differs) {
		return ""
	}
	return first.Call.Hint
}

// uses returns the commands and files, wrong or right, that show a session to have had the chance to go wrong.
func (c *cause) uses() []string {
	counts := map[string]int{}
	for _, failed := range c.calls {
		switch m := failed.Mistake; {
		case !failed.erred():
		case m.Kind == toolcall.LargeFile,
			m.Kind == toolcall.NoSubcommand && c.remedy.Way == toolcall.Without,
			(m.Kind == toolcall.NoFile || m.Kind == toolcall.NoProgram) && c.remedy.Way == toolcall.Instead:
			counts[m.Name]++
		case m.Kind == toolcall.NoProgram && !c.remedy.IsValid():
			// A session that heeds the lesson leaves no trace of its chance.
		case m.Kind == toolcall.Unforeseen:
			counts[m.Program]++
		case toolcall.IsPhrase(failed.Call.Culprit().Shape()):
			counts[failed.Call.Culprit().Shape()]++
		}
	}
	if c.remedy.Way == toolcall.Instead && len(counts) > 0 && !strings.HasPrefix(c.remedy.Name, "-") {
		counts[c.remedy.Name] = len(c.calls)
	}
	return mostFrequent(counts)
}
