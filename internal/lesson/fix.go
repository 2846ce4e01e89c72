package lesson

import "hubsync/internal/session/toolcall"

// Way is how a call that worked differed from the one that failed. Its text is stored.
type Way string

// The ways, each with what a Fix's name then is.
const (
	Without Way = "without" // the program, flag or cd that was left out
	Instead Way = "instead" // the program, command, flag, skill, branch or file that took its place
	Through Way = "through" // the launcher that was put in front
	Inside  Way = "inside"  // the folder where it ran
	First   Way = "first"   // the command that ran before it
	Setting Way = "setting" // the variable that was set
	Adding  Way = "adding"  // the flag that was added
)

// Fix is what made a failed call work.
type Fix struct {
	Way  Way    `json:"way"`
	Name string `json:"name,omitempty"`
}

func (f Fix) remedy() toolcall.Remedy { return toolcall.Remedy{Way: toolcall.Way(f.Way), Name: f.Name} }

func (f Fix) isValid() bool { return f.remedy().IsValid() }
