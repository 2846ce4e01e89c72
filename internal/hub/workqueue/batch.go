package workqueue

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// batch is the waiting items, planned against one commit of the remote.
type batch struct {
	hub    *hub.Hub
	repo   git.Repo
	tip    state.Snapshot
	theirs []Item // those that can be copies of the waiting ones, or in their way
	taken  []int  // the ids in use on the remote
	lowest int    // of the ids that the remote has yet to give out
	ids    *allocator

	remote, local state.Changes
	published     []Published // one for each waiting item
	renumberings  []renumbering
	highest       int
}

func planBatch(ctx context.Context, h *hub.Hub, tip state.Snapshot, waiting []Item) (*batch, error) {
	b := &batch{hub: h, repo: git.Repo{Dir: h.Root}, tip: tip, remote: state.Changes{Depends: []string{hub.QueueDir}}}
	var err error
	b.taken, err = idsInUse(tip)
	if err != nil {
		return nil, err
	}
	b.ids, err = newAllocator(h, tip)
	if err != nil {
		return nil, err
	}
	b.theirs, err = readFrom(tip, b.lowestTwin(waiting))
	if err != nil {
		return nil, err
	}
	b.lowest = b.ids.above(b.taken)
	for _, item := range waiting {
		if err := b.add(ctx, item); err != nil {
			return nil, fmt.Errorf("%s: %w", item.Path, err)
		}
	}
	if err := b.renumberInItems(waiting); err != nil {
		return nil, err
	}
	b.remote.Subject = b.subject()
	return b, b.raiseLastID(ctx)
}

// lowestTwin returns the lowest number under which the remote can have a copy of the waiting items, which are in
// order. Renumbering only raises a new item's number, unless that lies outside this machine's range.
func (b *batch) lowestTwin(waiting []Item) int {
	if slices.ContainsFunc(waiting, func(item Item) bool { return !item.Unconfirmed || !b.ids.mayHave(item.Number) }) {
		return 0
	}
	return waiting[0].Number
}

// add plans one item: under a new id if its own is taken, or joined with the copy that the remote has.
func (b *batch) add(ctx context.Context, item Item) error {
	content, err := item.rewritten(field{keyUnconfirmed, nil}, field{keyMovedFrom, nil})
	if err != nil {
		return err
	}
	ours, _ := parseItem(item.Path, content)
	outcome := placement{remote: ours, local: ours}
	twin, found := b.twinOf(ctx, item)
	switch {
	case !found && !b.isFree(item), twin.Unconfirmed && b.sharesID(twin):
		outcome, err = b.renumber(ours)
	case found:
		outcome, err = b.reconcile(ctx, item, ours, twin)
	}
	if err != nil {
		return err
	}

	b.remote.Files = append(b.remote.Files, relocate(twin.Path, outcome.remote).Files...)
	b.local.Files = append(b.local.Files, relocate(item.Path, outcome.local).Files...)
	result := Published{Created: outcome.remote.created(), Status: outcome.remote.Status, Action: "moved"}
	result.Note = outcome.note
	if item.Unconfirmed || !found {
		result.Action = "confirmed"
		b.highest = max(b.highest, outcome.remote.Number)
		b.taken = append(b.taken, outcome.remote.Number)
	}
	if outcome.remote.Number != item.Number {
		result.Action, result.Was = "renumbered", item.ID
		b.renumberings = append(b.renumberings, renumbering{item, result.ID})
	}
	b.published = append(b.published, result)
	return nil
}

// placement is what becomes of an item on each side. They differ when local edits could not go along.
type placement struct {
	remote, local Item
	note          string
}

// isFree holds a new item to the rules as the remote has them, which a stale checkout did not know.
func (b *batch) isFree(item Item) bool {
	if item.Unconfirmed && item.Number > 0 && (item.Number < b.lowest || !b.ids.mayHave(item.Number)) {
		return false
	}
	return !slices.Contains(b.taken, item.Number)
}

// sharesID matters for an unconfirmed item that someone pushed with plain git.
func (b *batch) sharesID(item Item) bool {
	return slices.ContainsFunc(b.theirs,
		func(other Item) bool { return other.Number == item.Number && other.Path != item.Path })
}

func (b *batch) renumber(item Item) (placement, error) {
	number, err := b.ids.next()
	if err != nil {
		return placement{}, err
	}
	item, err = item.withNumber(number)
	return placement{remote: item, local: item}, err
}

func (item Item) withNumber(number int) (Item, error) {
	if number == item.Number {
		return item, nil
	}
	content, err := item.rewritten(field{"id", FormatID(number)})
	at := strings.LastIndex(item.Path, "/") + 1
	slug := strings.TrimLeft(item.Path[at+len(IDPrefix):], "0123456789")
	renumbered, _ := parseItem(item.Path[:at]+FormatID(number)+slug, content)
	return renumbered, err
}

// raiseLastID updates state.yaml on both sides. Unless the user has edited it,
// the local file becomes the published one, so that it is not in the way of an update.
func (b *batch) raiseLastID(ctx context.Context) error {
	if b.highest == 0 {
		return nil
	}
	theirs, err := readState(b.tip)
	if err != nil {
		return err
	}
	ours, err := readState(b.hub.WorkingTree())
	if err != nil {
		return err
	}
	lastID := max(b.highest, theirs.lastID, ours.lastID)
	published, err := theirs.raisedTo(lastID)
	if err != nil {
		return err
	}
	local, err := ours.raisedTo(lastID)
	if err != nil {
		return err
	}
	// A committed file that does not parse counts as edited.
	committed, _ := parseState(b.committed(ctx, "HEAD", stateFile))
	if unedited, _ := committed.raisedTo(lastID); sameText(unedited, local) {
		local = published
	}
	b.remote.Files = append(b.remote.Files, state.Change{Path: stateFile, Content: published})
	b.local.Files = append(b.local.Files, state.Change{Path: stateFile, Content: local})
	return nil
}

func sameText(a, b []byte) bool { return bytes.Equal(text.Clean(a), text.Clean(b)) }

func (b *batch) subject() string {
	var changes []string
	for _, item := range b.published {
		changes = append(changes, item.ID+" "+item.Status)
	}
	return fmt.Sprintf("chore: %s on %s", text.List(changes, 3), b.hub.Machine.Name)
}
