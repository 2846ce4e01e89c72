package backlog

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"hubsync/internal/candidates"
	"hubsync/internal/hint"
	"hubsync/internal/records"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

// sourcePrefix, followed by the phase, is the source of every item that the pipeline files.
const sourcePrefix = "comprehensive-learning/phase-"

// History returns the pipeline's own among the items, with dates from git where they lack them.
func History(ctx context.Context, in *phase.Input, items []workqueue.Item) []phase.Filed {
	var filed []phase.Filed
	for _, item := range items {
		if strings.HasPrefix(strings.ToLower(item.Source), sourcePrefix) || item.Fingerprint != "" {
			filed = append(filed, phase.Filed{Item: item, Kind: kindOf(item), Touched: lastDate(item)})
		}
	}
	if err := dateFromGit(ctx, in, filed); err != nil && ctx.Err() == nil {
		in.Warn(hint.Notice{Message: "work items were not dated from git: " + err.Error()})
	}
	return filed
}

// Unpublished returns the pipeline's items that lie in the checkout and are not
// among the published ones: what `learn` filed, a nightly must not file again.
func Unpublished(ctx context.Context, in *phase.Input) ([]phase.Filed, error) {
	onDisk, _, err := workqueue.Read(in.Disk)
	published := map[string]bool{}
	for _, item := range in.Items {
		published[item.Fingerprint] = true
	}
	return History(ctx, in, slices.DeleteFunc(onDisk, func(item workqueue.Item) bool {
		return !item.Unconfirmed || item.Fingerprint == "" || published[item.Fingerprint]
	})), err
}

// kindOf also knows the items that a hub's own scripts filed, which name their type in the title or text.
func kindOf(item workqueue.Item) string {
	if kind := item.Field(keyKind); kind != "" {
		return kind
	}
	domain, _, _ := strings.Cut(strings.ToLower(item.Title), ":")
	domain = strings.TrimSuffix(strings.Trim(domain, "[] "), "s")
	for _, t := range candidates.Types() {
		if domain == string(t) || strings.Contains(item.Body, string(t)+"-candidates.md") {
			return string(t)
		}
	}
	if strings.EqualFold(item.Source, sourcePrefix+strconv.Itoa(phase.Trends)) {
		return phase.KindTrend
	}
	return "other"
}

func lastDate(item workqueue.Item) time.Time {
	last := item.Created
	for _, key := range []string{"updated_at", "updated", "started_at", "last_activity"} {
		if date, err := records.ParseTime(item.Field(key)); err == nil && date.After(last) {
			last = date
		}
	}
	return last
}

func dateFromGit(ctx context.Context, in *phase.Input, filed []phase.Filed) error {
	var paths []string
	for _, item := range filed {
		lacksEnd := item.Finished() && item.Completed.IsZero()
		looksStale := !item.Finished() && !in.Days(in.Config.StaleItemDays).Holds(item.Touched)
		if lacksEnd || looksStale {
			paths = append(paths, item.Path)
		}
	}
	commits, err := in.ItemCommits(ctx, paths)
	for i := range filed {
		if times := commits[filed[i].Path]; len(times) > 0 {
			date(&filed[i], times)
		}
	}
	return err
}

// date fills in what an item lacks from the commits at its path, newest first.
func date(item *phase.Filed, commits []time.Time) {
	first, last := commits[len(commits)-1], commits[0]
	// The commit that adds a dated item is no work on it, however late it came.
	if (item.Touched.IsZero() || len(commits) > 1) && last.After(item.Touched) {
		item.Touched = last
	}
	item.Created = cmp.Or(item.Created, first)
	if item.Finished() && item.Completed.IsZero() {
		item.Completed = last
		// In a folder of finished items, the first commit is the one that moved it there.
		if (workqueue.Item{Folder: item.Folder}).Finished() {
			item.Completed = first
		}
	}
}
