package state

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// overdueAfter counts from the start of a report's day, in whatever zone, so one missed night passes and two do not.
const overdueAfter = 3 * 24 * time.Hour

// OverdueNightly has one notice if the hub's newest files have no recent report,
// and none otherwise. A new fleet needs no report yet.
func OverdueNightly(h *hub.Hub, files fs.FS) []hint.Notice {
	if reports := pastDates(h.Now(), files, ".md", hub.ReportsDir); len(reports) > 0 {
		newest := slices.MaxFunc(reports, time.Time.Compare)
		if h.Now().Sub(newest) <= overdueAfter {
			return nil
		}
		return []hint.Notice{{
			Message: "the nightly has not run since " + newest.Format(time.DateOnly) + ", as far as this checkout knows",
			Next:    "run `hubsync pull` here, and `hubsync doctor` on the primary",
		}}
	}
	days := pastDates(h.Now(), files, ".jsonl", hub.SignalsDir, hub.CorrectionsDir)
	if h.Configured && len(days) > 0 && h.Now().Sub(slices.MinFunc(days, time.Time.Compare)) > overdueAfter {
		return []hint.Notice{{
			Message: "the nightly has not run yet on " + h.Config.Primary + ", though records have been waiting for days",
			Next:    "run `hubsync nightly` and `hubsync schedule install` there",
		}}
	}
	return nil
}

func pastDates(now time.Time, files fs.FS, extension string, folders ...string) []time.Time {
	dates := records.DatesIn(files, extension, folders...)
	return slices.DeleteFunc(dates, func(day time.Time) bool { return isFuture(day, now) })
}

// isFuture allows for the day that a machine in another zone may be ahead.
func isFuture(day, now time.Time) bool { return day.Sub(now) > 24*time.Hour }

// IsFromFuture reports whether the date in a file's name has not come yet.
func IsFromFuture(name string, now time.Time) bool {
	day, isDated := records.DateInName(name)
	return isDated && isFuture(day, now)
}

// FutureReports has one notice if the files include reports that are dated in the future, and none otherwise.
func FutureReports(now time.Time, files fs.FS) []hint.Notice {
	var names []string
	entries, _ := fs.ReadDir(files, hub.ReportsDir) // a missing folder has none
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".md") && IsFromFuture(name, now) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []hint.Notice{{
		Message: "set aside as dated in the future: " + text.List(names, 3),
		Next: "check the clock here and on the primary; to drop a report, delete its files from " + hub.ReportsDir +
			" on the primary and run `hubsync push --allow-deletes` there",
	}}
}
