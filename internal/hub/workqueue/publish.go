package workqueue

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Remote is where the queue is published.
type Remote interface {
	state.Publisher
	// Newest is the remote's commit as it was last fetched or pushed.
	Newest() (state.Snapshot, error)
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

// waitingItems runs on every push, so it reads only the files that have changed, and parses only those with a mark.
func waitingItems(h *hub.Hub) ([]Item, error) {
	view := h.WorkingTree()
	names, err := listQueue(view)
	if err != nil {
		return nil, err
	}
	cache := state.OpenStatCache(h.Private("unchanged-items"))
	defer cache.Save()
	found, err := process.Map(context.Background(), names.items, func(file string) []Item {
		if cache.Holds(h.Path(file), "unmarked", func() bool { return isUnmarked(view, file) }) {
			return nil
		}
		// A file that cannot be read has no marks, and `wrk check` reports it.
		if item, _ := readItem(view, file); item.Waiting() {
			return []Item{item}
		}
		return nil
	})
	items := slices.Concat(found...)
	slices.SortStableFunc(items, func(a, b Item) int { return a.Number - b.Number })
	return items, err
}

func isUnmarked(view fs.FS, file string) bool {
	content, err := files.ReadFile(view, file, MaxItemBytes)
	decoded, _ := text.Decode(content)
	return err == nil && !bytes.Contains(decoded, []byte(keyUnconfirmed)) && !bytes.Contains(decoded, []byte(keyMovedFrom))
}

// Publish sends the waiting items to the remote in one commit, and brings the
// working tree in line with it. The remote decides who has an id: an item whose
// id is taken there gets the next one. With nothing waiting it needs no network.
func Publish(ctx context.Context, h *hub.Hub, remote Remote) ([]Published, error) {
	unlock, err := lockQueue(ctx, h)
	if err != nil {
		return nil, err
	}
	defer unlock()
	waiting, err := waitingItems(h)
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	return publishBatch(ctx, h, remote, waiting)
}

func publishBatch(ctx context.Context, h *hub.Hub, remote Remote, waiting []Item) ([]Published, error) {
	unlock, err := lockScripts(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var plan *batch
	err = remote.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		plan, err = planBatch(ctx, h, tip, waiting)
		if err != nil {
			return state.Changes{}, err
		}
		return plan.remote, nil
	})
	if err != nil {
		return nil, err
	}
	if err := plan.followRedaction(remote); err != nil {
		return nil, err
	}
	if err := plan.renumberOnMachine(); err != nil {
		return nil, err
	}
	return plan.published, plan.local.Apply(h.Root)
}
