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

// Each type of candidate is a rule of the same name.
const (
	ruleIneffective = "stance-ineffective"
	ruleScopeCreep  = "prompt-scope-creep"
	ruleCategory    = "split-category-recurring"
	ruleDeclining   = "consensus-score-declining"
	ruleTimeouts    = "provider-timeout-pattern"
	ruleDrift       = "plan-drift-high"
	ruleFrequent    = "split-frequency-high"

	ruleLowAverage = "consensus-average-low" // an alert, without a candidate

	// stanceDays is long enough for a quiet fleet to plan the items that a stance is judged on.
	stanceDays = 28
)

// propose records a finding and the candidate that goes with it.
func (r *review) propose(finding phase.Finding, days int, source, action string) {
	var facts []string
	finding.Evidence = newest(finding.Evidence)
	for _, fact := range finding.Evidence {
		facts = append(facts, fact.Text)
	}
	r.out.AddFindings(finding)
	r.out.Propose(candidates.Entry{
		Type:        candidates.Planning,
		Name:        finding.Rule + ": " + finding.Subject,
		Count:       finding.Count,
		Days:        days,
		Description: fmt.Sprintf("%s %s (%s)", finding.Subject, finding.Summary, strings.Join(facts, "; ")),
		Source:      source,
		Action:      action,
	})
}

func (r *review) consensus() {
	now, facts := averageScore(r.week)
	before, earlier := averageScore(itemsIn(r.runs, r.in.Week(1)))
	finding := phase.Finding{Subject: "average consensus", Count: len(facts), Evidence: newest(facts)}

	r.out.Looked(ruleLowAverage, len(facts), "scored item", noRuns)
	if len(facts) > 0 {
		r.out.Notef("average consensus %.0f over %s", now, text.Count(len(facts), "plan"))
	}
	if len(facts) > 0 && now < r.in.Config.LowAverageConsensus {
		finding.Rule, finding.Summary = ruleLowAverage, fmt.Sprintf("is %.1f this week, below %g", now,
			r.in.Config.LowAverageConsensus)
		r.out.AddFindings(finding)
	}
	if len(facts) == 0 || len(earlier) == 0 {
		r.out.Unavailable(ruleDeclining, "no scores for both this week and last")
		return
	}
	r.out.Checked(ruleDeclining, "%.1f this week, %.1f last week", now, before)
	if before-now > r.in.Config.ConsensusDrop {
		finding.Rule, finding.Summary = ruleDeclining, fmt.Sprintf("fell from %.1f last week to %.1f", before, now)
		r.propose(finding, 7, "synthesis.md", "review recent work items for scope inflation or ambiguous requests")
	}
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

func (r *review) splits() {
	byCategory, total := map[string][]phase.Evidence{}, 0
	synthesised := where(r.week, func(each run) bool { return each.Synthesised })
	for _, each := range synthesised {
		for _, category := range each.Splits {
			total++
			byCategory[category] = append(byCategory[category],
				phase.Cite(each.synthesisPath(), "%s has %s", each.Item, text.Count(len(each.Splits), "split")))
		}
	}
	r.out.Looked(ruleCategory, len(synthesised), "planned item", noRuns)
	if total > 0 {
		r.out.Notef("%s", text.Count(total, "split"))
	}
	recurring := false
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		if facts := byCategory[category]; len(facts) >= r.in.Config.RecurringSplits {
			recurring = true
			r.propose(phase.Finding{
				Rule: ruleCategory, Subject: category, Count: len(facts), Evidence: slices.Compact(facts),
				Summary: fmt.Sprintf("decisions split the ensemble %s this week", text.Count(len(facts), "time")),
			}, 7, "synthesis.md", "add a stance for this category of decision")
		}
	}
	r.frequentSplits(synthesised, recurring)
}

// frequentSplits finds plans that keep splitting where no one category explains it.
func (r *review) frequentSplits(synthesised []run, explained bool) {
	r.out.Looked(ruleFrequent, len(synthesised), "planned item", noRuns)
	finding := phase.Finding{Rule: ruleFrequent, Subject: "ensemble plans"}
	for _, each := range synthesised {
		if len(each.Splits) >= max(1, r.in.Config.RecurringSplits) {
			finding.Count++
			finding.Evidence = append(finding.Evidence,
				phase.Cite(each.synthesisPath(), "%s has %s", each.Item, text.Count(len(each.Splits), "split")))
		}
	}
	if !explained && finding.Count >= max(1, r.in.Config.RecurringSplits) {
		finding.Summary = fmt.Sprintf("had %d or more splits on %d of %s", r.in.Config.RecurringSplits, finding.Count,
			text.Count(len(synthesised), "item"))
		r.propose(finding, 7, "synthesis.md", "improve the prompts, so that the stances start from the same constraints")
	}
}

func (r *review) timeouts() {
	r.out.Looked(ruleTimeouts, len(where(r.week, hasStances)), "planned item", noRuns)
	for _, provider := range providersIn(r.week) {
		asked := where(r.week, func(each run) bool { return len(each.outcomes(provider)) > 0 })
		finding := phase.Finding{Rule: ruleTimeouts, Subject: provider}
		for _, each := range asked {
			if slices.Contains(each.outcomes(provider), timedOut) {
				finding.Count++
				finding.Evidence = append(finding.Evidence, phase.Cite(each.Folder, "%s on %s", each.Item, each.Machine))
			}
		}
		if finding.Count*100 > r.in.Config.TimeoutPercent*len(asked) {
			finding.Summary = fmt.Sprintf("timed out on %d of %s", finding.Count, text.Count(len(asked), "item"))
			r.propose(finding, 7, "stance files",
				"check the CLI's version and the prompt's size; pass this provider less context")
		}
	}
}

func (r *review) stances() {
	// An insight that cannot be traced may be anyone's, so its run clears no stance and blames none.
	runs := where(itemsIn(r.runs, r.in.Days(stanceDays)), func(each run) bool { return each.Synthesised })
	silentOn, credit, traced := map[string][]phase.Evidence{}, map[string]int{}, 0
	for _, each := range runs {
		for stance, ended := range each.Stances {
			credit[stance] += each.Solos[stance]
			traced += each.Solos[stance]
			if ended == answered && each.Untraced == 0 {
				silentOn[stance] = append(silentOn[stance], phase.Cite(each.Folder+"/"+stance+".md", "none on %s", each.Item))
			}
		}
	}
	if traced == 0 {
		r.out.Unavailable(ruleIneffective, "no SOLO insight in 4 weeks could be traced to a stance")
		return
	}
	stances := slices.Sorted(maps.Keys(credit))
	best := slices.MaxFunc(stances, func(a, b string) int { return cmp.Compare(credit[a], credit[b]) })
	r.out.Checked(ruleIneffective, "%s; %s had the most SOLO insights (%d)", text.Count(len(runs), "planned item"), best,
		credit[best])
	for _, stance := range stances {
		if facts := silentOn[stance]; credit[stance] == 0 && len(facts) >= max(1, r.in.Config.StanceItems) {
			r.propose(phase.Finding{
				Rule:     ruleIneffective,
				Subject:  stance,
				Count:    len(facts),
				Evidence: facts,
				Summary: fmt.Sprintf("contributed no SOLO insight on %s, while %s had %d", text.Count(len(facts), "item"), best,
					credit[best]),
			}, stanceDays, "synthesis.md and stance files", "redesign the focus of this stance's prompt")
		}
	}
}

func (r *review) scopeCreep() {
	asked := where(r.week, hasStances)
	r.out.Looked(ruleScopeCreep, len(asked), "planned item", noRuns)
	finding := phase.Finding{Rule: ruleScopeCreep, Subject: "stance prompts"}
	for _, each := range asked {
		if len(each.OutOfScope) > 0 {
			finding.Count++
			finding.Evidence = append(finding.Evidence,
				phase.Cite(each.Folder, "%s by %s", each.Item, text.List(each.OutOfScope, 3)))
		}
	}
	if finding.Count >= max(1, r.in.Config.ScopeCreepItems) && 2*finding.Count >= len(asked) {
		finding.Summary = fmt.Sprintf("drew out-of-scope concerns on %d of %s", finding.Count, text.Count(len(asked), "item"))
		r.propose(finding, 7, "stance files", "tighten the stance prompts with explicit scope anchors")
	}
}
