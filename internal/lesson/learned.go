package lesson

import (
	"slices"
	"time"

	"hubsync/internal/session/toolcall"
)

// Learned is a lesson that sessions taught. It holds only names, and survives a round trip through JSON.
type Learned struct {
	// ID is the same on every machine and in every project, and stays while evidence is added.
	ID string `json:"id"`
	// Project is "" for a fact about a machine, which holds for all its projects.
	Project  string             `json:"project,omitempty"`
	Mistakes []toolcall.Mistake `json:"mistakes"` // the most frequent first
	Fix      Fix                `json:"fix,omitzero"`
	// Commands are those that failed, the most frequent first. For Dir and Via, see Observation.
	Commands []string `json:"commands,omitempty"`
	Dir      string   `json:"dir,omitempty"`
	Via      string   `json:"via,omitempty"`
	// Private marks a lesson that names a path outside the project.
	Private bool `json:"private,omitempty"`

	// Rank is higher the more, and the more lately, sessions have needed the lesson.
	Rank      float64   `json:"rank"`
	Sessions  int       `json:"sessions"`
	Cures     int       `json:"cures,omitempty"` // the sessions in which the fix worked
	Projects  []string  `json:"projects"`        // where it went wrong, the most frequent first
	Machines  []string  `json:"machines"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	Evidence  []Origin  `json:"evidence"` // every failed call, oldest first
}

// Subject returns a few words that stand for the lesson.
func (l Learned) Subject() string {
	if l.IsRunFirst() {
		return l.Fix.Name
	}
	return l.Mistakes[0].Subject()
}

// IsRunFirst reports whether the lesson is that one command has to run before others.
func (l Learned) IsRunFirst() bool { return l.Fix.Way == First }

// IsFormatting reports whether the lesson is that checks fail until a formatter has run.
func (l Learned) IsFormatting() bool { return l.Mistakes[0].Kind == toolcall.Unformatted }

// Explains reports whether a call, after its End and Within, went wrong in the way that the lesson is about.
func (l Learned) Explains(call toolcall.Call) bool {
	if slices.Contains(l.Mistakes, call.Mistake) ||
		call.Mistake.Kind == l.Mistakes[0].Kind && l.teaching().together {
		return true
	}
	unprepared := toolcall.Mistake{Kind: toolcall.Unprepared, Program: call.Culprit().Typed()}
	return call.Outcome == toolcall.Failed && (call.Mistake.Kind == "" || call.Doubtful) &&
		slices.Contains(l.Mistakes, unprepared)
}

// Concerns reports whether a call had the chance to go wrong in that way, whether or not it did.
func (l Learned) Concerns(call toolcall.Call) bool {
	isMeant := func(name string) bool {
		return name != "" && (name == l.Mistakes[0].Name || l.Fix.Way == Instead && name == l.Fix.Name)
	}
	return l.Explains(call) || isMeant(call.File) || isMeant(call.Path) || isMeant(call.Skill) ||
		slices.ContainsFunc(call.Commands, func(c toolcall.Command) bool {
			return isMeant(c.Head) || isMeant(c.Program) || isMeant(c.File) || isMeant(whole(c)) || isMeant(c.Shape()) ||
				slices.Contains(l.Commands, c.Typed()) ||
				slices.ContainsFunc(l.Commands, func(typed string) bool { return c.Program != "" && typed == c.Shape() })
		})
}
