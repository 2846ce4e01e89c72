package planning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// These rules find what to change in the planning prompts. All but the first propose a candidate
// that is named after them.
var promptRules = []rule.Rule{{
	Name: "consensus-average-low", Phase: rule.Insights,
	Input:  counting(withScores, "scored item", noRuns),
	Check:  checking(lowAverage),
	Advice: "Review recent work items for scope inflation or ambiguous requests.",
}, {
	Name: "consensus-score-declining", Phase: rule.Insights,
	Input:  counting(scoredBothWeeks, "scored item", "no scores for both this week and last"),
	Check:  checking(declining),
	Advice: "Review recent work items for scope inflation or ambiguous requests.",
}, {
	Name: "split-category-recurring", Phase: rule.Insights,
	Input:  counting(synthesised, "planned item", noRuns),
	Check:  checking(recurringSplits),
	Advice: "Add a stance for this category of decision.",
}, {
	Name: "split-frequency-high", Phase: rule.Insights,
	Input:  counting(synthesised, "planned item", noRuns),
	Check:  checking(frequentSplits),
	Advice: "Improve the prompts, so that the stances start from the same constraints.",
}, {
	Name: "provider-timeout-pattern", Phase: rule.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(timeouts),
	Advice: "Check the CLI's version and the prompt's size; pass this provider less context.",
}, {
	Name: "stance-ineffective", Phase: rule.Insights,
	Input:  counting(withTracedSolos, "planned item", "no SOLO insight in 4 weeks could be traced to a stance"),
	Check:  checking(ineffectiveStances),
	Advice: "Redesign the focus of this stance's prompt.",
}, {
	Name: "prompt-scope-creep", Phase: rule.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(scopeCreep),
	Advice: "Tighten the stance prompts with explicit scope anchors.",
}, {
	Name: "plan-drift-high", Phase: rule.Insights,
	Input:  counting(correctedPlans, "planned item", "no correction this week belongs to an item with an ensemble plan"),
	Check:  checking(drift),
	Advice: "Audit the synthesis prompt: the merged plan may be too abstract.",
}}

// stanceDays is long enough for a quiet fleet to plan the items that a stance is judged on.
const stanceDays = 28

// proposal returns a finding that counts this week's facts, with its candidate.
func proposal(subject, summary string, facts []rule.Evidence, source string) rule.Finding {
	words := func(fact rule.Evidence) string { return fact.Text }
	finding := flag(subject, summary, len(facts), rule.Distinct(facts, words)...)
	finding.Candidate = &workqueue.Candidate{
		Type: workqueue.PlanningCandidate, Count: len(facts), Days: 7, Source: source,
		Description: fmt.Sprintf("%s %s (%s)", subject, summary, strings.Join(pie.Map(finding.Evidence, words), "; ")),
	}
	return finding
}

func hasScore(each run) bool { return each.Score != nil }

func withScores(r *review) []run { return pie.Filter(r.week, hasScore) }

func lowAverage(r *review) rule.Verdict {
	average, facts := averageScore(r.week)
	verdict := rule.Verdict{Note: fmt.Sprintf("average consensus %.0f over %s", average, text.Count(len(facts), "plan"))}
	if floor := r.in.Config.LowAverageConsensus; average < floor {
		summary := fmt.Sprintf("is %.1f this week, below %g", average, floor)
		verdict.Add(flag("average consensus", summary, len(facts), facts...))
	}
	return verdict
}

func scoredBothWeeks(r *review) []run {
	if !slices.ContainsFunc(itemsIn(r.runs, r.in.Week(1)), hasScore) {
		return nil
	}
	return withScores(r)
}

func declining(r *review) rule.Verdict {
	now, facts := averageScore(r.week)
	before, _ := averageScore(itemsIn(r.runs, r.in.Week(1)))
	verdict := rule.Verdict{Looked: fmt.Sprintf("%.1f this week, %.1f last week", now, before)}
	if before-now > r.in.Config.ConsensusDrop {
		summary := fmt.Sprintf("fell from %.1f last week to %.1f", before, now)
		verdict.Add(proposal("average consensus", summary, facts, "synthesis.md"))
	}
	return verdict
}

func averageScore(runs []run) (average float64, facts []rule.Evidence) {
	for _, each := range pie.Filter(runs, hasScore) {
		average += *each.Score
		facts = append(facts, rule.Cite(each.synthesisPath(), "%s scored %g", each.Item, *each.Score))
	}
	return average / float64(max(1, len(facts))), facts
}

func isSynthesised(each run) bool { return each.Synthesised }

func synthesised(r *review) []run { return pie.Filter(r.week, isSynthesised) }

func citeSplits(each run) rule.Evidence {
	return rule.Cite(each.synthesisPath(), "%s has %s", each.Item, text.Count(len(each.Splits), "split"))
}

func recurringSplits(r *review) (verdict rule.Verdict) {
	byCategory, total := map[string][]rule.Evidence{}, 0
	for _, each := range synthesised(r) {
		for _, category := range each.Splits {
			total++
			byCategory[category] = append(byCategory[category], citeSplits(each))
		}
	}
	if total > 0 {
		verdict.Note = text.Count(total, "split")
	}
	for category, facts := range rule.InOrder(byCategory) {
		if len(facts) >= r.in.Config.RecurringSplits {
			summary := fmt.Sprintf("decisions split the ensemble %s this week", text.Count(len(facts), "time"))
			verdict.Add(proposal(category, summary, facts, "synthesis.md"))
		}
	}
	return verdict
}

// frequentSplits finds plans that keep splitting where no one category explains it.
func frequentSplits(r *review) (verdict rule.Verdict) {
	runs, many := synthesised(r), max(1, r.in.Config.RecurringSplits)
	split := pie.Filter(runs, func(each run) bool { return len(each.Splits) >= many })
	if len(split) >= many && len(recurringSplits(r).Findings) == 0 {
		summary := fmt.Sprintf("had %d or more splits on %d of %s", many, len(split), text.Count(len(runs), "item"))
		verdict.Add(proposal("ensemble plans", summary, pie.Map(split, citeSplits), "synthesis.md"))
	}
	return verdict
}

func timeouts(r *review) (verdict rule.Verdict) {
	cite := func(each run) rule.Evidence { return rule.Cite(each.Folder, "%s on %s", each.Item, each.Machine) }
	for provider, asked := range rule.InOrder(byProvider(r.week)) {
		late := pie.Filter(asked, func(each run) bool { return each.ended(provider, timedOut) })
		if 100*len(late) > r.in.Config.TimeoutPercent*len(asked) {
			summary := fmt.Sprintf("timed out on %d of %s", len(late), text.Count(len(asked), "item"))
			verdict.Add(proposal(provider, summary, pie.Map(late, cite), "stance files"))
		}
	}
	return verdict
}

func judgedRuns(r *review) []run {
	return pie.Filter(itemsIn(r.runs, r.in.Days(stanceDays)), isSynthesised)
}

func withTracedSolos(r *review) []run {
	return pie.Filter(judgedRuns(r), func(each run) bool { return len(each.Solos) > 0 })
}

func ineffectiveStances(r *review) (verdict rule.Verdict) {
	runs, silentOn, credit := judgedRuns(r), map[string][]rule.Evidence{}, map[string]int{}
	for _, each := range runs {
		for stance, ended := range each.Stances {
			credit[stance] += each.Solos[stance]
			// If an idea cannot be traced to a stance, its run counts neither for nor against any stance.
			if ended == answered && each.Untraced == 0 {
				silentOn[stance] = append(silentOn[stance], rule.Cite(each.Folder+"/"+stance+".md", "none on %s", each.Item))
			}
		}
	}
	best := rule.Largest(credit, 1)[0]
	verdict.Looked = fmt.Sprintf("%s; %s had the most SOLO insights (%d)",
		text.Count(len(runs), "planned item"), best, credit[best])
	for stance, facts := range rule.InOrder(silentOn) {
		if credit[stance] == 0 && len(facts) >= r.in.Config.StanceItems {
			summary := fmt.Sprintf("contributed no SOLO insight on %s, while %s had %d",
				text.Count(len(facts), "item"), best, credit[best])
			finding := proposal(stance, summary, facts, "synthesis.md and stance files")
			finding.Candidate.Days = stanceDays
			verdict.Add(finding)
		}
	}
	return verdict
}

func scopeCreep(r *review) (verdict rule.Verdict) {
	asked := withStances(r)
	var facts []rule.Evidence
	for _, each := range asked {
		if len(each.OutOfScope) > 0 {
			facts = append(facts, rule.Cite(each.Folder, "%s by %s", each.Item, text.List(each.OutOfScope, 3)))
		}
	}
	if len(facts) >= r.in.Config.ScopeCreepItems && 2*len(facts) >= len(asked) {
		summary := fmt.Sprintf("drew out-of-scope concerns on %d of %s", len(facts), text.Count(len(asked), "item"))
		verdict.Add(proposal("stance prompts", summary, facts, "stance files"))
	}
	return verdict
}
