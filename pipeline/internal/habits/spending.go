package habits

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// This file finds spending that a change to one named thing would have saved. A finding's dollars are that saving,
// and not all that the thing cost.

// SpendingRules returns the rules that only `insights` applies. Their findings name the user's own set-up and habits,
// which are nothing to publish.
func SpendingRules() []rule.Rule {
	return []rule.Rule{
		spendingRule("unused-skills", unusedSkills),
		spendingRule("unused-mcp-server", unusedServers),
		spendingRule("heavy-instructions", heavyInstructions),
		spendingRule("large-output", largeOutputs),
		spendingRule("output-limit", outputLimits),
		spendingRule("cold-return", coldReturns),
	}
}

// A saving is worth a finding from this many dollars, and from this share of all that was spent.
const (
	leastSaving      = 0.10
	leastSavingShare = 0.001
)

func spendingRule(name string, find func(*rule.Input, *activity) []rule.Finding) rule.Rule {
	check := func(ctx context.Context, in *rule.Input) rule.Verdict {
		a, spent := activityOf(ctx, in), 0.0
		for _, s := range a.recent {
			spent += pie.Sum(s.Spent.USD[:])
		}
		least := max(leastSaving, leastSavingShare*spent)
		return rule.Found(pie.Filter(find(in, a), func(f rule.Finding) bool { return f.USD >= least })...)
	}
	return rule.Rule{Name: name, Phase: rule.Insights, Input: withCommands, Check: check}
}

// expense is an expense and its session.
type expense struct {
	*source.Expense
	session *source.Session
}

// expenses returns those of one kind that cost something in the window, oldest first.
func (a *activity) expenses(kind source.ExpenseKind) (all []expense) {
	for _, s := range a.recent {
		for _, e := range s.Spent.Expenses {
			if e.Kind == kind && e.USD > 0 {
				all = append(all, expense{e, s})
			}
		}
	}
	return oldestFirst(all)
}

func oldestFirst(all []expense) []expense {
	slices.SortStableFunc(all, func(a, b expense) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.session.ID, b.session.ID), a.Source.Line-b.Source.Line)
	})
	return all
}

// byName groups expenses by their name in each project. A file outside the project is the same one in all.
func byName(all []expense) map[inProject][]expense {
	return pie.GroupBy(all, func(e expense) inProject {
		if files.IsAbsolute(e.Name) {
			return inProject{name: e.Name}
		}
		return inProject{e.session.Scope, e.Name}
	})
}

func byAgent(all []expense) map[string][]expense {
	return pie.GroupBy(all, func(e expense) string { return e.session.Agent })
}

func tallyOfExpenses(all []expense) tally {
	return tallyOf(pie.Map(all, func(e expense) sighting { return sightingIn(e.session, e.Time, 1, e.Source) }))
}

// beyond returns what expenses cost for their part beyond a size.
func beyond(all []expense, size int64) (usd float64) {
	for _, e := range all {
		usd += e.USD * float64(max(0, e.Size-size)) / float64(max(1, e.Size))
	}
	return usd
}

// roughly spells a size with two digits that count.
func roughly(size int64) string {
	unit := int64(1)
	for size/unit >= 100 {
		unit *= 10
	}
	return text.Thousands((size + unit/2) / unit * unit)
}

func medianSize(all []expense) int64 {
	return pie.Sort(pie.Map(all, func(e expense) int64 { return e.Size }))[len(all)/2]
}

// dearestFirst returns the names of some groups by what they cost beyond a size, and all their expenses.
func dearestFirst(groups map[string][]expense, size int64) (names []string, all []expense) {
	usd := map[string]float64{}
	for name, each := range rule.InOrder(groups) {
		usd[name], names, all = beyond(each, size), append(names, name), append(all, each...)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(usd[b], usd[a]) })
	return names, oldestFirst(all)
}

func saving(change string, usd float64) string {
	return fmt.Sprintf("%s would have saved about $%.2f.", change, usd)
}

// coldReturns finds the habit of going on with a very large conversation after its cache has expired.
func coldReturns(_ *rule.Input, a *activity) []rule.Finding {
	const (
		veryLargeTokens = 80_000 // beyond the start, which a new session has too
		// A new session has to be told of the work, and reads some files again.
		handoverTokens = 30_000
		leastReturns   = 3
	)
	returns := pie.Filter(a.expenses(source.Pause), func(e expense) bool { return e.Size >= veryLargeTokens })
	if len(returns) < leastReturns {
		return nil
	}
	t := tallyOfExpenses(returns)
	f := a.finding(t, "returning to a large context", fmt.Sprintf(
		"After a pause, you went on with a conversation of about %s tokens whose cache had expired, "+
			"so all of it was paid for again: %s %s",
		roughly(medianSize(returns)), text.Count(t.Count, "time"), t.InSessions()))
	f.USD = beyond(returns, handoverTokens)
	shorten := "Shorten the conversation"
	if command := t.agent.Advice.Compact; command != "" {
		shorten = "Run " + toolcall.Code(command)
	}
	f.Fix = shorten + " before a break, or start a new session after it. " +
		saving("With "+text.Thousands(handoverTokens)+" tokens to pick the work up again, that", f.USD)
	f.ID = rule.FindingID(f.Subject) // The habit is the same in whichever project it came up most.
	return []rule.Finding{f}
}
