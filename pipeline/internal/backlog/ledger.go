package backlog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"hubsync/internal/candidates"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/phase"
)

// LedgerPath is the ledger's file.
const LedgerPath = hub.PipelineDir + "/candidates.json"

const version = 1

// Ledger holds candidates by their Key.
type Ledger map[string]*Candidate

type ledgerFile struct {
	Version    int          `json:"version"`
	Candidates []*Candidate `json:"candidates"`
}

// readLedger returns the ledger, which is empty until it has been written.
func readLedger(in *phase.Input) (Ledger, error) {
	var file ledgerFile
	if err := in.Recall(LedgerPath, version, &file); err != nil {
		return nil, err
	}
	ledger := Ledger{}
	for _, candidate := range file.Candidates {
		if candidate != nil {
			ledger[candidate.Key()] = candidate
		}
	}
	return ledger, nil
}

// Write stores the ledger. A hub that never had a candidate gets no file.
func (l Ledger) Write(in *phase.Input) error {
	if !in.Has(LedgerPath) && len(l) == 0 {
		return nil
	}
	return in.Remember(LedgerPath, ledgerFile{Version: version, Candidates: append([]*Candidate{}, l.Sorted()...)})
}

// Sorted returns the candidates by key.
func (l Ledger) Sorted() []*Candidate {
	var sorted []*Candidate
	for _, key := range slices.Sorted(maps.Keys(l)) {
		sorted = append(sorted, l[key])
	}
	return sorted
}

// Add counts an entry towards its candidate. Adding it again changes no count.
func (l Ledger) Add(entry candidates.Entry, now time.Time) {
	now = now.UTC().Truncate(time.Second)
	key := phase.CandidateKey(entry.Type, entry.Name)
	c := l[key]
	if c == nil {
		c = &Candidate{Type: entry.Type, Name: entry.Name, FirstSeen: now}
		l[key] = c
	}
	c.LastSeen = now
	c.Score = max(c.Score, entry.Score)
	c.Source = cmp.Or(entry.Source, c.Source)
	c.Action = cmp.Or(entry.Action, c.Action)
	c.Rule = cmp.Or(entry.Rule, c.Rule)
	if entry.Description != "" && (c.Description == "" || !candidates.IsPlaceholder(entry.Description)) {
		c.Description = entry.Description
	}
	if c.count(entry) && now.Sub(c.FirstSeen) > phase.Leeway {
		c.LastRise = now
	}
}
