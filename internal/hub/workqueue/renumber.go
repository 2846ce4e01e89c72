package workqueue

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

// When an item gets another id, what this machine wrote about it meanwhile has to follow: the other new items, the
// records in the outbox, and the active item. Otherwise they would name another machine's item.

// renumbering is one item's change of id.
type renumbering struct {
	item Item // as it was
	to   string
}

var idPattern = text.Pattern(`(?i)\bWRK-\d+\b`)

// NewIDs has the id that an item has now, by the number that it had.
type NewIDs map[int]string

// In returns a file's content with the new ids.
func (ids NewIDs) In(content []byte) []byte {
	decoded, style := text.Decode(content)
	changed := idPattern().ReplaceAllFunc(decoded, func(id []byte) []byte {
		return []byte(cmp.Or(ids[IDNumber(string(id))], string(id)))
	})
	if bytes.Equal(changed, decoded) {
		return content
	}
	return style.Encode(changed)
}

// newIDsAt leaves out the items that were filed after a text was written, since it cannot mean them.
func newIDsAt(written time.Time, changes []renumbering) NewIDs {
	ids := NewIDs{}
	for _, change := range slices.Backward(changes) {
		if !written.Before(change.item.Created) {
			ids[change.item.Number] = change.to
		}
	}
	return ids
}

// renumberInItems rewrites the ids in the new items of the batch.
func (b *batch) renumberInItems(waiting []Item) error {
	for i, item := range waiting {
		if !item.Unconfirmed {
			continue
		}
		// An item that names its own first id means another machine's item, since it had no id when it was written.
		isOwn := func(r renumbering) bool { return r.item.Path == item.Path }
		others := slices.DeleteFunc(slices.Clone(b.renumberings), isOwn)
		for _, set := range []state.Changes{b.remote, b.local} {
			file := &set.Files[indexOfWrite(set, b.published[i].Path)]
			if changed := newIDsAt(item.Created, others).In(file.Content); !bytes.Equal(changed, file.Content) {
				content, err := withFields(changed, field{"id", b.published[i].ID})
				if err != nil {
					return err
				}
				file.Content = content
			}
		}
	}
	return nil
}

func indexOfWrite(set state.Changes, path string) int {
	return slices.IndexFunc(set.Files, func(file state.Change) bool { return file.Path == path && !file.Remove })
}

// renumberOnMachine rewrites the ids in the outbox, and that of the active item.
func (b *batch) renumberOnMachine() error {
	if len(b.renumberings) == 0 {
		return nil
	}
	waiting, _, err := records.ReadOutbox(b.hub)
	for _, record := range waiting {
		if line := newIDsAt(record.Time(), b.renumberings).In(record.Line); !bytes.Equal(line, record.Line) {
			err = errors.Join(err, record.Rewrite(line))
		}
	}
	active := activeID(b.hub)
	for _, change := range b.renumberings {
		if change.item.ID == active && change.item.Status == Working.status {
			err = errors.Join(err, files.Write(b.hub.Path(hub.ActiveWRKFile), []byte(change.to+"\n"), 0o644))
		}
	}
	return err
}

// UnconfirmedIn returns a function that gives the id of an unconfirmed item that a record names, or "".
func UnconfirmedIn(h *hub.Hub) func(records.Pending) string {
	waiting := sync.OnceValue(func() []Item {
		items, _ := waitingItems(h) // Publish reports a queue that cannot be read
		return items
	})
	return func(record records.Pending) string {
		for _, id := range FindIDs(string(record.Line)) {
			for _, item := range waiting() {
				if item.Unconfirmed && item.Number == IDNumber(id) && !record.Time().Before(item.Created) {
					return item.ID
				}
			}
		}
		return ""
	}
}
