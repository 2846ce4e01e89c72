package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// Why a proposal was not filed.
const (
	ReasonCap      = "over the daily cap"
	ReasonFull     = "too many are open"
	ReasonOpen     = "already open"
	ReasonRejected = "rejected"
	ReasonFinished = "recently finished"
	ReasonUnsaved  = "not saved"
)

// Held is a proposal that was not filed.
type Held struct {
	Title  string `json:"title"`
	Reason string `json:"reason"`
	Item   string `json:"item,omitempty"` // the id of the item that stands for it
}

// Filing is what one run does with its proposals.
type Filing struct {
	Created []workqueue.Created
	Held    []Held
	Changes state.Changes

	chosen   []proposed
	outcomes rule.Outcomes // whose findings are told their items
}

type proposed struct {
	phase int
	*rule.Finding
}

// Choose drops the proposals that an item already stands for, ranks the rest and takes as many as there is room for:
// in the queue, and in the day.
func Choose(in *rule.Input) *Filing {
	filing := &Filing{outcomes: in.Earlier}
	today, minorToday := filedToday(in)
	room := in.Config.MaxOpenItems - openCount(in)
	for _, p := range rule.Distinct(ranked(in.Earlier), proposed.Key) {
		item, reason := blockingItem(in, p.Finding)
		switch {
		case reason != "":
			p.Filed = item.ID
		case len(filing.chosen) >= room:
			reason = ReasonFull
		case today+len(filing.chosen) >= in.Config.MaxNewItems, p.Minor && minorToday:
			reason = ReasonCap
		default:
			filing.chosen = append(filing.chosen, p)
			minorToday = minorToday || p.Minor
			continue
		}
		filing.Held = append(filing.Held, Held{Title: title(p.Item.Title), Reason: reason, Item: p.Filed})
	}
	for _, item := range itemsThatAre(in, open, stale) {
		filing.link(item.Fingerprint, item.ID)
	}
	return filing
}

// blockingItem returns the item that keeps a proposal from being filed, and the reason.
func blockingItem(in *rule.Input, finding *rule.Finding) (item rule.Filed, reason string) {
	item, found := in.ItemFor(finding.Key())
	if !found {
		// A hub's own scripts file items without a fingerprint.
		wanted := title(finding.Item.Title)
		for _, other := range in.Filed {
			if other.Fingerprint == "" && strings.EqualFold(other.Title, wanted) && !other.Finished() {
				item, found = other, true
			}
		}
	}
	switch {
	case !found:
		return item, ""
	case item.Rejected():
		return item, ReasonRejected
	case !item.Finished():
		return item, ReasonOpen
	case ended(item).IsZero() || ended(item).After(in.Days(in.Config.RefileAfterDays).Start):
		return item, ReasonFinished
	}
	return item, ""
}

// link names an item in the findings that it stands for. A candidate's item also stands for the finding behind it.
func (f *Filing) link(fingerprint, id string) {
	for _, outcome := range f.outcomes {
		for i, finding := range outcome.Findings {
			if (finding.Item != nil || finding.Candidate != nil) && rule.Fingerprint(finding.Key()) == fingerprint {
				outcome.Findings[i].Filed = id
			}
		}
	}
}

// Pending reports whether there is anything to Allocate.
func (f *Filing) Pending() bool { return len(f.chosen) > 0 }

// Allocate gives the chosen proposals their ids and files.
func (f *Filing) Allocate(in *rule.Input, unconfirmed bool) (err error) {
	drafts := pie.Map(f.chosen, func(p proposed) workqueue.Draft { return p.draft(in) })
	f.Created, f.Changes, err = workqueue.File(in.Hub, in.Files, drafts, unconfirmed)
	if err != nil {
		return err
	}
	for i, p := range f.chosen {
		f.link(rule.Fingerprint(p.Key()), f.Created[i].ID)
	}
	return nil
}

// Keep holds back all but the first n chosen proposals, when the others could not be saved.
func (f *Filing) Keep(n int) {
	for _, p := range f.chosen[n:] {
		f.link(rule.Fingerprint(p.Key()), "")
		f.Held = append(f.Held, Held{Title: title(p.Item.Title), Reason: ReasonUnsaved})
	}
	f.chosen, f.Created, f.Changes = f.chosen[:n], pie.Top(f.Created, n), state.Changes{}
}

// Note says how many items the phase of the candidates has filed, for its row in the report.
func (f *Filing) Note() string {
	all := pie.Filter(f.chosen, func(p proposed) bool { return p.phase == rule.Candidates })
	quality := pie.Filter(all, func(p proposed) bool { return p.Item.Kind == rule.KindCodeQuality })
	return fmt.Sprintf("WRK items created: %d (incl. code-quality: %d)", len(all), len(quality))
}

// filedToday counts by the UTC day. Counting the last 24 hours would include last night's items whenever a run
// starts a second earlier than the one before.
func filedToday(in *rule.Input) (count int, minor bool) {
	today := map[string]bool{}
	for _, item := range in.Filed {
		if item.Fingerprint != "" && item.Created.UTC().Format(time.DateOnly) == in.Now.UTC().Format(time.DateOnly) {
			today[item.Fingerprint] = true
			minor = minor || in.Rule(item.Field(rule.KeyRule)).Minor
		}
	}
	return len(today), minor
}

// ranked orders proposals: those with a fix first and minor ones last, then by cost, and then by priority. Within one
// priority, candidates come before the code-quality rules, and then the larger count wins.
func ranked(outcomes rule.Outcomes) []proposed {
	var all []proposed
	for _, outcome := range outcomes {
		for i := range outcome.Findings {
			p := proposed{outcome.Phase, &outcome.Findings[i]}
			if p.Item != nil && outcome.Status != rule.Failed {
				p.Item.Kind = cmp.Or(p.Item.Kind, p.Rule)
				p.Item.Priority = cmp.Or(p.Item.Priority, rule.Low)
				all = append(all, p)
			}
		}
	}
	rank := func(p proposed) int {
		rank := 2 * slices.Index([]rule.Priority{rule.P1, rule.High, rule.Medium, rule.Low}, p.Item.Priority)
		if p.Item.Kind == rule.KindCodeQuality {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(all, func(a, b proposed) int {
		return cmp.Or(a.Rank()-b.Rank(), cmp.Compare(b.Weight(), a.Weight()), rank(a)-rank(b), b.Count-a.Count)
	})
	return all
}
