package learned

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/candidates"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

type kind string

const (
	recurringError kind = "error"
	hotFile        kind = "hot-file"
	weakSkill      kind = "weak-skill"
	workflow       kind = "workflow"
	scriptIdea     kind = "script-idea"
	gap            kind = "gap"
	remark         kind = "remark"
	releaseNote    kind = "release-note"

	maxPerKind = 10
)

// pattern is one entry of hubsync's part of learned-patterns.json.
type pattern struct {
	Kind     kind             `json:"kind"`
	Subject  string           `json:"subject"`
	Error    string           `json:"error,omitempty"`
	Summary  string           `json:"summary"`
	Count    int              `json:"count"`
	Evidence []phase.Evidence `json:"evidence"`
}

type patternKey struct {
	kind           kind
	subject, error string
}

// harvest is what the sources have given so far.
type harvest struct {
	in           *phase.Input
	window       phase.Window
	found        map[patternKey]*pattern
	sources      []string // those with something recent to say
	skillSignals int
	usage        map[string]*skillUsage
}

// offer records a pattern if it is frequent enough. The sources describe the
// same sessions, so where two give the same pattern the larger count stands.
func (h *harvest) offer(p pattern) {
	if p.Count < h.in.Config.PatternOccurrences && p.Kind != releaseNote {
		return
	}
	// Redaction comes first, since a secret that was cut short would not be recognised.
	p.Subject = text.Cut(text.Line(h.in.Clean(p.Subject)), 160)
	for i := range p.Evidence {
		p.Evidence[i].File = h.in.Clean(p.Evidence[i].File)
	}
	if slices.Contains([]string{"", "null", "unknown"}, strings.ToLower(p.Subject)) {
		return
	}
	key := patternKey{p.Kind, p.Subject, p.Error}
	if known := h.found[key]; known == nil || p.Count > known.Count {
		h.found[key] = &p
	}
}

// patterns returns the most frequent of each kind.
func (h *harvest) patterns() []pattern {
	order := []kind{recurringError, hotFile, weakSkill, workflow, scriptIdea, gap, remark, releaseNote}
	ranked := []pattern{}
	for _, p := range h.found {
		ranked = append(ranked, *p)
	}
	slices.SortFunc(ranked, func(a, b pattern) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), b.Count-a.Count,
			strings.Compare(a.Subject, b.Subject), strings.Compare(a.Error, b.Error))
	})
	kept := map[kind]int{}
	return slices.DeleteFunc(ranked, func(p pattern) bool {
		kept[p.Kind]++
		return kept[p.Kind] > maxPerKind
	})
}

// finding has the change that a pattern calls for as its candidate, if there is one. hubsync never
// edits a skill itself.
func (p pattern) finding() phase.Finding {
	finding := phase.Finding{Subject: p.Subject, Summary: p.Summary, Count: p.Count, Evidence: p.Evidence, Info: true}
	entry := candidates.Entry{
		Type: candidates.Skill, Name: p.Subject, Description: p.Subject + " " + p.Summary,
		Count: p.Count, Days: recentDays, Source: p.Evidence[0].File,
	}
	switch p.Kind {
	case weakSkill:
		entry.Name = "revise the skill " + p.Subject
		entry.Action = "find what its users have to correct, and say it in the skill"
	case workflow:
		entry.Action = "write a skill for this workflow"
	case gap:
		entry.Action = "write or extend a skill that covers this"
	case scriptIdea:
		entry.Type, entry.Action = candidates.Script, "write a script for this"
	default:
		return finding
	}
	finding.Candidate = &entry
	return finding
}

// offerAll goes in order, so that patterns which read alike once redacted always give the same winner.
func (h *harvest) offerAll(counted phase.Tally[patternKey], summarise func(*pattern) string) {
	bySubject := func(a, b patternKey) int { return strings.Compare(a.subject, b.subject) }
	for _, key := range slices.SortedFunc(maps.Keys(counted), bySubject) {
		seen := counted[key]
		p := pattern{Kind: key.kind, Subject: key.subject, Error: key.error, Count: seen.Count, Evidence: seen.Evidence}
		p.Summary = summarise(&p)
		h.offer(p)
	}
}

// single is a pattern that another tool has already counted.
func single(k kind, subject string, count int64, file, summary string) pattern {
	return pattern{
		Kind: k, Subject: subject, Count: int(count), Summary: fmt.Sprintf(summary, count),
		Evidence: []phase.Evidence{{Position: records.Position{File: file}}},
	}
}

// isRecent gives a file without a readable date the benefit of the doubt.
func (h *harvest) isRecent(spelling string) (date time.Time, recent bool) {
	date, err := records.ParseTime(spelling)
	return date, err != nil || h.window.Holds(date)
}
