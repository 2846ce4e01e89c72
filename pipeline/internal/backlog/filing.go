package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/change"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

// Why a proposal was not filed.
const (
	ReasonCap      = "over the daily cap"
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
	Changes change.Set

	chosen []proposed
}

type proposed struct {
	phase int
	*phase.Finding
}

// Choose drops the proposals that an item already stands for, ranks the rest and
// takes as many as the day still has room for.
func Choose(in *phase.Input) *Filing {
	filing, filed, seen := &Filing{}, indexFiled(in), map[string]bool{}
	room := in.Config.MaxNewItems - filedToday(in)
	for _, p := range ranked(in.Earlier) {
		if seen[p.Key()] {
			continue
		}
		seen[p.Key()] = true
		if item, reason := filed.silence(p.Finding); reason != "" {
			p.Filed = item.ID
			filing.Held = append(filing.Held, Held{Title: title(p.Item.Title), Reason: reason, Item: item.ID})
		} else if len(filing.chosen) < room {
			filing.chosen = append(filing.chosen, p)
		} else {
			filing.Held = append(filing.Held, Held{Title: title(p.Item.Title), Reason: ReasonCap})
		}
	}
	return filing
}

// Pending reports whether there is anything to Allocate.
func (f *Filing) Pending() bool { return len(f.chosen) > 0 }

// Allocate gives the chosen proposals their ids and files.
func (f *Filing) Allocate(in *phase.Input, unconfirmed bool) (err error) {
	drafts := make([]workqueue.Draft, len(f.chosen))
	for i, p := range f.chosen {
		drafts[i] = p.draft()
	}
	f.Created, f.Changes, err = workqueue.File(in.Hub, in.Files, drafts, unconfirmed)
	if err != nil {
		return err
	}
	for i, p := range f.chosen {
		p.Filed = f.Created[i].ID
	}
	return nil
}

// Keep holds back all but the first n chosen proposals, when the others could not be saved.
func (f *Filing) Keep(n int) {
	for _, p := range f.chosen[n:] {
		p.Filed = ""
		f.Held = append(f.Held, Held{Title: title(p.Item.Title), Reason: ReasonUnsaved})
	}
	f.chosen, f.Created, f.Changes = f.chosen[:n], f.Created[:min(n, len(f.Created))], change.Set{}
}

// Note says how many items the phase of the candidates has filed, for its row in the report.
func (f *Filing) Note() string {
	all, quality := 0, 0
	for _, p := range f.chosen {
		if p.phase == phase.Candidates {
			all++
			if p.Item.Kind == phase.KindCodeQuality {
				quality++
			}
		}
	}
	return fmt.Sprintf("WRK items created: %d (incl. code-quality: %d)", all, quality)
}

// filedToday goes by the UTC day. The last 24 hours would charge last night's items to a run that starts a second earlier.
func filedToday(in *phase.Input) int {
	today := map[string]bool{}
	for _, item := range in.Filed {
		if item.Fingerprint != "" && item.Created.UTC().Format(time.DateOnly) == in.Now.UTC().Format(time.DateOnly) {
			today[item.Fingerprint] = true
		}
	}
	return len(today)
}

// ranked orders proposals by priority. Within one, candidates come before the
// code-quality rules, which a busy week fires by the dozen; then the larger count wins.
func ranked(outcomes phase.Outcomes) []proposed {
	var all []proposed
	for _, outcome := range outcomes {
		for i := range outcome.Findings {
			if p := (proposed{outcome.Phase, &outcome.Findings[i]}); p.Item != nil && outcome.Status != phase.Failed {

				p.Item.Kind = cmp.Or(p.Item.Kind, p.Rule)
				p.Item.Priority = cmp.Or(p.Item.Priority, phase.Low)
				all = append(all, p)
			}
		}
	}
	rank := func(p proposed) int {
		rank := 2 * slices.Index([]phase.Priority{phase.P1, phase.High, phase.Medium, phase.Low}, p.Item.Priority)
		if p.Item.Kind == phase.KindCodeQuality {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(all, func(a, b proposed) int { return cmp.Or(rank(a)-rank(b), b.Count-a.Count) })
	return all
}
