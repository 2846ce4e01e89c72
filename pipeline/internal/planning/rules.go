package planning

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hubsync/internal/text"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

const (
	ruleSkipped    = "ensemble-skipped"
	ruleLow        = "low-consensus"
	ruleUnresolved = "split-unresolved"
	ruleDegraded   = "provider-degraded"

	keyRoute = "route"
	keyScore = "ensemble_consensus_score"
)

func (r *review) ensembleSkipped(items []workqueue.Item) {
	routed := 0
	for _, item := range items {
		route := strings.TrimPrefix(strings.ToUpper(item.Field(keyRoute)), "ROUTE ")
		if route == "" {
			continue
		}
		routed++
		setting := strings.ToLower(item.Field("plan_ensemble"))
		if (route == "B" || route == "C") && setting != "true" && setting != "yes" {
			if setting == "" {
				setting = "not set"
			}
			r.out.AddFindings(phase.Finding{
				Rule: ruleSkipped, Subject: item.ID, Summary: "ensemble gate bypassed — plan confidence unknown",
				Evidence: []phase.Evidence{phase.Cite(item.Path, "route %s, %s, plan_ensemble %s", route, item.Status, setting)},
			})
		}
	}
	r.out.Looked(ruleSkipped, routed, "routed item", "no item with a route was worked on this week")
}

func (r *review) lowConsensus(items []workqueue.Item) {
	latest, scored := latestByItem(r.runs), 0
	for _, item := range items {
		score, file, known := r.scoreOf(item, latest[item.ID])
		if !known || !item.Finished() {
			continue
		}
		if scored++; score < r.in.Config.LowConsensus {
			r.out.AddFindings(phase.Finding{
				Rule: ruleLow, Subject: item.ID, Summary: "low-confidence plan executed — review for rework risk",
				Evidence: []phase.Evidence{phase.Cite(file, "consensus score %g, below %g", score, r.in.Config.LowConsensus)},
			})
		}
	}
	r.out.Looked(ruleLow, scored, "scored item", "no item finished this week has a consensus score")
}

// scoreOf returns the item's own consensus score, or else that of its last run.
func (r *review) scoreOf(item workqueue.Item, last run) (score float64, file string, known bool) {
	if written := item.Field(keyScore); written != "" {
		number := strings.TrimSuffix(strings.TrimSuffix(written, "%"), "/100")
		if score, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64); err == nil && score >= 0 &&
			score <= 100 {
			return score, item.Path, true
		}
		r.in.Unreadable(item.Path, fmt.Errorf("%s is %q, not a number from 0 to 100", keyScore, text.Cut(written, 20)))
	}
	if last.Score == nil {
		return 0, "", false
	}
	return *last.Score, last.synthesisPath(), true
}

var resolvedPattern = sync.OnceValue(
	func() *regexp.Regexp { return regexp.MustCompile(`(?im)^[-*#\s]*splits? resolved\b`) })

func (r *review) splitUnresolved(items []workqueue.Item) {
	latest, planned := latestByItem(r.runs), 0
	for _, item := range items {
		last := latest[item.ID]
		if !last.Synthesised {
			continue
		}
		if planned++; len(last.Splits) > 0 && !resolvedPattern().MatchString(item.Body) {
			r.out.AddFindings(phase.Finding{
				Rule:    ruleUnresolved,
				Subject: item.ID,
				Count:   len(last.Splits),
				Summary: "unresolved SPLIT proceeded — log decision and outcome",
				Evidence: []phase.Evidence{
					phase.Cite(last.synthesisPath(), "%s: %s", text.Count(len(last.Splits), "split"),
						text.List(last.Splits, maxEvidence)),
					phase.Cite(item.Path, "is %s, and has no line that starts \"Split resolved\"", item.Status),
				},
			})
		}
	}
	r.out.Looked(ruleUnresolved, planned, "planned item", "no item worked on this week has a synthesis")
}

func (r *review) providerDegraded() {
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
		r.out.AddFindings(phase.Finding{
			Rule:     ruleDegraded,
			Subject:  provider,
			Count:    len(longest),
			Evidence: newest(facts),
			Summary: fmt.Sprintf("provider degraded — check CLI version / auth for %s (%d runs in a row)", provider,
				len(longest)),
		})
	}
	r.out.Looked(ruleDegraded, len(where(r.week, hasStances)), "planned item", noRuns)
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

func hasStances(r run) bool { return len(r.Stances) > 0 }
