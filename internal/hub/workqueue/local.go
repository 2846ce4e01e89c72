package workqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

// A person's command changes the working tree first, and marks the item. Publish
// then carries it to the remote, so being offline or killed only delays it.

const maxTitleLength = 300

// Priorities are those that a person may give a new item.
func Priorities() []string { return []string{"low", "medium", "high", "critical"} }

// Check rejects a person's draft whose title could not name an item, or whose priority is unknown.
func (d Draft) Check() error {
	switch length := utf8.RuneCountInString(text.Line(d.Title)); {
	case length == 0:
		return errors.New("the title is empty")
	case length > maxTitleLength:
		return fmt.Errorf("the title has %d characters, and the limit is %d", length, maxTitleLength)
	case d.Priority != "" && !slices.Contains(Priorities(), d.Priority):
		return fmt.Errorf("the priority is %q, which is none of %s", d.Priority, strings.Join(Priorities(), ", "))
	}
	return nil
}

// New files an unconfirmed item in the working tree.
func New(ctx context.Context, h *hub.Hub, draft Draft) (Item, error) {
	unlock, err := Lock(ctx, h)
	if err != nil {
		return Item{}, err
	}
	defer unlock()
	draft.Body = cmp.Or(draft.Body, "## Description\n\n## Acceptance Criteria\n")
	draft.Fields = map[string]string{keyUID: records.NewID()}
	_, set, err := File(h, h.WorkingTree(), []Draft{draft}, true)
	if err != nil {
		return Item{}, err
	}
	item, _ := parseItem(set.Files[0].Path, set.Files[0].Content)
	return item, set.Apply(h.Root)
}

// Current returns a new or moved item as it is now. Any run's Publish may have renumbered it. If the checkout has to
// stay behind the remote, the published item has also left the working tree.
func Current(ctx context.Context, h *hub.Hub, item Item) (Item, error) {
	unlock, err := lockQueue(ctx, h)
	if err != nil {
		return Item{}, err
	}
	defer unlock()
	published, _ := state.Fetched(h).Published()
	for _, view := range []fs.FS{h.WorkingTree(), published} {
		if there, _ := readItem(view, item.Path); there.unread == nil && there.Status == item.Status &&
			there.Title == item.Title && there.Field(keyUID) == item.Field(keyUID) {
			return there, nil
		}
	}
	ours, oursErr := readFrom(h.WorkingTree(), 0)
	theirs, theirsErr := readFrom(published, 0)
	waiting := slices.DeleteFunc(slices.Clone(ours), func(other Item) bool { return !other.Waiting() })
	items := slices.Concat(waiting, theirs, ours)
	for _, same := range []func(Item) bool{
		item.sameIdentity,
		func(other Item) bool { return other.Title == item.Title && other.Number >= item.Number },
	} {
		if i := slices.IndexFunc(items, same); i >= 0 {
			return items[i], nil
		}
	}
	return item, errors.Join(oursErr, theirsErr)
}

// A Stage is where an item can be moved to.
type Stage struct{ status, folder, dateKey string }

// The stages of an item after it was filed.
var (
	Working  = Stage{"working", "working", "started_at"}
	Done     = Stage{"done", "done", "completed_at"}
	Rejected = Stage{"rejected", "archive", "completed_at"}
)

// Move dates an item and moves it to a stage in the working tree. The item may
// come from another view, if this checkout does not have it yet. The reason may be "".
func Move(ctx context.Context, h *hub.Hub, item Item, to Stage, reason string) (Item, error) {
	reason = text.Line(reason)
	target := path.Join(hub.QueueDir, to.folder, path.Base(item.Path))
	if item.Status == to.status && item.Folder == to.folder && (reason == "" || reason == item.Reason) {
		return item, nil
	}
	unlock, err := Lock(ctx, h)
	if err != nil {
		return Item{}, err
	}
	defer unlock()
	if _, err := fs.Stat(h.WorkingTree(), target); err == nil && target != item.Path {
		return Item{}, hint.With(fmt.Errorf("%s cannot move, because %s is in the way", item.Path, target),
			"delete the copy, or give one of them a new id; `hubsync wrk check` lists all such ids")
	}

	fields := []field{{"status", to.status}, {to.dateKey, stamp(h)}}
	if to == Working && !item.Completed.IsZero() {
		fields = append(fields, field{"completed_at", nil}, field{"completed", nil}, field{keyReason, nil})
	}
	if reason != "" {
		fields = append(fields, field{keyReason, reason})
	}
	if !item.Waiting() {
		fields = append(fields, field{keyMovedFrom, item.Path})
	}
	content, err := item.rewritten(fields...)
	if err != nil {
		return Item{}, hint.With(fmt.Errorf("%s: %w", item.Path, err), "correct the file, then try again")
	}
	moved, _ := parseItem(target, content)
	return moved, relocate(item.Path, moved).Apply(h.Root)
}

// relocate writes the item before it removes the file that it was, so that a crash leaves at least one.
func relocate(from string, item Item) state.Changes {
	set := state.Changes{Files: []state.Change{{Path: item.Path, Content: item.content}}}
	if from != "" && from != item.Path {
		set.Files = append(set.Files, state.Change{Path: from, Remove: true})
	}
	return set
}
