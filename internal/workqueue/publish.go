package workqueue

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/change"
	"hubsync/internal/git"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
)

// Remote is where the queue is published.
type Remote interface {
	change.Publisher
	// Newest is the remote's commit as it was last fetched or pushed.
	Newest() (change.Snapshot, error)
}

// Published is an item that went to the remote.
type Published struct {
	Created
	Status string `json:"status"`
	Action string `json:"action"`        // confirmed, renumbered or moved; in a preview, waiting
	Was    string `json:"was,omitempty"` // the id that it could not keep
	Note   string `json:"note,omitempty"`
}

func (p Published) String() string {
	said := fmt.Sprintf("%s %s", p.Action, p.ID)
	if p.Was != "" {
		said = fmt.Sprintf("renumbered %s to %s, because the id was no longer free", p.Was, p.ID)
	} else if p.Action == "moved" {
		said += " to " + p.Status
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", said, text.Line(p.Title), p.Note), "; ")
}

// Preview returns what Publish would send, without the network.
func Preview(h *hub.Hub) ([]Published, error) {
	items, err := waitingItems(h)
	var preview []Published
	for _, item := range items {
		preview = append(preview, Published{Created: item.created(), Status: item.Status, Action: "waiting"})
	}
	return preview, err
}

func waitingItems(h *hub.Hub) ([]Item, error) {
	items, _, err := Read(h.WorkingTree())
	items = slices.DeleteFunc(items, func(item Item) bool { return !item.Waiting() })
	slices.SortStableFunc(items, func(a, b Item) int { return a.Number - b.Number })
	return items, err
}

// Publish sends the waiting items to the remote in one commit, and brings the
// working tree in line with it. The remote decides who has an id: an item whose
// id is taken there gets the next one. With nothing waiting it needs no network.
func Publish(ctx context.Context, h *hub.Hub, remote Remote) ([]Published, error) {
	if knownIdle(h) {
		return nil, nil
	}
	unlock, err := lockQueue(ctx, h)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var published []Published
	waiting, err := waitingItems(h)
	if err == nil && len(waiting) > 0 {
		published, err = publishBatch(ctx, h, remote, waiting)
	}
	if err != nil {
		return nil, err
	}
	rememberIdle(h)
	return published, nil
}

func publishBatch(ctx context.Context, h *hub.Hub, remote Remote, waiting []Item) ([]Published, error) {
	unlock, err := lockScripts(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var plan *batch
	err = remote.Publish(ctx, func(tip change.Snapshot) (change.Set, error) {
		plan, err = planBatch(ctx, h, tip, waiting)
		if err != nil {
			return change.Set{}, err
		}
		return plan.remote, nil
	})
	if err != nil {
		return nil, err
	}
	if err := plan.followRedaction(remote); err != nil {
		return nil, err
	}
	return plan.published, plan.local.Apply(h.Root)
}

// batch is the waiting items, planned against one commit of the remote.
type batch struct {
	hub    *hub.Hub
	repo   git.Repo
	tip    change.Snapshot
	theirs []Item
	taken  []int // the ids in use on the remote
	lowest int   // of the ids that the remote has yet to give out
	ids    *allocator

	remote, local change.Set
	published     []Published
	highest       int
}

func planBatch(ctx context.Context, h *hub.Hub, tip change.Snapshot, waiting []Item) (*batch, error) {
	b := &batch{hub: h, repo: git.Repo{Dir: h.Root}, tip: tip, remote: change.Set{Depends: []string{hub.QueueDir}}}
	var err error
	b.theirs, _, err = Read(tip)
	if err != nil {
		return nil, err
	}
	b.taken, err = idsInUse(tip)
	if err != nil {
		return nil, err
	}
	b.ids, err = newAllocator(h, tip)
	if err != nil {
		return nil, err
	}
	b.lowest = b.ids.above(b.taken)
	for _, item := range waiting {
		if err := b.add(ctx, item); err != nil {
			return nil, fmt.Errorf("%s: %w", item.Path, err)
		}
	}
	b.remote.Subject = b.subject()
	return b, b.raiseLastID(ctx)
}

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
	result := Published{
		Created: outcome.remote.created(),
		Status:  outcome.remote.Status,
		Action:  "moved",
		Note:    outcome.note,
	}
	if item.Unconfirmed || !found {
		result.Action, b.highest = "confirmed", max(b.highest, outcome.remote.Number)
		b.taken = append(b.taken, outcome.remote.Number)
	}
	if outcome.remote.Number != item.Number {
		result.Action, result.Was = "renumbered", item.ID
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
	content, err := item.rewritten(field{"id", wrkid.Format(number)})
	at := strings.LastIndex(item.Path, "/") + 1
	slug := strings.TrimLeft(item.Path[at+len(wrkid.Prefix):], "0123456789")
	renumbered, _ := parseItem(item.Path[:at]+wrkid.Format(number)+slug, content)
	return renumbered, err
}

// raiseLastID updates state.yaml on both sides. Unless the user has edited it,
// the local file becomes the published one, which lets the checkout settle.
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
	b.remote.Files = append(b.remote.Files, change.File{Path: stateFile, Content: published})
	b.local.Files = append(b.local.Files, change.File{Path: stateFile, Content: local})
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
