package planning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// These rules find what to change in the planning prompts. All but the first propose a candidate
// that is named after them.
var promptRules = []phase.Rule{{
	Name: "consensus-average-low", Phase: phase.Insights,
	Input:  counting(withScores, "scored item", noRuns),
	Check:  checking(lowAverage),
	Advice: "Review recent work items for scope inflation or ambiguous requests.",
}, {
	Name: "consensus-score-declining", Phase: phase.Insights,
	Input:  counting(scoredBothWeeks, "scored item", "no scores for both this week and last"),
	Check:  checking(declining),
	Advice: "Review recent work items for scope inflation or ambiguous requests.",
}, {
	Name: "split-category-recurring", Phase: phase.Insights,
	Input:  counting(synthesised, "planned item", noRuns),
	Check:  checking(recurringSplits),
	Advice: "Add a stance for this category of decision.",
}, {
	Name: "split-frequency-high", Phase: phase.Insights,
	Input:  counting(synthesised, "planned item", noRuns),
	Check:  checking(frequentSplits),
	Advice: "Improve the prompts, so that the stances start from the same constraints.",
}, {
	Name: "provider-timeout-pattern", Phase: phase.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(timeouts),
	Advice: "Check the CLI's version and the prompt's size; pass this provider less context.",
}, {
	Name: "stance-ineffective", Phase: phase.Insights,
	Input:  counting(withTracedSolos, "planned item", "no SOLO insight in 4 weeks could be traced to a stance"),
	Check:  checking(ineffectiveStances),
	Advice: "Redesign the focus of this stance's prompt.",
}, {
	Name: "prompt-scope-creep", Phase: phase.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(scopeCreep),
	Advice: "Tighten the stance prompts with explicit scope anchors.",
}, {
	Name: "plan-drift-high", Phase: phase.Insights,
	Input:  counting(correctedPlans, "planned item", "no correction this week belongs to an item with an ensemble plan"),
	Check:  checking(drift),
	Advice: "Audit the synthesis prompt: the merged plan may be too abstract.",
}}

// stanceDays is long enough for a quiet fleet to plan the items that a stance is judged on.
const stanceDays = 28

// propose adds a finding, with a candidate whose count covers so many days.
func propose(verdict *phase.Verdict, finding phase.Finding, days int, source string) {
	var facts []string
	finding.Evidence = phase.Newest(finding.Evidence)
	for _, fact := range finding.Evidence {
		facts = append(facts, fact.Text)
	}
	finding.Candidate = &candidates.Entry{
		Type: candidates.Planning, Count: finding.Count, Days: days, Source: source,
		Description: fmt.Sprintf("%s %s (%s)", finding.Subject, finding.Summary, strings.Join(facts, "; ")),
	}
	verdict.Findings = append(verdict.Findings, finding)
}

func hasScore(each run) bool { return each.Score != nil }

func withScores(r *review) []run { return where(r.week, hasScore) }

func lowAverage(r *review) phase.Verdict {
	average, facts := averageScore(r.week)
	verdict := phase.Verdict{Note: fmt.Sprintf("average consensus %.0f over %s", average, text.Count(len(facts), "plan"))}
	if floor := r.in.Config.LowAverageConsensus; average < floor {
		verdict.Findings = []phase.Finding{{
			Subject: "average consensus", Count: len(facts), Evidence: phase.Newest(facts),
			Summary: fmt.Sprintf("is %.1f this week, below %g", average, floor),
		}}
	}
	return verdict
}

func scoredBothWeeks(r *review) []run {
	if !slices.ContainsFunc(itemsIn(r.runs, r.in.Week(1)), hasScore) {
		return nil
	}
	return withScores(r)
}

func declining(r *review) phase.Verdict {
	now, facts := averageScore(r.week)
	before, _ := averageScore(itemsIn(r.runs, r.in.Week(1)))
	verdict := phase.Verdict{Looked: fmt.Sprintf("%.1f this week, %.1f last week", now, before)}
	if before-now > r.in.Config.ConsensusDrop {
		propose(&verdict, phase.Finding{
			Subject: "average consensus", Count: len(facts), Evidence: facts,
			Summary: fmt.Sprintf("fell from %.1f last week to %.1f", before, now),
		}, 7, "synthesis.md")
	}
	return verdict
}

func averageScore(runs []run) (average float64, facts []phase.Evidence) {
	for _, each := range runs {
		if each.Score != nil {
			average += *each.Score
			facts = append(facts, phase.Cite(each.synthesisPath(), "%s scored %g", each.Item, *each.Score))
		}
	}
	return average / float64(max(1, len(facts))), facts
}

func isSynthesised(each run) bool { return each.Synthesised }

func synthesised(r *review) []run { return where(r.week, isSynthesised) }

func (r *run) citeSplits() phase.Evidence {
	return phase.Cite(r.synthesisPath(), "%s has %s", r.Item, text.Count(len(r.Splits), "split"))
}

func recurringSplits(r *review) (verdict phase.Verdict) {
	byCategory, total := map[string][]phase.Evidence{}, 0
	for _, each := range synthesised(r) {
		for _, category := range each.Splits {
			total++
			byCategory[category] = append(byCategory[category], each.citeSplits())
		}
	}
	if total > 0 {
		verdict.Note = text.Count(total, "split")
	}
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		if facts := byCategory[category]; len(facts) >= r.in.Config.RecurringSplits {
			propose(&verdict, phase.Finding{
				Subject: category, Count: len(facts), Evidence: slices.Compact(facts),
				Summary: fmt.Sprintf("decisions split the ensemble %s this week", text.Count(len(facts), "time")),
			}, 7, "synthesis.md")
		}
	}
	return verdict
}

// frequentSplits finds plans that keep splitting where no one category explains it.
func frequentSplits(r *review) (verdict phase.Verdict) {
	runs, many := synthesised(r), max(1, r.in.Config.RecurringSplits)
	finding := phase.Finding{Subject: "ensemble plans"}
	for _, each := range runs {
		if len(each.Splits) >= many {
			finding.Count++
			finding.Evidence = append(finding.Evidence, each.citeSplits())
		}
	}
	if finding.Count >= many && len(recurringSplits(r).Findings) == 0 {
		finding.Summary = fmt.Sprintf("had %d or more splits on %d of %s", many, finding.Count, text.Count(len(runs), "item"))
		propose(&verdict, finding, 7, "synthesis.md")
	}
	return verdict
}

func timeouts(r *review) (verdict phase.Verdict) {
	for _, provider := range providersIn(r.week) {
		asked := where(r.week, func(each run) bool { return len(each.outcomes(provider)) > 0 })
		finding := phase.Finding{Subject: provider}
		for _, each := range asked {
			if slices.Contains(each.outcomes(provider), timedOut) {
				finding.Count++
				finding.Evidence = append(finding.Evidence, phase.Cite(each.Folder, "%s on %s", each.Item, each.Machine))
			}
		}
		if finding.Count*100 > r.in.Config.TimeoutPercent*len(asked) {
			finding.Summary = fmt.Sprintf("timed out on %d of %s", finding.Count, text.Count(len(asked), "item"))
			propose(&verdict, finding, 7, "stance files")
		}
	}
	return verdict
}

func judgedRuns(r *review) []run { return where(itemsIn(r.runs, r.in.Days(stanceDays)), isSynthesised) }

func withTracedSolos(r *review) []run {
	return where(judgedRuns(r), func(each run) bool { return len(each.Solos) > 0 })
}

func ineffectiveStances(r *review) (verdict phase.Verdict) {
	// An insight that cannot be traced may be anyone's, so its run clears no stance and blames none.
	runs := judgedRuns(r)
	silentOn, credit := map[string][]phase.Evidence{}, map[string]int{}
	for _, each := range runs {
		for stance, ended := range each.Stances {
			credit[stance] += each.Solos[stance]

			if ended == answered && each.Untraced == 0 {
				silentOn[stance] = append(silentOn[stance], phase.Cite(each.Folder+"/"+stance+".md", "none on %s", each.Item))
			}
		}
	}
	stances := slices.Sorted(maps.Keys(credit))
	best := slices.MaxFunc(stances, func(a, b string) int { return cmp.Compare(credit[a], credit[b]) })
	verdict.Looked = fmt.Sprintf("%s; %s had the most SOLO insights (%d)", text.Count(len(runs), "planned item"), best,
		credit[best])
	for _, stance := range stances {
		if facts := silentOn[stance]; credit[stance] == 0 && len(facts) >= max(1, r.in.Config.StanceItems) {
			propose(&verdict, phase.Finding{
				Subject:  stance,
				Count:    len(facts),
				Evidence: facts,
				Summary: fmt.Sprintf("contributed no SOLO insight on %s, while %s had %d", text.Count(len(facts), "item"), best,
					credit[best]),
			}, stanceDays, "synthesis.md and stance files")
		}
	}
	return verdict
}

func scopeCreep(r *review) (verdict phase.Verdict) {
	asked := withStances(r)
	finding := phase.Finding{Subject: "stance prompts"}
	for _, each := range asked {
		if len(each.OutOfScope) > 0 {
			finding.Count++
			finding.Evidence = append(finding.Evidence,
				phase.Cite(each.Folder, "%s by %s", each.Item, text.List(each.OutOfScope, 3)))
		}
	}
	if finding.Count >= max(1, r.in.Config.ScopeCreepItems) && 2*finding.Count >= len(asked) {
		finding.Summary = fmt.Sprintf("drew out-of-scope concerns on %d of %s", finding.Count, text.Count(len(asked), "item"))
		propose(&verdict, finding, 7, "stance files")
	}
	return verdict
}
