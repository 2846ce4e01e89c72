package backlog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// LedgerPath is the ledger's file.
const LedgerPath = hub.PipelineDir + "/candidates.json"

const version = 1

// ledger holds the candidates that no item stands for yet.
type ledger struct {
	byKey map[string]*candidate
	err   error // from reading it; it is then empty, and must not be written
}

type ledgerFile struct {
	Version    int          `json:"version"`
	Candidates []*candidate `json:"candidates"`
}

var ledgerOf = rule.Shared(func(_ context.Context, in *rule.Input) ledger {
	var file ledgerFile
	l := ledger{map[string]*candidate{}, in.Recall(LedgerPath, version, &file)}
	for _, c := range file.Candidates {
		if c != nil && l.err == nil {
			l.byKey[c.key()] = c
		}
	}
	return l
})

// waiting returns the ledger's candidates, by key.
func waiting(ctx context.Context, in *rule.Input) []*candidate {
	sorted := []*candidate{}
	for _, c := range rule.InOrder(ledgerOf(ctx, in).byKey) {
		sorted = append(sorted, c)
	}
	return sorted
}

// writeLedger saves the ledger. It creates no file in a hub that has never had a candidate.
func writeLedger(ctx context.Context, in *rule.Input) (note string, _ error) {
	l := ledgerOf(ctx, in)
	if l.err != nil || len(l.byKey) == 0 && !in.Has(LedgerPath) {
		return "", l.err
	}
	return "", in.Remember(LedgerPath, ledgerFile{version, waiting(ctx, in)})
}

// add counts an entry towards its candidate. Adding it again changes no count.
func (l ledger) add(entry workqueue.Candidate, now time.Time) {
	now = now.UTC().Truncate(time.Second)
	key := rule.CandidateKey(entry.Type, entry.Name)
	c := l.byKey[key]
	if c == nil {
		c = &candidate{Type: entry.Type, Name: entry.Name, FirstSeen: now}
		l.byKey[key] = c
	}
	c.LastSeen = now
	c.Score = max(c.Score, entry.Score)
	c.Source = cmp.Or(entry.Source, c.Source)
	c.Action = cmp.Or(entry.Action, c.Action)
	c.Rule = cmp.Or(entry.Rule, c.Rule)
	if entry.Description != "" && (c.Description == "" || !workqueue.IsPlaceholder(entry.Description)) {
		c.Description = entry.Description
	}
	if c.take(entry) && now.Sub(c.FirstSeen) > rule.Leeway {
		c.LastRise = now
	}
}

// candidate is all the entries of one name so far.
type candidate struct {
	Type        workqueue.CandidateType `json:"type"`
	Name        string                  `json:"name"`
	Description string                  `json:"description,omitempty"`
	Source      string                  `json:"source,omitempty"`
	Action      string                  `json:"action,omitempty"`
	Rule        string                  `json:"rule,omitempty"`
	Score       float64                 `json:"score,omitempty"`

	// Sessions and Lines hold the occurrences that add up: the most that each
	// session reported, and what each distinct entry without a session did.
	Sessions map[string]int `json:"sessions,omitempty"`
	Lines    map[string]int `json:"lines,omitempty"`
	// Window is the highest count over a rolling window. Windows overlap, so they never add up.
	Window int `json:"window,omitempty"`

	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	LastRise  time.Time `json:"last_rise,omitzero"` // of the count, on a later night than the first
}

func (c *candidate) key() string { return rule.CandidateKey(c.Type, c.Name) }

// count returns the occurrences. A candidate that was only ever mentioned has one.
func (c *candidate) count() int {
	sum := 0
	for _, counts := range []map[string]int{c.Sessions, c.Lines} {
		for _, count := range counts {
			sum += count
		}
	}
	return max(1, sum, c.Window)
}

// maxWindowSessions bounds the sessions kept for windows, which bring new ones each night.
const maxWindowSessions = 20

// take adds an entry's occurrences, and reports whether any were new.
func (c *candidate) take(entry workqueue.Candidate) bool {
	if c.Sessions == nil {
		c.Sessions = map[string]int{}
	}
	if c.Lines == nil {
		c.Lines = map[string]int{}
	}
	fresh := 0
	switch {
	case entry.Days > 0:
		for _, session := range entry.Sessions {
			if len(c.Sessions) < maxWindowSessions {
				c.note(session)
			}
		}
		fresh = entry.Count - c.Window
		c.Window = max(c.Window, entry.Count)
	case len(entry.Sessions) > 0:
		// The entry's count is for all the sessions that it names. Whatever they have not reported before is credited to
		// the last of them.
		fresh = max(1, entry.Count)
		for _, session := range slices.Compact(slices.Sorted(slices.Values(entry.Sessions))) {
			fresh -= c.Sessions[session]
			c.note(session)
		}
		c.Sessions[entry.Sessions[len(entry.Sessions)-1]] += max(0, fresh)
	case entry.Count > 0:
		entry.Name = c.Name
		sum := sha256.Sum256([]byte(entry.String()))
		line := hex.EncodeToString(sum[:6])
		fresh = entry.Count - c.Lines[line]
		c.Lines[line] = entry.Count
	}
	return fresh > 0
}

// note lists a session, and leaves its count as it is.
func (c *candidate) note(session string) {
	if _, listed := c.Sessions[session]; !listed {
		c.Sessions[session] = 0
	}
}
