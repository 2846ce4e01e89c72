package backlog

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"hubsync/internal/candidates"
	"hubsync/pipeline/internal/phase"
)

// Candidate is all the entries of one name so far.
type Candidate struct {
	Type        candidates.Type `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Source      string          `json:"source,omitempty"`
	Action      string          `json:"action,omitempty"`
	Rule        string          `json:"rule,omitempty"`
	Score       float64         `json:"score,omitempty"`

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

// Key identifies the candidate.
func (c *Candidate) Key() string { return phase.CandidateKey(c.Type, c.Name) }

// Count returns the occurrences. A candidate that was only ever mentioned has one.
func (c *Candidate) Count() int {
	sum := 0
	for _, counts := range []map[string]int{c.Sessions, c.Lines} {
		for _, count := range counts {
			sum += count
		}
	}
	return max(1, sum, c.Window)
}

// SessionIDs returns the sessions that reported the candidate.
func (c *Candidate) SessionIDs() []string { return slices.Sorted(maps.Keys(c.Sessions)) }

// maxWindowSessions bounds the sessions kept for windows, which bring new ones each night.
const maxWindowSessions = 20

// count takes in an entry's occurrences, and reports whether any were new.
func (c *Candidate) count(entry candidates.Entry) bool {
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
		// The count covers all the sessions named. What they had not reported yet goes to the last.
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
func (c *Candidate) note(session string) {
	if _, listed := c.Sessions[session]; !listed {
		c.Sessions[session] = 0
	}
}
