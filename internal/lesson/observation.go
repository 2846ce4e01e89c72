package lesson

import (
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
)

// Origin says where and when a call was made.
type Origin struct {
	Time    time.Time `json:"time"`
	Project string    `json:"project,omitempty"`
	Machine string    `json:"machine,omitempty"`
	Session string    `json:"session,omitempty"` // a subagent's calls belong to its parent's session
	Thread  string    `json:"thread,omitempty"`  // the subagent, if one made the call
	Line    int       `json:"line,omitempty"`    // in the transcript
}

// Event is what an Observation saw. Its text is stored.
type Event string

// The events.
const (
	Failed Event = "failed" // a call made the mistake
	Cured  Event = "cured"  // the fix made that call work; the origin is the failed call's
	Worked Event = "worked" // a call did the very thing that the mistake names, and succeeded
)

// Observation is one thing that a call showed. It holds checked names and no sentences: those are made when a lesson
// is told, so that not even a changed file can put words before a model.
type Observation struct {
	Origin
	Event   Event            `json:"event"`
	Mistake toolcall.Mistake `json:"mistake"`
	Fix     Fix              `json:"fix,omitzero"`
}

// IsValid reports whether the observation holds only checked names. Fold passes over any other.
func (o Observation) IsValid() bool {
	return o.Mistake.IsValid() &&
		(o.Event == Cured && o.Fix.isValid() || (o.Event == Failed || o.Event == Worked) && o.Fix == Fix{})
}

// IsPrivate reports whether the observation names a path outside its project. Such a one never leaves its machine.
func (o Observation) IsPrivate() bool {
	return slices.ContainsFunc(strings.Fields(o.Mistake.Program+" "+o.Mistake.Name+" "+o.Fix.Name), isOutside)
}

func isOutside(file string) bool { return files.IsAbsolute(file) || strings.HasPrefix(file, "~") }

// Compact returns the observations in order of time, without repeats and without the successes that end nothing.
// Those are most of what a Learner yields, so pass all observations through it before you store or publish any.
func Compact(observations []Observation) (kept []Observation) {
	type place struct{ project, machine string }
	// For each mistake that has been made, where a success has been seen since.
	ended := map[toolcall.Mistake]map[place]bool{}
	seen := map[Observation]bool{}
	for _, o := range inOrder(observations) {
		if o.Event == Worked {
			at := place{o.Project, o.Machine}
			if places := ended[o.Mistake]; places != nil && !places[at] {
				places[at] = true
				kept = append(kept, o)
			}
			continue
		}
		// A resumed session repeats its earlier calls under a new id.
		same := o
		same.Origin = Origin{Time: o.Time.UTC(), Project: o.Project, Machine: o.Machine}
		if !seen[same] {
			seen[same], ended[o.Mistake] = true, map[place]bool{}
			kept = append(kept, o)
		}
	}
	return kept
}

func inOrder(observations []Observation) []Observation {
	sorted := slices.Clone(observations)
	slices.SortStableFunc(sorted, func(a, b Observation) int { return a.Time.Compare(b.Time) })
	return sorted
}
