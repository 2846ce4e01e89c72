package workqueue

import (
	"fmt"
	"io/fs"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Imported is what a queue gains from another hub's.
type Imported struct {
	state.Changes
	// Renumbered are the items that these changes add under another id.
	Renumbered []Published
	// NewIDs also covers those that an earlier import added.
	NewIDs NewIDs
}

// arrival is an item's place in the queue that imports it.
type arrival struct {
	item     Item
	number   int
	replaces string // the path of its copy there
	isThere  bool   // that queue needs no change
}

// Import returns the changes that add another hub's items to the queue in view. An item whose id is taken gets the
// next free one, also where other items name it. One that the view has already is left out, so an import can be
// repeated.
func Import(h *hub.Hub, view fs.FS, items []Item) (Imported, error) {
	imported := Imported{Changes: state.Changes{Depends: []string{hub.QueueDir}}, NewIDs: NewIDs{}}
	arrivals, err := findPlaces(h, view, slices.DeleteFunc(slices.Clone(items), Item.Reserved))
	if err != nil {
		return imported, err
	}
	// If two items had one id, it goes on meaning the first.
	for _, a := range slices.Backward(arrivals) {
		delete(imported.NewIDs, a.item.Number)
		if a.number != a.item.Number {
			imported.NewIDs[a.item.Number] = FormatID(a.number)
		}
	}
	highest := 0
	for _, a := range arrivals {
		if a.isThere {
			continue
		}
		added, err := a.rewritten(imported.NewIDs)
		if err != nil {
			return imported, fmt.Errorf("%s: %w", a.item.Path, err)
		}
		imported.Files = append(imported.Files, relocate(a.replaces, added).Files...)
		highest = max(highest, a.number)
		if a.number != a.item.Number && a.replaces == "" {
			imported.Renumbered = append(imported.Renumbered,
				Published{Created: added.created(), Status: added.Status, Action: "renumbered", Was: a.item.ID})
		}
	}
	err = raiseLastID(&imported.Changes, view, highest)
	return imported, err
}

func findPlaces(h *hub.Hub, view fs.FS, items []Item) (arrivals []arrival, err error) {
	theirs, _, err := Read(view)
	if err != nil {
		return nil, err
	}
	ids, err := newAllocator(h, view)
	if err != nil {
		return nil, err
	}
	taken := slices.Clone(ids.used)
	for _, item := range items {
		ids.used = append(ids.used, item.Number)
	}
	for _, item := range items {
		a := arrival{item: item, number: item.Number}
		switch at := slices.IndexFunc(theirs, item.isCopiedAs); {
		case at >= 0:
			twin := theirs[at]
			a.number, a.replaces, a.isThere = twin.Number, twin.Path, twin.Finished() || !item.Finished()
		case item.Number > 0 && slices.Contains(taken, item.Number):
			if a.number, err = ids.next(); err != nil {
				return nil, fmt.Errorf("%s: %w", item.Path, err)
			}
		default:
			// Both may have a file without an id, such as the queue's own README.
			a.isThere = slices.ContainsFunc(theirs, func(other Item) bool { return other.Path == item.Path })
		}
		arrivals, taken = append(arrivals, a), append(taken, a.number)
	}
	return arrivals, nil
}

// rewritten returns the item as the importing queue is to have it.
func (a arrival) rewritten(ids NewIDs) (Item, error) {
	item, err := a.item, error(nil)
	content := item.content
	if item.Waiting() {
		content, err = item.rewritten(field{keyUnconfirmed, nil}, field{keyMovedFrom, nil})
	}
	if err != nil {
		return Item{}, err
	}
	if item.unread == nil {
		item, _ = parseItem(item.Path, ids.In(content))
	}
	return item.withNumber(a.number)
}

// isCopiedAs reports whether other is this item, perhaps with other ids.
func (item Item) isCopiedAs(other Item) bool {
	if item.Field(keyUID) != "" || item.Fingerprint != "" {
		return item.sameIdentity(other)
	}
	same := func(a, b string) bool {
		return idPattern().ReplaceAllString(a, "") == idPattern().ReplaceAllString(b, "")
	}
	return item.Created.Equal(other.Created) && same(item.Title, other.Title) && same(item.Body, other.Body)
}
