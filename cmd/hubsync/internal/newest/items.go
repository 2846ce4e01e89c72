package newest

import (
	"slices"

	"hubsync/internal/hint"
	"hubsync/internal/records"
	"hubsync/internal/workqueue"
)

// Items returns the work queue in the order of its ids, with a notice for each file that is partly unreadable.
func (s *State) Items() ([]workqueue.Item, []hint.Notice, error) {
	items, damage, err := s.readQueue()
	slices.SortStableFunc(items, func(a, b workqueue.Item) int { return a.Number - b.Number })
	var notices []hint.Notice
	for _, d := range damage {
		notice := hint.Notice{Message: d.String(), Next: "correct the file"}
		isShown := slices.ContainsFunc(items, func(item workqueue.Item) bool { return item.Path == d.File })
		if isShown && !slices.Contains(notices, notice) {
			notices = append(notices, notice)
		}
	}
	return items, notices, err
}

func (s *State) readQueue() ([]workqueue.Item, []records.Damage, error) {
	ours, damage, err := workqueue.Read(s.hub.WorkingTree())
	if err != nil || s.syncer == nil {
		return ours, damage, err
	}
	base, err := s.syncer.Base()
	if err != nil || base.Commit == s.fetched.Commit {
		return ours, damage, err
	}
	common, _, err := workqueue.Read(base)
	if err != nil {
		return nil, nil, err
	}
	theirs, theirDamage, err := workqueue.Read(s.fetched)
	return mergeQueues(common, ours, theirs), append(damage, theirDamage...), err
}

// mergeQueues takes an id's files from the remote if they changed there since the common commit, and otherwise
// from the checkout. An item that was filed or moved here and waits to be published is always shown.
func mergeQueues(common, ours, theirs []workqueue.Item) []workqueue.Item {
	before, after := byID(common), byID(theirs)
	changedThere := func(id string) bool {
		return !slices.EqualFunc(before[id], after[id], func(a, b workqueue.Item) bool {
			return a.Path == b.Path && a.Text() == b.Text()
		})
	}
	merged := []workqueue.Item{}
	movedHere := map[string]bool{}
	for _, item := range ours {
		if item.Waiting() || !changedThere(item.ID) {
			merged = append(merged, item)
		}
		// An unconfirmed item is another item than the remote's of that id.
		if item.Waiting() && !item.Unconfirmed {
			movedHere[item.ID] = true
		}
	}
	for _, item := range theirs {
		if changedThere(item.ID) && !movedHere[item.ID] {
			merged = append(merged, item)
		}
	}
	return merged
}

func byID(items []workqueue.Item) map[string][]workqueue.Item {
	grouped := map[string][]workqueue.Item{}
	for _, item := range items {
		grouped[item.ID] = append(grouped[item.ID], item)
	}
	return grouped
}
