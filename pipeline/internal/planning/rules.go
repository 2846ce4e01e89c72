package planning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

var itemRules = []rule.Rule{{
	Name: "ensemble-skipped", Phase: rule.Insights,
	Input:  counting(routed, "routed item", "no item with a route was worked on this week"),
	Check:  checking(ensembleSkipped),
	Advice: "Plan items of routes B and C with the ensemble.",
}, {
	Name: "low-consensus", Phase: rule.Insights,
	Input:  counting(scored, "scored item", "no item finished this week has a consensus score"),
	Check:  checking(lowConsensus),
	Advice: "Review the result, since the planners disagreed.",
}, {
	Name: "split-unresolved", Phase: rule.Insights,
	Input:  counting(planned, "planned item", "no item worked on this week has a synthesis"),
	Check:  checking(splitUnresolved),
	Advice: `Write what was decided in the item, on a line that starts "Split resolved".`,
}, {
	Name: "provider-degraded", Phase: rule.Insights,
	Input:  counting(withStances, "planned item", noRuns),
	Check:  checking(providerDegraded),
	Advice: "Check that the provider's CLI is installed and logged in.",
}}

const (
	keyRoute = "route"
	keyScore = "ensemble_consensus_score"
)

func routed(r *review) []workqueue.Item {
	return pie.Filter(r.carriedOut, func(item workqueue.Item) bool { return item.Field(keyRoute) != "" })
}

func ensembleSkipped(r *review) (verdict rule.Verdict) {
	items := routed(r)
	for _, item := range items {
		route := strings.TrimPrefix(strings.ToUpper(item.Field(keyRoute)), "ROUTE ")
		setting := cmp.Or(strings.ToLower(item.Field("plan_ensemble")), "not set")
		if (route == "B" || route == "C") && setting != "true" && setting != "yes" {
			verdict.Add(flag(item.ID, "ensemble gate bypassed — plan confidence unknown", 0,
				rule.Cite(item.Path, "route %s, %s, plan_ensemble %s", route, item.Status, setting)))
		}
	}
	if hits := len(verdict.Findings); rule.IsUsual(hits, len(items)) {
		verdict.Looked = fmt.Sprintf("%d of %d items with a route bypassed the ensemble gate", hits, len(items))
		verdict.Findings = []rule.Finding{{Subject: "most items", Summary: verdict.Looked, Count: hits, Info: true}}
	}
	return verdict
}

func flag(subject, summary string, count int, facts ...rule.Evidence) rule.Finding {
	return rule.Finding{Subject: subject, Summary: summary, Count: count, Evidence: rule.Newest(facts)}
}

func scored(r *review) []workqueue.Item {
	return pie.Filter(r.carriedOut, func(item workqueue.Item) bool {
		_, file := r.scoreOf(item)
		return file != "" && item.Finished()
	})
}

func lowConsensus(r *review) (verdict rule.Verdict) {
	for _, item := range scored(r) {
		if score, file := r.scoreOf(item); score < r.in.Config.LowConsensus {
			verdict.Add(flag(item.ID, "low-confidence plan executed — review for rework risk", 0,
				rule.Cite(file, "consensus score %g, below %g", score, r.in.Config.LowConsensus)))
		}
	}
	return verdict
}

// scoreOf returns the item's own consensus score, or else that of its last run. Without either the file is "".
func (r *review) scoreOf(item workqueue.Item) (score float64, file string) {
	if written := item.Field(keyScore); written != "" {
		number := strings.TrimSuffix(strings.TrimSuffix(written, "%"), "/100")
		score, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
		if err == nil && score >= 0 && score <= 100 {
			return score, item.Path
		}
		r.in.Unreadable(item.Path, fmt.Errorf("%s is %q, not a number from 0 to 100", keyScore, text.Cut(written, 20)))
	}
	if last := r.latest[item.ID]; last.Score != nil {
		return *last.Score, last.synthesisPath()
	}
	return 0, ""
}

var resolvedPattern = text.Pattern(`(?im)^[-*#\s]*splits? resolved\b`)

func planned(r *review) []workqueue.Item {
	return pie.Filter(r.carriedOut, func(item workqueue.Item) bool { return r.latest[item.ID].Synthesised })
}

func splitUnresolved(r *review) (verdict rule.Verdict) {
	for _, item := range planned(r) {
		if last := r.latest[item.ID]; len(last.Splits) > 0 && !resolvedPattern().MatchString(item.Body) {
			verdict.Add(flag(item.ID, "unresolved SPLIT proceeded — log decision and outcome", len(last.Splits),
				rule.Cite(last.synthesisPath(), "%s: %s", text.Count(len(last.Splits), "split"), text.List(last.Splits, 5)),
				rule.Cite(item.Path, `is %s, and has no line that starts "Split resolved"`, item.Status)))
		}
	}
	return verdict
}

func withStances(r *review) []run {
	return pie.Filter(r.week, func(each run) bool { return len(each.Stances) > 0 })
}

func providerDegraded(r *review) (verdict rule.Verdict) {
	// A CLI is missing on one machine at a time, so each machine's runs are looked at separately.
	sequences := pie.GroupBy(r.runs, func(each run) string { return each.Machine })
	sequences[""] = r.runs
	for provider := range rule.InOrder(byProvider(r.week)) {
		if facts := longestSilence(sequences, provider, r.in.Week(0)); len(facts) >= max(1, r.in.Config.DegradedRuns) {
			summary := fmt.Sprintf("provider degraded — check CLI version / auth for %s (%d runs in a row)",
				provider, len(facts))
			verdict.Add(flag(provider, summary, len(facts), facts...))
		}
	}
	return verdict
}

// longestSilence cites the longest row of runs without output from the provider that reaches into the window.
func longestSilence(sequences map[string][]run, provider string, window rule.Window) (longest []rule.Evidence) {
	for _, runs := range rule.InOrder(sequences) {
		var streak []rule.Evidence
		for _, each := range byProvider(runs)[provider] {
			if each.ended(provider, answered) && !each.ended(provider, noOutput) {
				streak = nil
				continue
			}
			streak = append(streak, rule.Cite(each.Folder, "no output on %s", each.Machine))
			if window.Holds(each.Time) && len(streak) > len(longest) {
				longest = streak
			}
		}
	}
	return longest
}

// byProvider returns the runs in which each provider was asked.
func byProvider(runs []run) map[string][]run {
	asked := map[string][]run{}
	for _, each := range runs {
		for _, stance := range rule.Distinct(slices.Collect(maps.Keys(each.Stances)), providerOf) {
			asked[providerOf(stance)] = append(asked[providerOf(stance)], each)
		}
	}
	return asked
}

// ended reports whether any of a provider's stances had an outcome.
func (r *run) ended(provider string, how outcome) bool {
	for stance, ended := range r.Stances {
		if ended == how && providerOf(stance) == provider {
			return true
		}
	}
	return false
}
