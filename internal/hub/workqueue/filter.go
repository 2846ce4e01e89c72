package workqueue

import (
	"cmp"
	"slices"
	"strings"
)

// Filter chooses items. The zero value chooses the open ones.
type Filter struct {
	All                           bool     // finished items and reserved ids too
	Statuses, Priorities, Sources []string // any one of each list; a source may be given in part
	Words                         []string // all of them, in the id or the title
}

// Select returns the chosen items, newest first.
func (f Filter) Select(items []Item) []Item {
	chosen := slices.DeleteFunc(append([]Item{}, items...), func(item Item) bool { return !f.allows(item) })
	slices.SortStableFunc(chosen, func(a, b Item) int {
		return cmp.Or(b.Created.Compare(a.Created), b.Number-a.Number)
	})
	return chosen
}

func (f Filter) allows(item Item) bool {
	// Whoever names a status wants to see it, finished or not.
	if !f.All && (item.Reserved() || item.Finished() && len(f.Statuses) == 0) {
		return false
	}
	for _, word := range f.Words {
		if !holds(item.ID+" "+item.Title, word) {
			return false
		}
	}
	return anyOf(f.Statuses, item.Status, strings.EqualFold) &&
		anyOf(f.Priorities, item.Priority, strings.EqualFold) &&
		anyOf(f.Sources, item.Source, holds)
}

func anyOf(wanted []string, value string, matches func(value, wanted string) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(one string) bool { return matches(value, one) })
}

func holds(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
