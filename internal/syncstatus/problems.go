package syncstatus

import (
	"fmt"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/records"
)

// Problems says whether pushes are failing, and whether the checkout cannot settle.
func (s Status) Problems() (problems []hint.Notice) {
	if s.Failure != nil {
		problems = append(problems, hint.Notice{
			Message: fmt.Sprintf("pushes have been failing since %s: %s", s.FailingSince.Format(time.DateOnly),
				s.Failure.Message),
			Next: s.Failure.Next,
		})
	}
	if s.Blocked != nil {
		problems = append(problems, *s.Blocked)
	}
	return problems
}

// overdueAfter counts from the start of a report's day, in whatever zone, so one missed night passes and two do not.
const overdueAfter = 3 * 24 * time.Hour

// OverdueNightly has one notice if the checkout has no recent report, and none otherwise. A new fleet needs no report yet.
func OverdueNightly(h *hub.Hub) []hint.Notice {
	next := "run `hubsync pull` here, and `hubsync doctor` on the primary"
	if reports := records.DatesIn(h.WorkingTree(), ".md", hub.ReportsDir); len(reports) > 0 {
		if newest := reports[len(reports)-1]; h.Now().Sub(newest) > overdueAfter {
			return []hint.Notice{
				{
					Message: "the nightly has not run since " + newest.Format(time.DateOnly) + ", as far as this checkout knows",
					Next:    next,
				},
			}
		}
		return nil
	}
	days := records.DatesIn(h.WorkingTree(), ".jsonl", hub.SignalsDir, hub.CorrectionsDir)
	if h.Configured && len(days) > 0 && h.Now().Sub(days[0]) > overdueAfter {
		return []hint.Notice{{
			Message: "the nightly has not run yet on " + h.Config.Primary + ", though records have been waiting for days",
			Next:    "run `hubsync nightly` and `hubsync schedule install` there",
		}}
	}
	return nil
}
