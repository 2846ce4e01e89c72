package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// finding is a finding of `insights` or of a report, with what has become of it.
type finding struct {
	pipeline.Insight
	Facts []fact
	New   bool
	Item  *workItem
}

// fact is a piece of evidence. It may have only a text, or only a place.
type fact struct{ Text, At, Machine string }

func factsAt(places []string) (facts []fact) {
	for _, at := range places {
		facts = append(facts, fact{At: at})
	}
	return facts
}

type findingsData struct {
	analysis
	SinceTyped string // Since, as a filter takes it
	Shown      []finding
	Causes     []causeShare
}

// causeShare is what one cause that a person can do something about has cost.
type causeShare struct {
	Meaning, Share string
	USD            float64
}

func (s *Server) findingsPage(r *http.Request, v *view) error {
	only, err := s.filterOf(v.Query)
	if err != nil {
		return err
	}
	if only.Since.IsZero() && !v.Query.Has("all") {
		only.Since = cmp.Or(only.Until, s.env.Now()).AddDate(0, 0, -pipeline.InsightsDays)
	}
	h, sessions, err := s.reloaded(r.Context())
	if err != nil {
		return err
	}
	var queue []workqueue.Item
	if h != nil {
		queue, _, _ = fleet.OpenNewest(r.Context(), h).Items() // Their own page says what is wrong with them.
	}
	grounds, err := groundsOf(r.Context(), s.env, sessions, queue)
	if err != nil {
		return err
	}
	found, err := s.analyses.get(v.With().Encode(), grounds, s.env.Now(), func() (*pipeline.Insights, error) {
		return pipeline.FindInsights(r.Context(), s.env, h, only)
	})
	if err != nil {
		return err
	}
	itemFor := map[string]*workItem{}
	for _, item := range among(queue, queue) {
		for id := range pipeline.FindingsOf(item.Item, nil) {
			itemFor[id] = item
		}
	}
	data := findingsData{analysis: found, Causes: causesOf(found.Spending)}
	if !found.Since.IsZero() {
		data.SinceTyped = cmp.Or(v.Query.Get("since"), found.Since.Format(time.RFC3339))
	}
	for _, f := range found.Findings {
		data.Shown = append(data.Shown, finding{Insight: f, Facts: factsAt(f.Evidence), Item: itemFor[f.ID]})
	}
	v.Data, v.Warnings = data, found.Warnings
	if found.Sessions == 0 {
		return offerProjects(r.Context(), sessions, v)
	}
	return nil
}

func causesOf(spent pipeline.Spending) (causes []causeShare) {
	for _, cause := range []index.Cause{index.CauseStart, index.CauseColdCache, index.CauseLargeOutput} {
		if usd := spent.ByCause[cause.String()]; spent.USD > 0 {
			causes = append(causes, causeShare{cause.Meaning(), wholePercent(usd / spent.USD), usd})
		}
	}
	slices.SortStableFunc(causes, func(a, b causeShare) int { return cmp.Compare(b.USD, a.USD) })
	return causes
}
