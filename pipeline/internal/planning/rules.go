package planning

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

const (
	ruleSkipped    = "ensemble-skipped"
	ruleLow        = "low-consensus"
	ruleUnresolved = "split-unresolved"
	ruleDegraded   = "provider-degraded"
)

// carriedOut returns the items that were worked on or finished this week.
func (r *review) carriedOut(ctx context.Context) []workqueue.Item {
	week, touched := r.in.Week(0), r.touchedThisWeek()
	committed := sync.OnceValue(func() map[string]bool { return r.committedThisWeek(ctx) })
	var found []workqueue.Item
	for _, id := range slices.Sorted(maps.Keys(r.items)) {
		item, current := r.items[id], false
		working := item.Folder == "working" || slices.Contains([]string{"working", "in-progress", "in_progress", "in progress"}, item.Status)
		switch {
		case item.Rejected() || item.Status == "superseded" || item.Created.After(week.End) || !working && !item.Finished():
		case item.Finished() && !item.Completed.IsZero():
			current = week.Holds(item.Completed)
		case !item.Finished() && item.Created.IsZero():
			current = true
		default:
			started, _ := records.ParseTime(item.Field("started_at"))
			current = touched[id] || week.Holds(item.Created) || week.Holds(started) || committed()[item.Path]
		}
		if current {
			found = append(found, item)
		}
	}
	return found
}

// touchedThisWeek returns the ids of the items that an ensemble planned or a session took up.
func (r *review) touchedThisWeek() map[string]bool {
	touched := map[string]bool{}
	for _, each := range r.week {
		touched[each.Item] = true
	}
	for _, session := range r.in.Activity.Since(r.in.Week(0).Start) {
		for _, work := range session.Work {
			touched[itemID(work.ID)] = true
		}
	}
	return touched
}

// committedThisWeek dates the items that do not say when they were worked on.
func (r *review) committedThisWeek(ctx context.Context) map[string]bool {
	// A commit with more items than this imports or tidies the queue, and finishes nothing.
	const maxItems = 20
	if r.in.Commit == "" {
		return nil
	}
	week := r.in.Week(0)
	commits, err := r.in.Git.Log(ctx, git.LogRequest{Revisions: []string{r.in.Commit}, Since: week.Start, Until: week.End, Paths: []string{hub.QueueDir}, WithPaths: true})
	if err != nil {
		r.in.Warn(hint.Notice{Message: "the planning rules leave out undated items: " + err.Error(), Next: "check the repository with `git fsck`"})
	}
	paths := map[string]bool{}
	for _, commit := range commits {
		touched := slices.DeleteFunc(commit.Paths, func(path string) bool { return hub.Within(path, hub.QueueDir+"/assets", hub.QueueDir+"/logs") })
		for _, path := range touched {
			paths[path] = paths[path] || len(touched) <= maxItems
		}
	}
	return paths
}

func (r *review) ensembleSkipped(items []workqueue.Item) {
	routed := 0
	for _, item := range items {
		route := strings.TrimPrefix(strings.ToUpper(item.Field("route")), "ROUTE ")
		if route == "" {
			continue
		}
		routed++
		setting := strings.ToLower(item.Field("plan_ensemble"))
		if (route == "B" || route == "C") && setting != "true" && setting != "yes" {
			if setting == "" {
				setting = "not set"
			}
			r.out.Add(phase.Finding{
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
			r.out.Add(phase.Finding{
				Rule: ruleLow, Subject: item.ID, Summary: "low-confidence plan executed — review for rework risk",
				Evidence: []phase.Evidence{phase.Cite(file, "consensus score %g, below %g", score, r.in.Config.LowConsensus)},
			})
		}
	}
	r.out.Looked(ruleLow, scored, "scored item", "no item finished this week has a consensus score")
}

// scoreOf returns the item's own consensus score, or else that of its last run.
func (r *review) scoreOf(item workqueue.Item, last run) (score float64, file string, known bool) {
	if written := item.Field("ensemble_consensus_score"); written != "" {
		number := strings.TrimSuffix(strings.TrimSuffix(written, "%"), "/100")
		if score, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64); err == nil && score >= 0 && score <= 100 {
			return score, item.Path, true
		}
		r.in.Unreadable(item.Path, fmt.Errorf("ensemble_consensus_score is %q, not a number from 0 to 100", text.Cut(written, 20)))
	}
	if last.Score == nil {
		return 0, "", false
	}
	return *last.Score, last.synthesisPath(), true
}

var resolvedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?im)^[-*#\s]*splits? resolved\b`) })

func (r *review) splitUnresolved(items []workqueue.Item) {
	latest, planned := latestByItem(r.runs), 0
	for _, item := range items {
		last := latest[item.ID]
		if !last.Synthesised {
			continue
		}
		if planned++; len(last.Splits) > 0 && !resolvedPattern().MatchString(item.Body) {
			r.out.Add(phase.Finding{
				Rule: ruleUnresolved, Subject: item.ID, Count: len(last.Splits), Summary: "unresolved SPLIT proceeded — log decision and outcome",
				Evidence: []phase.Evidence{
					phase.Cite(last.synthesisPath(), "%s: %s", text.Count(len(last.Splits), "split"), text.List(last.Splits, maxEvidence)),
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
		r.out.Add(phase.Finding{
			Rule: ruleDegraded, Subject: provider, Count: len(longest), Evidence: newest(facts),
			Summary: fmt.Sprintf("provider degraded — check CLI version / auth for %s (%d runs in a row)", provider, len(longest)),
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
			if streak = append(streak, each); window.Holds(each.Time) && len(streak) > len(longest) {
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
