package knowledge

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// The kinds of pattern.
const (
	recurringError = "error"
	hotFile        = "hot-file"
	weakSkill      = "weak-skill"
	workflow       = "workflow"
	scriptIdea     = "script-idea"
	gap            = "gap"
	remark         = "remark"
	releaseNote    = "release-note"
)

const maxPerKind = 10

// pattern is one entry of hubsync's part of learned-patterns.json.
type pattern struct {
	topic
	Summary  string          `json:"summary"`
	Count    int             `json:"count"`
	Evidence []rule.Evidence `json:"evidence"`
}

func newPattern(about topic, count int, evidence ...rule.Evidence) pattern {
	summary, noun := "came up in ", "session"
	switch about.Kind {
	case recurringError:
		summary = "ran into " + about.Error + " in "
	case hotFile:
		summary, noun = "needed ", "correction"
	case weakSkill:
		summary = "has a low one-shot rate over "
	case workflow:
		summary, noun = "was done by hand ", "time"
	case scriptIdea:
		summary, noun = "was typed ", "time"
	}
	return pattern{about, summary + text.Count(count, noun), count, evidence}
}

// tallied returns the patterns in a fixed order. If two read alike once redacted, the same one is then kept each
// night.
func tallied(tally rule.Tally[topic]) []pattern {
	return pie.Map(slices.SortedFunc(maps.Keys(tally), topic.compare), func(about topic) pattern {
		return newPattern(about, tally[about].Count, tally[about].Evidence...)
	})
}

// finding has the change that a pattern calls for as its candidate, if there is one. hubsync never
// edits a skill itself.
func (p pattern) finding() rule.Finding {
	finding := rule.Finding{Subject: p.Subject, Summary: p.Summary, Count: p.Count, Evidence: p.Evidence, Info: true}
	entry := workqueue.Candidate{
		Type: workqueue.SkillCandidate, Name: p.Subject, Description: p.Subject + " " + p.Summary,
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
		entry.Type, entry.Action = workqueue.ScriptCandidate, "write a script for this"
	default:
		return finding
	}
	finding.Candidate = &entry
	return finding
}

// collector gathers the patterns that the sources give.
type collector struct {
	in           *rule.Input
	window       rule.Window
	found        map[topic]pattern
	sources      []string // those with something recent to say
	skillSignals int
	usage        map[string]*skillUsage
}

// offer records a pattern if it is frequent enough. The sources describe the
// same sessions, so where two give the same pattern the larger count stands.
func (h *collector) offer(p pattern) {
	if p.Count < h.in.Config.PatternOccurrences && p.Kind != releaseNote {
		return
	}
	// Redaction comes first, since a secret that was cut short would not be recognised.
	p.Subject = text.Cut(text.Line(h.in.Clean(p.Subject)), 160)
	for i := range p.Evidence {
		p.Evidence[i].File = h.in.Clean(p.Evidence[i].File)
	}
	known, repeated := h.found[p.topic]
	named := !slices.Contains([]string{"", "null", "unknown"}, strings.ToLower(p.Subject))
	if named && (!repeated || p.Count > known.Count) {
		h.found[p.topic] = p
	}
}

// offerCounted offers a pattern that another tool has counted in a file.
func (h *collector) offerCounted(kind, subject string, count int64, file string) {
	h.offer(newPattern(topic{Kind: kind, Subject: subject}, int(count), rule.Cite(file, "")))
}

// noteSource lists a source, if it had any recent entries.
func (h *collector) noteSource(source string, entries int) {
	if entries > 0 {
		h.sources = append(h.sources, path.Base(source))
	}
}

// patterns returns the most frequent of each kind.
func (h *collector) patterns() []pattern {
	ranked := slices.SortedFunc(maps.Values(h.found), func(a, b pattern) int {
		return cmp.Or(b.Count-a.Count, a.compare(b.topic))
	})
	byKind, top := pie.GroupBy(ranked, func(p pattern) string { return p.Kind }), []pattern{}
	for _, kind := range []string{recurringError, hotFile, weakSkill, workflow, scriptIdea, gap, remark, releaseNote} {
		top = append(top, pie.Top(byKind[kind], maxPerKind)...)
	}
	return top
}

// isRecent takes an entry without a readable date to be recent.
func (h *collector) isRecent(stamp string) bool {
	date, err := records.ParseTime(stamp)
	return err != nil || h.window.Holds(date)
}
