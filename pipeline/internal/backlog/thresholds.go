package backlog

import (
	"maps"
	"math"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

const (
	// Every two ignored items beyond those actioned raise a threshold by one, up to maxRaise.
	ignoredPerStep = 2
	maxRaise       = 2
	// This many growing candidates without an item lower it by one.
	starvedPerStep = 3
)

// standing is how one type of item has fared, with the keys under which it is saved. It is worked out afresh from
// the queue, the ledger and the reports, so running twice never moves a threshold twice.
type standing struct {
	// Score is the share of decided items that were actioned, drawn towards 0.5 while there are few.
	Score      float64 `yaml:"score"`
	Actioned   int     `yaml:"actioned"`
	Stale      int     `yaml:"stale"`
	Rejected   int     `yaml:"rejected"`
	Adjustment int     `yaml:"threshold_adjustment"` // from -1 to 3

	starved []*candidate // those that grew on a later night, and are still under the threshold
	ignored bool         // night after night has found stale items of the type
}

// standings holds each type that has decided or stale items, or growing candidates.
type standings = map[string]standing

// hasThreshold reports whether a type's adjustment is used: trends and escalations have rules of their own.
func hasThreshold(kind string) bool {
	return kind == rule.KindCodeQuality || slices.Contains(workqueue.CandidateTypes(), workqueue.CandidateType(kind))
}

// Adjustment returns what feedback adds to the threshold of a type of item.
func Adjustment(in *rule.Input, kind string) int { return assess(in, nil)[kind].Adjustment }

func assess(in *rule.Input, waiting []*candidate) standings {
	items := pie.GroupBy(current(in), func(item rule.Filed) string { return item.Kind })
	unfiled := pie.GroupBy(waiting, func(c *candidate) string { return string(c.Type) })
	all := standings{}
	for _, kind := range slices.AppendSeq(slices.Collect(maps.Keys(items)), maps.Keys(unfiled)) {
		// Open items do not count, so filing one does not change the score.
		if s := standingOf(in, kind, items[kind], unfiled[kind]); s.Actioned+s.Stale+s.Rejected+len(s.starved) > 0 {
			all[kind] = s
		}
	}
	return all
}

func standingOf(in *rule.Input, kind string, items []rule.Filed, waiting []*candidate) standing {
	byState := pie.GroupBy(items, func(item rule.Filed) string { return stateOf(in, item) })
	s := standing{Actioned: len(byState[actioned]), Stale: len(byState[stale]), Rejected: len(byState[rejected])}
	s.Score = math.Round(100*float64(s.Actioned+1)/float64(s.Actioned+s.Stale+s.Rejected+2)) / 100
	if hasThreshold(kind) {
		s.Adjustment = min(maxRaise, max(0, s.Stale+s.Rejected-s.Actioned)/ignoredPerStep)
		s.ignored = s.Stale > 0 && staleEveryNight(in, kind)
	}
	if s.ignored {
		s.Adjustment++
	}
	threshold := in.Config.CandidateThreshold + s.Adjustment
	s.starved = pie.Filter(waiting, func(c *candidate) bool {
		return in.Days(in.Config.StaleItemDays).Holds(c.LastRise) && c.count() <= threshold
	})
	// Something seen once is never filed unless the config itself says so.
	if len(s.starved) >= starvedPerStep && s.Stale == 0 && threshold > 1 {
		s.Adjustment--
	}
	return s
}

func staleEveryNight(in *rule.Input, kind string) bool {
	nights := in.Nights(rule.Feedback, in.Config.ReviewStaleNights)
	for _, night := range nights {
		if !slices.ContainsFunc(night.Phases.Findings(ruleStale), func(f rule.Finding) bool { return f.Group == kind }) {
			return false
		}
	}
	return len(nights) == in.Config.ReviewStaleNights
}
