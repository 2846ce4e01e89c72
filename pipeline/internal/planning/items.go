package planning

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// maxBatch is as many items as are finished together. More are an import or a tidying of the queue.
const maxBatch = 20

// itemsByID prefers the finished copy of an item that a move left in two places.
func itemsByID(items []workqueue.Item) map[string]workqueue.Item {
	byID := map[string]workqueue.Item{}
	for _, item := range items {
		if known, repeated := byID[item.ID]; !item.Reserved() && (!repeated || !known.Finished()) {
			byID[item.ID] = item
		}
	}
	return byID
}

// workedOn returns the items that were worked on or finished this week.
func (r *review) workedOn(ctx context.Context) (found []workqueue.Item) {
	week, touched := r.in.Week(0), r.touchedThisWeek()
	committed := sync.OnceValue(func() map[string]bool { return r.committedThisWeek(ctx) })
	uncommitted := sync.OnceValue(func() []string { return r.justFinished(ctx) })
	for id, item := range rule.InOrder(r.items) {
		working := item.Folder == "working" ||
			slices.Contains([]string{"working", "in-progress", "in_progress", "in progress"}, item.Status)
		current := false
		switch {
		case item.Rejected() || item.Status == "superseded" || item.Created.After(week.End) || !working && !item.Finished():
		case item.Finished() && !item.Completed.IsZero():
			current = week.Holds(item.Completed)
		case !item.Finished() && item.Created.IsZero():
			current = true
		default:
			started, _ := records.ParseTime(item.Field("started_at"))
			current = touched[id] || week.Holds(item.Created) || week.Holds(started) || committed()[item.Path] ||
				slices.Contains(uncommitted(), item.Path)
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
			touched[workqueue.CanonicalID(work.ID)] = true
		}
	}
	return touched
}

// committedThisWeek dates the items that do not say when they were worked on.
func (r *review) committedThisWeek(ctx context.Context) map[string]bool {
	commits, err := r.in.Commits(ctx, r.in.Week(0), hub.QueueDir)
	if err != nil {
		r.warnUndated(err)
	}
	paths := map[string]bool{}
	for _, commit := range commits {
		touched := slices.DeleteFunc(commit.Paths,
			func(path string) bool { return hub.Within(path, hub.QueueDir+"/assets", hub.QueueDir+"/logs") })
		for _, path := range touched {
			paths[path] = paths[path] || len(touched) <= maxBatch
		}
	}
	return paths
}

// justFinished returns the paths of the finished items that a rule could flag and that nothing
// shows to be old: not their frontmatter, not a folder such as archive/2031-01, and not a commit.
func (r *review) justFinished(ctx context.Context) []string {
	var paths []string
	for _, item := range r.items {
		month, err := time.Parse("2006-01", path.Base(path.Dir(item.Path)))
		filedAway := err == nil && month.AddDate(0, 1, 0).Before(r.in.Week(0).Start)
		undated := item.Created.IsZero() && item.Completed.IsZero() && item.Field("started_at") == ""
		if item.Finished() && undated && !filedAway && item.Field(keyRoute)+item.Field(keyScore) != "" {
			paths = append(paths, item.Path)
		}
	}
	commits, err := r.in.ItemCommits(ctx, paths)
	if err != nil {
		r.warnUndated(err)
		return nil
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return commits[path] != nil })
	if len(paths) > maxBatch {
		return nil
	}
	return paths
}

func (r *review) warnUndated(cause error) {
	r.in.Warn(hint.Notice{
		Message: "the planning rules leave out undated items: " + cause.Error(),
		Next:    "check the repository with `git fsck`",
	})
}
