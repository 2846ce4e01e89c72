package lesson

import (
	"os"
	"os/exec"
	"path/filepath"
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
	// Private marks a lesson that names a path outside the project.
	Private bool `json:"private,omitempty"`

	Sessions  int       `json:"sessions"`
	Cures     int       `json:"cures,omitempty"` // the sessions in which the fix worked
	Projects  []string  `json:"projects"`        // where it went wrong, the most frequent first
	Machines  []string  `json:"machines"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	Evidence  []Origin  `json:"evidence"` // every failed call, oldest first
}

// Text returns the lesson as a session is told it.
func (l Learned) Text() string { return l.Problem() + ". " + l.Advice() }

// Problem says what goes wrong, as a sentence without its full stop.
func (l Learned) Problem() string { return l.Mistakes[0].Problem() }

// Advice says what a session should do. It is "" for a lesson that only states a fact.
func (l Learned) Advice() string { return l.Mistakes[0].Advice(l.Fix.remedy()) }

// Mend says what a person can do so that the lesson is no longer needed. It may be "".
func (l Learned) Mend() string { return l.Mistakes[0].Mend() }

// Subject returns a few words that stand for the lesson.
func (l Learned) Subject() string { return l.Mistakes[0].Subject() }

// IsRunFirst reports whether the lesson is that one command has to run before others.
func (l Learned) IsRunFirst() bool { return l.Fix.Way == First }

// Explains reports whether a call, after its End and Within, went wrong in the way that the lesson is about.
func (l Learned) Explains(call toolcall.Call) bool { return slices.Contains(l.Mistakes, call.Mistake) }

// Concerns reports whether a call had the chance to go wrong in that way, whether or not it did.
func (l Learned) Concerns(call toolcall.Call) bool {
	return l.Explains(call) || slices.ContainsFunc(call.Commands, l.Mistakes[0].IsRepeatedBy)
}

// Holds checks what can be checked on this machine: that a missing program or file is still missing.
// dir is the project's top folder. If it is "" or does not exist, the project's files cannot be checked.
func (l Learned) Holds(dir string) bool {
	switch m := l.Mistakes[0]; {
	case m.Kind == toolcall.NoProgram && l.Project == "":
		_, err := exec.LookPath(m.Name)
		return err != nil
	case m.Kind == toolcall.NoFile && dir != "":
		_, err := os.Stat(filepath.Join(dir, m.Name))
		return err != nil
	}
	return true
}
