package fleet

import (
	"slices"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
)

// Items returns the work queue in the order of its ids, with a notice for each file that is partly unreadable.
func (s *Newest) Items() ([]workqueue.Item, []hint.Notice, error) {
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

func (s *Newest) readQueue() ([]workqueue.Item, []records.Damage, error) {
	ours, damage, err := workqueue.Read(s.hub.WorkingTree())
	if err != nil || s.Commit() == "" {
		return ours, damage, err
	}
	published, _ := s.Published()
	theirs, theirDamage, err := workqueue.Read(published)
	theirDamage = slices.DeleteFunc(theirDamage, func(d records.Damage) bool { return !s.ChangedOnRemote(d.File) })
	return s.mergeQueues(ours, theirs), append(damage, theirDamage...), err
}

// mergeQueues chooses by id and not by file, since an item moves between folders. It takes an id's files from the
// remote if they changed there. An item that was filed or moved here and waits to be published is always shown.
func (s *Newest) mergeQueues(ours, theirs []workqueue.Item) []workqueue.Item {
	changedThere := map[string]bool{}
	for _, item := range slices.Concat(ours, theirs) {
		if s.ChangedOnRemote(item.Path) {
			changedThere[item.ID] = true
		}
	}
	merged := []workqueue.Item{}
	movedHere := map[string]bool{}
	for _, item := range ours {
		if item.Waiting() || !changedThere[item.ID] {
			merged = append(merged, item)
		}
		// An unconfirmed item is another item than the remote's of that id.
		if item.Waiting() && !item.Unconfirmed {
			movedHere[item.ID] = true
		}
	}
	for _, item := range theirs {
		if changedThere[item.ID] && !movedHere[item.ID] {
			merged = append(merged, item)
		}
	}
	return merged
}
