package backlog

import (
	"maps"
	"math"
	"slices"

	"hubsync/internal/candidates"
	"hubsync/pipeline/internal/phase"
)

const (
	// Every two ignored items beyond those actioned raise a threshold by one, up to maxRaise.
	ignoredPerStep = 2
	maxRaise       = 2
	// This many growing candidates without an item lower it by one.
	starvedPerStep = 3
	// A finished item counts for this long.
	memoryDays = 90
)

// Standing is how one type of item has fared. It is worked out afresh from the
// queue, the ledger and the reports, so running twice never moves a threshold twice.
type Standing struct {
	Actioned, Stale, Rejected int
	// Starved are the candidates that grew on a later night, and are still under the threshold.
	Starved []*Candidate
	// Ignored means that night after night has found stale items of the type.
	Ignored bool
	// Adjustment is added to the type's threshold. It is from -1 to 3.
	Adjustment int
}

// Score is the share of decided items that were actioned, drawn towards 0.5 while there are few.
func (s Standing) Score() float64 {
	return math.Round(100*float64(s.Actioned+1)/float64(s.Actioned+s.Stale+s.Rejected+2)) / 100
}

// Standings holds each type that has decided or stale items, or growing candidates.
type Standings map[string]Standing

// Kinds returns the types in order.
func (s Standings) Kinds() []string { return slices.Sorted(maps.Keys(s)) }

// hasThreshold reports whether a type's adjustment is used: trends and escalations have rules of their own.
func hasThreshold(kind string) bool {
	return kind == phase.KindCodeQuality || slices.Contains(candidates.Types(), candidates.Type(kind))
}

// Adjustment returns what feedback adds to the threshold of a type of item.
func Adjustment(in *phase.Input, kind string) int { return assess(in, nil)[kind].Adjustment }

// assess works out every type's standing.
func assess(in *phase.Input, waiting Ledger) Standings {
	standings := Standings{}
	for _, item := range current(in) {
		s := standings[item.Kind]
		switch stateOf(in, item) {
		case actioned:
			s.Actioned++
		case rejected:
			s.Rejected++
		case stale:
			s.Stale++
		case open:
			// It has no say yet, so filing an item moves no score.
			continue
		}
		standings[item.Kind] = s
	}
	for kind, s := range standings {
		if hasThreshold(kind) {
			s.Adjustment = min(maxRaise, max(0, s.Stale+s.Rejected-s.Actioned)/ignoredPerStep)
			s.Ignored = s.Stale > 0 && staleEveryNight(in, kind)
			if s.Ignored {
				s.Adjustment++
			}
			standings[kind] = s
		}
	}
	standings.addStarved(in, waiting)
	return standings
}

func (s Standings) addStarved(in *phase.Input, waiting Ledger) {
	for _, candidate := range waiting.Sorted() {
		standing := s[string(candidate.Type)]
		if in.Days(in.Config.StaleItemDays).Holds(candidate.LastRise) &&
			candidate.Count() <= in.Config.CandidateThreshold+standing.Adjustment {
			standing.Starved = append(standing.Starved, candidate)
			s[string(candidate.Type)] = standing
		}
	}
	for kind, standing := range s {
		// Something seen once is never filed unless the config itself says so.
		if len(standing.Starved) >= starvedPerStep && standing.Stale == 0 &&
			in.Config.CandidateThreshold+standing.Adjustment > 1 {
			standing.Adjustment--
			s[kind] = standing
		}
	}
}

func staleEveryNight(in *phase.Input, kind string) bool {
	nights := in.Nights(phase.Feedback, in.Config.ReviewStaleNights)
	for _, night := range nights {
		if !slices.ContainsFunc(night.Phases.Findings(ruleStale), func(f phase.Finding) bool { return f.Group == kind }) {
			return false
		}
	}
	return len(nights) == in.Config.ReviewStaleNights
}

type state string

const (
	open     state = "open"
	stale    state = "stale"
	actioned state = "actioned"
	rejected state = "rejected"
	reopened state = "reopened" // by this run
)

func stateOf(in *phase.Input, item phase.Filed) state {
	switch {
	case item.Rejected():
		return rejected
	case item.Finished():
		return actioned
	case item.Status == "pending" && item.Folder != "working" && item.Folder != "blocked" &&
		!item.Touched.IsZero() && item.Touched.Before(in.Days(in.Config.StaleItemDays).Start):
		return stale
	}
	return open
}

// current returns the items that feedback goes by, each once: of the copies that a move leaves, the finished one.
func current(in *phase.Input) []phase.Filed {
	var items []phase.Filed
	index := map[[2]string]int{}
	for _, item := range in.Filed {
		key := [2]string{item.ID, item.Title}
		if i, copied := index[key]; !copied {
			index[key] = len(items)
			items = append(items, item)
		} else if item.Finished() {
			items[i] = item
		}
	}
	return slices.DeleteFunc(items, func(item phase.Filed) bool {
		return item.Created.After(in.Now) ||
			item.Finished() && !item.Completed.IsZero() && item.Completed.Before(in.Days(memoryDays).Start)
	})
}

// openCount returns how many of the pipeline's items are open, with those that this run has reopened.
func openCount(in *phase.Input) (count int) {
	for _, item := range current(in) {
		if !item.Finished() {
			count++
		}
	}
	for _, item := range in.Earlier.Figures().Items {
		if item.State == string(reopened) {
			count++
		}
	}
	return count
}
