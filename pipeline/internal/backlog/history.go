package backlog

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// sourcePrefix, followed by the phase, is the source of every item that the pipeline files.
const sourcePrefix = "comprehensive-learning/phase-"

// Load reads the work items, and picks out the pipeline's own.
func Load(ctx context.Context, in *rule.Input) error {
	items, damage, err := workqueue.Read(in.Files)
	if err != nil {
		return err
	}
	in.Damaged(damage...)
	in.Items = items
	own := pie.Filter(items, func(item workqueue.Item) bool {
		return strings.HasPrefix(strings.ToLower(item.Source), sourcePrefix) || item.Fingerprint != ""
	})
	if in.Pushed {
		// The nightly must not file again what `learn` has filed in the checkout.
		items, _, err = workqueue.Read(in.Disk)
		own = append(own, pie.Filter(items, func(item workqueue.Item) bool {
			isSame := func(published workqueue.Item) bool { return published.Fingerprint == item.Fingerprint }
			return item.Unconfirmed && item.Fingerprint != "" && !slices.ContainsFunc(own, isSame)
		})...)
	}
	in.Filed = pie.Map(own, func(item workqueue.Item) rule.Filed {
		return rule.Filed{Item: item, Kind: kindOf(item), Touched: lastDate(item)}
	})
	if err := dateFromGit(ctx, in); err != nil && ctx.Err() == nil {
		in.Warn(hint.Notice{Message: "work items were not dated from git: " + err.Error()})
	}
	return err
}

// kindOf also knows the items that a hub's own scripts filed, which name their type in the title or text.
func kindOf(item workqueue.Item) string {
	if kind := item.Field(keyKind); kind != "" {
		return kind
	}
	domain, _, _ := strings.Cut(strings.ToLower(item.Title), ":")
	domain = strings.TrimSuffix(strings.Trim(domain, "[] "), "s")
	for _, t := range workqueue.CandidateTypes() {
		if domain == string(t) || strings.Contains(item.Body, string(t)+"-candidates.md") {
			return string(t)
		}
	}
	if strings.EqualFold(item.Source, sourcePrefix+strconv.Itoa(rule.Trends)) {
		return rule.KindTrend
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

func dateFromGit(ctx context.Context, in *rule.Input) error {
	var paths []string
	for _, item := range in.Filed {
		lacksEnd := item.Finished() && item.Completed.IsZero()
		looksStale := !item.Finished() && !in.Days(in.Config.StaleItemDays).Holds(item.Touched)
		if lacksEnd || looksStale {
			paths = append(paths, item.Path)
		}
	}
	commits, err := in.ItemCommits(ctx, paths)
	for i, item := range in.Filed {
		if times := commits[item.Path]; len(times) > 0 {
			date(&in.Filed[i], times)
		}
	}
	return err
}

// date fills in what an item lacks from the commits at its path, newest first.
func date(item *rule.Filed, commits []time.Time) {
	first, last := commits[len(commits)-1], commits[0]
	// If the item has a date, the commit that added it does not count as work on it.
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

// The states of an item, as the report names them.
const (
	open     = "open"
	stale    = "stale"
	actioned = "actioned"
	rejected = "rejected"
	reopened = "reopened" // by this run
)

func stateOf(in *rule.Input, item rule.Filed) string {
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

// ended returns when a finished item was closed or, failing that, last touched.
func ended(item rule.Filed) time.Time { return cmp.Or(item.Completed, item.Touched) }

// A finished item counts for this long.
const memoryDays = 90

// current returns the items that count for feedback. If a move has left two copies of an item, it returns the
// finished one.
func current(in *rule.Input) []rule.Filed {
	var items []rule.Filed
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
	return slices.DeleteFunc(items, func(item rule.Filed) bool {
		return item.Created.After(in.Now) ||
			item.Finished() && !item.Completed.IsZero() && item.Completed.Before(in.Days(memoryDays).Start)
	})
}

func itemsThatAre(in *rule.Input, states ...string) []rule.Filed {
	return pie.Filter(current(in), func(item rule.Filed) bool { return slices.Contains(states, stateOf(in, item)) })
}

// openCount returns how many of the pipeline's items are open, with those that this run has reopened.
func openCount(in *rule.Input) int {
	again := pie.Filter(in.Earlier.Figures().Items, func(item rule.ItemState) bool { return item.State == reopened })
	return len(itemsThatAre(in, open, stale)) + len(again)
}
