package backlog

import (
	"cmp"
	"strings"
	"time"

	"hubsync/pipeline/internal/phase"
)

// filedIndex finds the item that stands for a fingerprint.
type filedIndex struct {
	in      *phase.Input
	items   map[string]phase.Filed
	byTitle map[string]phase.Filed // open items without a fingerprint, as a hub's own scripts file them
}

// indexFiled indexes the items that the pipeline has filed.
func indexFiled(in *phase.Input) filedIndex {
	m := filedIndex{in: in, items: map[string]phase.Filed{}, byTitle: map[string]phase.Filed{}}
	for _, item := range in.Filed {
		other, seen := m.items[item.Fingerprint]
		switch {
		case item.Fingerprint == "" && !item.Finished():
			m.byTitle[strings.ToLower(item.Title)] = item
		case item.Fingerprint != "" && (!seen || outranks(item, other)):
			m.items[item.Fingerprint] = item
		}
	}
	return m
}

// outranks decides between two items of one fingerprint: a rejection holds for
// ever, and otherwise the later filing counts. Of copies left by a move, the finished one does.
func outranks(item, other phase.Filed) bool {
	if item.Rejected() != other.Rejected() {
		return item.Rejected()
	}
	if item.Number == other.Number {
		return item.Finished()
	}
	return cmp.Or(item.Created.Compare(other.Created), item.Number-other.Number) > 0
}

// Item returns the item that stands for a key.
func (m filedIndex) Item(key string) (phase.Filed, bool) {
	item, found := m.items[phase.Fingerprint(key)]
	return item, found
}

// ended returns when a finished item was closed or, failing that, last touched.
func ended(item phase.Filed) time.Time { return cmp.Or(item.Completed, item.Touched) }

// silence returns the item that keeps a proposal from being filed, and why it does.
func (m filedIndex) silence(finding *phase.Finding) (item phase.Filed, reason string) {
	item, found := m.Item(finding.Key())
	if !found {
		item, found = m.byTitle[strings.ToLower(title(finding.Item.Title))]
	}
	switch {
	case !found:
		return item, ""
	case item.Rejected():
		return item, ReasonRejected
	case !item.Finished():
		return item, ReasonOpen
	case ended(item).IsZero() || m.in.Now.Sub(ended(item)) < time.Duration(m.in.Config.RefileAfterDays)*phase.Day:
		return item, ReasonFinished
	}
	return item, ""
}
