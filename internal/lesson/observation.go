package lesson

import (
	"cmp"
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
	// Call is equal for the copies of one call in resumed sessions, which then count once. It may be 0.
	Call uint64 `json:"call,omitempty,string"`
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
	// Command is what failed, without its arguments. It is "" where that is the missing program itself.
	Command string `json:"command,omitempty"`
	Dir     string `json:"dir,omitempty"` // where in the project it ran
	Via     string `json:"via,omitempty"` // the program that answered in place of the typed one

	// Did stands in place of the Mistake of a success, until Compact has seen it. Such an observation is not valid.
	Did Success `json:"did,omitzero"`
}

// IsValid reports whether the observation holds only checked names, and all that its sentences need.
// Fold passes over any other.
func (o Observation) IsValid() bool {
	m, problem := o.Mistake, teachings[o.Mistake.Kind].problem
	needsName := strings.Contains(problem, "{name}") || strings.Contains(problem, "{bare}")
	return problem != "" && o.Did == Success{} && m.IsValid() && (m.Name != "" || !needsName) &&
		(m.Program != "" || !strings.Contains(problem, "{program}")) &&
		(o.Command == "" || toolcall.IsPhrase(o.Command)) && (o.Via == "" || toolcall.IsName(o.Via)) &&
		(o.Dir == "" || toolcall.IsPath(o.Dir) && !isOutside(o.Dir)) &&
		(o.Event == Cured && o.Fix.isValid() && !teachings[m.Kind].incurable ||
			(o.Event == Failed || o.Event == Worked) && o.Fix == Fix{})
}

// IsPrivate reports whether the observation names a path outside its project. Such a one never leaves its machine.
func (o Observation) IsPrivate() bool {
	return slices.ContainsFunc(strings.Fields(o.Mistake.Program+" "+o.Mistake.Name+" "+o.Fix.Name), isOutside)
}

func isOutside(file string) bool { return files.IsAbsolute(file) || strings.HasPrefix(file, "~") }

func inOrder(observations []Observation) []Observation {
	sorted := slices.Clone(observations)
	slices.SortStableFunc(sorted, func(a, b Observation) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Line, b.Line))
	})
	return sorted
}
