package rule

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/source"
)

// Sighting is something that happened in a session, once or several times.
type Sighting struct {
	Session string
	Time    time.Time
	Times   int
	Evidence
}

// Saw returns the Sighting of a step.
func Saw(session *source.Session, step source.Step) Sighting {
	return Sighting{session.ID, step.Time, step.Times, Evidence{Position: step.Source, Machine: session.Machine}}
}

// Seen is how often one thing happened, and in which sessions.
type Seen struct {
	Count       int
	Sessions    map[string]int // how often in each
	First, Last time.Time
	Evidence    []Evidence // one for each of the sessions that were added last
}

// Add counts a sighting.
func (s *Seen) Add(sighting Sighting) {
	if s.Sessions == nil {
		s.Sessions = map[string]int{}
	}
	if _, known := s.Sessions[sighting.Session]; !known {
		s.Evidence = Newest(append(s.Evidence, sighting.Evidence))
	}
	s.Count += sighting.Times
	s.Sessions[sighting.Session] += sighting.Times
	if s.First.IsZero() || sighting.Time.Before(s.First) {
		s.First = sighting.Time
	}
	if sighting.Time.After(s.Last) {
		s.Last = sighting.Time
	}
}

// InSessions says "in 3 sessions".
func (s *Seen) InSessions() string { return "in " + text.Count(len(s.Sessions), "session") }

// Finding returns a finding with these counts and this evidence.
func (s *Seen) Finding(project, subject, summary string) Finding {
	return Finding{
		Project: project, Subject: subject, Summary: summary,
		Count: s.Count, Sessions: len(s.Sessions), Evidence: slices.Clone(s.Evidence),
	}
}

// Newest returns the last few facts of a list that is oldest first.
func Newest(facts []Evidence) []Evidence { return facts[max(0, len(facts)-MaxEvidence):] }

// Tally counts many things by session. Repeats within one session teach little, so rules go by the sessions.
type Tally[K comparable] map[K]*Seen

// Add counts a sighting of one thing.
func (t Tally[K]) Add(key K, sighting Sighting) {
	if t[key] == nil {
		t[key] = &Seen{}
	}
	t[key].Add(sighting)
}

// InAtLeast returns the things seen in so many sessions.
func (t Tally[K]) InAtLeast(sessions int) Tally[K] {
	often := maps.Clone(t)
	maps.DeleteFunc(often, func(_ K, seen *Seen) bool { return len(seen.Sessions) < sessions })
	return often
}

// Ranked puts the most widespread findings first.
func Ranked(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Sessions-a.Sessions, b.Count-a.Count,
			cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Project, b.Project))
	})
	return findings
}

// Largest returns the n keys with the largest counts.
func Largest(counts map[string]int, n int) []string {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	return pie.Top(keys, n)
}

// Top returns the three largest counts as figures. summary has one %s, for the count of noun.
func Top(counts map[string]int, summary, noun string) (figures []Finding) {
	for _, name := range Largest(counts, 3) {
		said := fmt.Sprintf(summary, text.Count(counts[name], noun))
		figures = append(figures, Finding{Subject: name, Summary: said, Count: counts[name], Info: true})
	}
	return figures
}

// IsUsual reports whether something happens so often that it is simply how people work here. It is then no news about
// any one session or item, and its rule gives one figure.
func IsUsual(hits, chances int) bool { return hits >= 5 && 2*hits > chances }

// InOrder yields a map's entries by their keys, so that every run gives the same report.
func InOrder[K cmp.Ordered, V any](entries map[K]V) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !yield(key, entries[key]) {
				return
			}
		}
	}
}

// Distinct returns the first element with each key, as a new list.
func Distinct[T any, K comparable](list []T, key func(T) K) []T {
	seen := map[K]int{}
	return pie.Filter(list, func(each T) bool {
		k := key(each)
		seen[k]++
		return seen[k] == 1
	})
}
