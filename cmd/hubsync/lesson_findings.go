package main

import (
	"context"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// findingsNamed returns the findings that have some ids, and the ids that none has. It looks where the user may have
// seen one: in `insights`, with and without --all-history, and in the latest report.
func (b lessonBook) findingsNamed(ctx context.Context, ids []string) (named []pipeline.Insight, _ []string, _ error) {
	take := func(f pipeline.Insight) {
		if at := slices.Index(ids, f.ID); at >= 0 {
			named, ids = append(named, f), slices.Concat(ids[:at], ids[at+1:])
		}
	}
	for _, since := range []time.Time{b.env.Now().AddDate(0, 0, -pipeline.InsightsDays), {}} {
		if len(ids) == 0 {
			return named, nil, nil
		}
		found, err := pipeline.FindInsights(ctx, b.env, b.hub, index.Filter{Since: since})
		if err != nil {
			return nil, nil, err
		}
		for _, f := range found.Findings {
			take(f)
		}
	}
	if b.hub == nil {
		return named, ids, nil
	}
	// Without a report, the ids stay unknown.
	if report, _, _ := fleet.OpenNewest(ctx, b.hub).Report(); report.Learned != nil {
		for _, f := range report.Learned.Phases.All() {
			if f.ID != "" {
				take(pipeline.Insight{ID: f.ID, Project: f.Project})
			}
		}
	}
	return named, ids, nil
}

// dropFinding drops a finding of which the book has no lesson.
func (b lessonBook) dropFinding(ctx context.Context, f pipeline.Insight) error {
	if f.Place.Name == "" && f.Project != "" {
		return b.DropListed(ctx, f.ID, f.Project) // A report gives only the project's name.
	}
	return b.Drop(ctx, f.ID, f.Place)
}
