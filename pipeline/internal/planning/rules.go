package planning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/text"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

var itemRules = []phase.Rule{{
	Name: "ensemble-skipped", Phase: phase.Insights,
	Input:  counting(routed, "routed item", "no item with a route was worked on this week"),
	Check:  checking(ensembleSkipped),
	Advice: "Plan items of routes B and C with the ensemble.",
}, {
	Name: "low-consensus", Phase: phase.Insights,
	Input:  counting(scored, "scored item", "no item finished this week has a consensus score"),
	Check:  checking(lowConsensus),
	Advice: "Review the result, since the planners disagreed.",
}, {
	Name: "split-unresolved", Phase: phase.Insights,
	Input:  counting(planned, "planned item", "no item worked on this week has a synthesis"),
	Check:  checking(splitUnresolved),
	Advice: `Write what was decided in the item, on a line that starts "Split resolved".`,
}, {
	Name: "provider-degraded", Phase: phase.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(providerDegraded),
	Advice: "Check that the provider's CLI is installed and logged in.",
}}

const (
	keyRoute = "route"
	keyScore = "ensemble_consensus_score"
)

func routed(r *review) []workqueue.Item {
	return where(r.carriedOut, func(item workqueue.Item) bool { return item.Field(keyRoute) != "" })
}

func ensembleSkipped(r *review) (verdict phase.Verdict) {
	for _, item := range routed(r) {
		route := strings.TrimPrefix(strings.ToUpper(item.Field(keyRoute)), "ROUTE ")
		setting := cmp.Or(strings.ToLower(item.Field("plan_ensemble")), "not set")
		if (route == "B" || route == "C") && setting != "true" && setting != "yes" {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: item.ID, Summary: "ensemble gate bypassed — plan confidence unknown",
				Evidence: []phase.Evidence{phase.Cite(item.Path, "route %s, %s, plan_ensemble %s", route, item.Status, setting)},
			})
		}
	}
	if hits, items := len(verdict.Findings), len(routed(r)); phase.IsUsual(hits, items) {
		verdict.Looked = fmt.Sprintf("%d of %d items with a route bypassed the ensemble gate", hits, items)
		verdict.Findings = []phase.Finding{{Subject: "most items", Summary: verdict.Looked, Count: hits, Info: true}}
	}
	return verdict
}

func scored(r *review) []workqueue.Item {
	return where(r.carriedOut, func(item workqueue.Item) bool {
		_, _, known := r.scoreOf(item, r.latest[item.ID])
		return known && item.Finished()
	})
}

func lowConsensus(r *review) (verdict phase.Verdict) {
	for _, item := range scored(r) {
		if score, file, _ := r.scoreOf(item, r.latest[item.ID]); score < r.in.Config.LowConsensus {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: item.ID, Summary: "low-confidence plan executed — review for rework risk",
				Evidence: []phase.Evidence{phase.Cite(file, "consensus score %g, below %g", score, r.in.Config.LowConsensus)},
			})
		}
	}
	return verdict
}

// scoreOf returns the item's own consensus score, or else that of its last run.
func (r *review) scoreOf(item workqueue.Item, last run) (score float64, file string, known bool) {
	if written := item.Field(keyScore); written != "" {
		number := strings.TrimSuffix(strings.TrimSuffix(written, "%"), "/100")
		score, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
		if err == nil && score >= 0 && score <= 100 {
			return score, item.Path, true
		}
		r.in.Unreadable(item.Path, fmt.Errorf("%s is %q, not a number from 0 to 100", keyScore, text.Cut(written, 20)))
	}
	if last.Score == nil {
		return 0, "", false
	}
	return *last.Score, last.synthesisPath(), true
}

var resolvedPattern = text.Pattern(`(?im)^[-*#\s]*splits? resolved\b`)

func planned(r *review) []workqueue.Item {
	return where(r.carriedOut, func(item workqueue.Item) bool { return r.latest[item.ID].Synthesised })
}

func splitUnresolved(r *review) (verdict phase.Verdict) {
	for _, item := range planned(r) {
		if last := r.latest[item.ID]; len(last.Splits) > 0 && !resolvedPattern().MatchString(item.Body) {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: item.ID, Count: len(last.Splits), Summary: "unresolved SPLIT proceeded — log decision and outcome",
				Evidence: []phase.Evidence{
					phase.Cite(last.synthesisPath(), "%s: %s", text.Count(len(last.Splits), "split"), text.List(last.Splits, 5)),
					phase.Cite(item.Path, "is %s, and has no line that starts \"Split resolved\"", item.Status),
				},
			})
		}
	}
	return verdict
}

func providerDegraded(r *review) (verdict phase.Verdict) {
	// A missing CLI is one machine's fault, which another machine's runs would hide.
	sequences := map[string][]run{"": r.runs}
	for _, each := range r.runs {
		sequences[each.Machine] = append(sequences[each.Machine], each)
	}
	for _, provider := range providersIn(r.week) {
		var longest []run
		for _, machine := range slices.Sorted(maps.Keys(sequences)) {
			if streak := silentStreak(sequences[machine], provider, r.in.Week(0)); len(streak) > len(longest) {
				longest = streak
			}
		}
		if len(longest) < max(1, r.in.Config.DegradedRuns) {
			continue
		}
		var facts []phase.Evidence
		for _, silent := range longest {
			facts = append(facts, phase.Cite(silent.Folder, "no output on %s", silent.Machine))
		}
		verdict.Findings = append(verdict.Findings, phase.Finding{

			Subject:  provider,
			Count:    len(longest),
			Evidence: phase.Newest(facts),
			Summary: fmt.Sprintf("provider degraded — check CLI version / auth for %s (%d runs in a row)", provider,
				len(longest)),
		})
	}
	return verdict
}

// silentStreak returns the longest row of runs without output from the provider that reaches into the window.
func silentStreak(runs []run, provider string, window phase.Window) (longest []run) {
	var streak []run
	for _, each := range runs {
		switch ended := each.outcomes(provider); {
		case len(ended) == 0:
		case slices.Contains(ended, noOutput) || !slices.Contains(ended, answered):
			streak = append(streak, each)
			if window.Holds(each.Time) && len(streak) > len(longest) {
				longest = streak
			}
		default:
			streak = nil
		}
	}
	return longest
}

func (r *run) outcomes(provider string) []outcome {
	var ended []outcome
	for stance, how := range r.Stances {
		if providerOf(stance) == provider {
			ended = append(ended, how)
		}
	}
	return ended
}

func providersIn(runs []run) []string {
	providers := map[string]bool{}
	for _, each := range runs {
		for stance := range each.Stances {
			providers[providerOf(stance)] = true
		}
	}
	return slices.Sorted(maps.Keys(providers))
}

func withStances(r *review) []run {
	return where(r.week, func(each run) bool { return len(each.Stances) > 0 })
}
