package workqueue

import (
	"fmt"
	"io/fs"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Import returns the changes that add another hub's items to the queue in view. An item whose id is taken gets the
// next free one, and is returned. One that the view has already is left out, so an import can be repeated.
func Import(h *hub.Hub, view fs.FS, items []Item) (set state.Changes, renumbered []Published, err error) {
	set.Depends = []string{hub.QueueDir}
	theirs, _, err := Read(view)
	if err != nil {
		return set, nil, err
	}
	ids, err := newAllocator(h, view)
	if err != nil {
		return set, nil, err
	}
	items = slices.DeleteFunc(slices.Clone(items), Item.Reserved)
	taken, highest := slices.Clone(ids.used), 0
	for _, item := range items {
		ids.used = append(ids.used, item.Number)
	}
	for _, item := range items {
		added, replaces, err := item.imported(theirs, taken, ids)
		if err != nil {
			return set, nil, fmt.Errorf("%s: %w", item.Path, err)
		}
		if added.Path == "" {
			continue
		}
		set.Files = append(set.Files, relocate(replaces, added).Files...)
		taken, highest = append(taken, added.Number), max(highest, added.Number)
		if added.Number != item.Number && replaces == "" {
			renumbered = append(renumbered,
				Published{Created: added.created(), Status: added.Status, Action: "renumbered", Was: item.ID})
		}
	}
	err = raiseLastID(&set, view, highest)
	return set, renumbered, err
}

// imported returns the item as the other queue is to have it, and the path of the copy that it replaces there.
// It returns the zero Item if that queue needs no change.
func (item Item) imported(theirs []Item, taken []int, ids *allocator) (_ Item, replaces string, err error) {
	if item.Waiting() {
		content, err := item.rewritten(field{keyUnconfirmed, nil}, field{keyMovedFrom, nil})
		if err != nil {
			return Item{}, "", err
		}
		item, _ = parseItem(item.Path, content)
	}
	number := item.Number
	switch twin := slices.IndexFunc(theirs, item.isCopiedAs); {
	case twin >= 0 && (theirs[twin].Finished() || !item.Finished()):
		return Item{}, "", nil
	case twin >= 0:
		number, replaces = theirs[twin].Number, theirs[twin].Path
	case number > 0 && slices.Contains(taken, number):
		if number, err = ids.next(); err != nil {
			return Item{}, "", err
		}
	case slices.ContainsFunc(theirs, func(other Item) bool { return other.Path == item.Path }):
		return Item{}, "", nil // a file without an id, such as the queue's own README
	}
	item, err = item.withNumber(number)
	return item, replaces, err
}

// isCopiedAs reports whether other is this item, perhaps under another id.
func (item Item) isCopiedAs(other Item) bool {
	if item.Field(keyUID) != "" || item.Fingerprint != "" {
		return item.sameIdentity(other)
	}
	return item.Title == other.Title && item.Body == other.Body && item.Created.Equal(other.Created)
}
