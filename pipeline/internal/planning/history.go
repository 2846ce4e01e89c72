package planning

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

const (
	historyFile    = hub.PipelineDir + "/planning-history.json"
	historyVersion = 1
	historyDays    = 90
	maxRuns        = 1000
	maxOlder       = 5000
)

// runLog gives the runs their dates. Their files carry no date and a rerun overwrites them, so a run is dated by
// the night on which it was first seen.
type runLog struct {
	Version int   `json:"version"`
	Runs    []run `json:"runs"` // oldest first
	// Older holds the digests of expired runs, whose files would otherwise pass for new.
	Older []string `json:"older,omitempty"`
}

// updateHistory adds the runs that are new, and returns all up to the clock, oldest first.
func updateHistory(in *rule.Input, items map[string]workqueue.Item) ([]run, error) {
	past := runLog{Version: historyVersion}
	if err := in.Recall(historyFile, historyVersion, &past); err != nil {
		return nil, err
	}
	known, plans := map[string]bool{}, map[string]string{}
	for _, digest := range slices.Concat(past.Older, pie.Map(past.Runs, func(r run) string { return r.Digest })) {
		known[digest] = true
	}
	for _, r := range readResults(in) {
		plans[r.Digest] = r.plan
		if !known[r.Digest] {
			known[r.Digest] = true
			r.Time = in.Now.UTC().Truncate(time.Second)
			// An item was planned before it was finished. Using that date keeps the first night from taking old results for
			// this week's.
			if done := items[r.Item].Completed; !done.IsZero() && done.Before(r.Time) {
				r.Time = done.UTC()
			}
			past.Runs = append(past.Runs, r)
		}
	}
	if len(known) == 0 {
		return nil, nil
	}
	past.tidy(in.Days(historyDays).Start, plans)
	for i := range past.Runs {
		past.Runs[i].plan = plans[past.Runs[i].Digest]
	}
	err := in.Remember(historyFile, past)
	return slices.DeleteFunc(past.Runs, func(r run) bool { return r.Time.After(in.Now) }), err
}

// tidy sorts the runs and lets old ones expire. The keys of present are the digests whose files are still there.
func (h *runLog) tidy(horizon time.Time, present map[string]string) {
	// Runs of one night go by their items, whose numbers rise with time.
	slices.SortStableFunc(h.Runs, func(a, b run) int {
		return cmp.Or(a.Time.Compare(b.Time), len(a.Item)-len(b.Item), strings.Compare(a.Item, b.Item))
	})
	last, kept := latestByItem(h.Runs), []run{}
	for i, r := range h.Runs {
		// If one night saw a run half finished and a later night saw it complete, they are one run.
		halfway := !r.Synthesised && last[r.Item].Digest != r.Digest && r.isPartOf(last[r.Item])
		if halfway || r.Time.Before(horizon) || i < len(h.Runs)-maxRuns {
			h.Older = append(h.Older, r.Digest)
		} else {
			kept = append(kept, r)
		}
	}
	h.Runs = kept
	excess := len(h.Older) - maxOlder
	h.Older = slices.DeleteFunc(h.Older, func(digest string) bool {
		if _, there := present[digest]; there || excess <= 0 {
			return false
		}
		excess--
		return true
	})
}

// isPartOf reports whether later has more than r, and contradicts none of it.
func (r *run) isPartOf(later run) bool {
	for stance, ended := range r.Stances {
		if ended != failed && later.Stances[stance] != ended {
			return false
		}
	}
	return later.Synthesised || len(later.Stances) > len(r.Stances)
}

func latestByItem(runs []run) map[string]run {
	latest := map[string]run{}
	for _, r := range runs {
		latest[r.Item] = r
	}
	return latest
}

// itemsIn returns each item's last run in a window, so that a rerun does not count it twice.
func itemsIn(runs []run, window rule.Window) []run {
	runs = pie.Filter(runs, func(r run) bool { return window.Holds(r.Time) })
	latest := latestByItem(runs)
	return slices.DeleteFunc(runs, func(r run) bool { return latest[r.Item].Digest != r.Digest })
}
