package lesson

import "hubsync/internal/session/toolcall"

// maxLater is how many calls after a failure are searched for the one that worked.
const maxLater = 12

// Learner follows the calls of one thread, which is a session or one of its subagents. The zero value is the start.
// Store it with encoding/json to go on later. It is as private as the transcript.
type Learner struct {
	Open []failure `json:"open,omitempty"`
}

// failure is a failed call that may still be cured.
type failure struct {
	At    Origin
	Call  toolcall.Call
	Later []toolcall.Attempt
}

// Feed takes the thread's next call, after its End and Within, and returns what it showed.
// It needs every call, also reads and edits that succeeded, but not a shell call's line.
func (l *Learner) Feed(call toolcall.Call, at Origin) (seen []Observation) {
	call.Command, call.Quote = "", ""
	worked := call.Outcome == toolcall.Succeeded && call.Mistake == toolcall.Mistake{}
	attempt := toolcall.Attempt{Seen: call, Worked: worked, Edit: worked && call.Op == toolcall.Edit, Skill: call.Skill}
	var open []failure
	for _, f := range l.Open {
		f.Later = append(f.Later, attempt)
		if cure := toolcall.Cure(f.Call, f.Later); cure.IsValid() {
			seen = append(seen, Observation{f.At, Cured, f.Call.Mistake, Fix{Way(cure.Way), cure.Name}})
		} else if len(f.Later) < maxLater {
			open = append(open, f)
		}
	}
	if call.Mistake.IsValid() && !call.Doubtful {
		seen = append(seen, Observation{Origin: at, Event: Failed, Mistake: call.Mistake})
		open = append(open, failure{At: at, Call: call})
	}
	l.Open = open
	return seen
}
