package backlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"hubsync/pipeline/internal/phase"
)

// Fingerprint identifies an item by its key. Ids will not do, as they can be renumbered.
func Fingerprint(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:8])
}

// Memory finds the item that stands for a fingerprint.
type Memory struct {
	in      *phase.Input
	items   map[string]phase.Filed
	byTitle map[string]phase.Filed // open items of the shell scripts, which have no fingerprint
}

// Remember indexes the items that the pipeline has filed.
func Remember(in *phase.Input) Memory {
	m := Memory{in: in, items: map[string]phase.Filed{}, byTitle: map[string]phase.Filed{}}
	for _, item := range in.Filed {
		if item.Fingerprint == "" {
			if !item.Finished() {
				m.byTitle[strings.ToLower(item.Title)] = item
			}
		} else if other, seen := m.items[item.Fingerprint]; !seen || outranks(item, other) {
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
func (m Memory) Item(key string) (phase.Filed, bool) {
	item, found := m.items[Fingerprint(key)]
	return item, found
}

// Ended returns when a finished item was closed or, failing that, last touched.
func Ended(item phase.Filed) time.Time { return cmp.Or(item.Completed, item.Touched) }

// silence returns the item that keeps a proposal from being filed, and why it does.
func (m Memory) silence(proposal *phase.Proposal) (item phase.Filed, reason string) {
	item, found := m.Item(proposal.Key)
	if !found {
		item, found = m.byTitle[strings.ToLower(title(proposal.Title))]
	}
	switch {
	case !found:
		return item, ""
	case item.Rejected():
		return item, ReasonRejected
	case !item.Finished():
		return item, ReasonOpen
	case Ended(item).IsZero() || m.in.Now.Sub(Ended(item)) < time.Duration(m.in.Config.RefileAfterDays)*phase.Day:
		return item, ReasonFinished
	}
	return item, ""
}
