// Package toolcall is the one reading of an agent's tool call: what it ran, how it ended, and which mistake it
// shows. Records, rules and lessons all start from a Call, so they judge it alike.
//
// Arguments and error text are private, and anyone whose file a session read may have written the latter. All
// that leaves this package for git or for a model is a strictly checked name, inside one of hubsync's own sentences.
package toolcall

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// Op is what a call does, whichever agent made it. It is "" for all other tools.
type Op string

// The operations that rules tell apart.
const (
	Read     Op = "read"
	Search   Op = "search" // for files, or in them
	Edit     Op = "edit"
	Shell    Op = "shell"
	Skill    Op = "skill"
	Subagent Op = "subagent"
)

// Outcome says how a call ended. Only Failed says anything about the work.
type Outcome string

// The ways in which a call runs to its end. Interrupted, Rejected, Blocked and Cancelled are the other outcomes.
const (
	Succeeded Outcome = ""
	Failed    Outcome = "failed" // also a check whose failure a pipe hid from the agent
)

// Call is one use of a tool. It is private until Reduce has made a step of it.
type Call struct {
	Tool    string
	Op      Op
	Command string `json:",omitempty"` // the line of a shell call
	Path    string `json:",omitempty"` // the file to read or edit, or where to search
	Skill   string `json:",omitempty"` // or the type of a subagent
	Dir     string `json:",omitempty"` // where the call started
	// Escalated marks a shell call that asked to run outside the agent's sandbox.
	Escalated bool `json:",omitempty"`

	// End fills in the rest. Paths are as the call's machine spells them, until Within is applied.

	Outcome  Outcome   `json:",omitempty"`
	Class    string    `json:",omitempty"` // the error class that records hold, or "" after a success
	Commands []Command `json:",omitempty"`
	At       int       `json:",omitempty"` // the command that failed
	Mistake  Mistake   `json:",omitzero"`
	// File is Path as Within gives it.
	File string `json:",omitempty"`
	// About is the file or folder that the mistake is about, or that asked for a missing module.
	About string `json:",omitempty"`
	// Hint is the file, command or words that the error offered, or the program that answered in place of the typed one.
	Hint string `json:",omitempty"`
	// Quote is the error line of an Unforeseen mistake. It is only for the eyes of the session's owner.
	Quote string `json:",omitempty"`
	// Doubtful marks a check's error that is most likely about the code. Only a cure can show it to be a mistake.
	Doubtful bool `json:",omitempty"`
	// Guarded marks an error in unforeseen words that reads as a refusal. Whatever gets past it is no cure.
	Guarded bool `json:",omitempty"`
	// StoppedByCommitHook marks a commit that the project's own checks turned down.
	StoppedByCommitHook bool `json:",omitempty"`
}

// End returns the call with all that its ending shows. output is only called if it can tell something:
// after a failure, and after several commands that are not just joined by &&, so that one may have failed unnoticed.
func (c Call) End(outcome Outcome, output func() string) Call {
	commands, printed := c.parse(), ""
	if outcome == Failed || outcome == Succeeded && len(commands) > 1 && strings.ContainsAny(c.Command, "|;(\n") {
		printed = output()
	}
	if outcome == Succeeded && hidesFailure(commands, printed) {
		outcome = Failed
	}
	c.Outcome, c.Class = outcome, string(outcome)
	c.Commands = make([]Command, len(commands))
	for i := range commands {
		c.Commands[i] = commands[i].Command
	}
	if outcome != Failed && printed == "" {
		return c
	}
	r := reading{Call: c, commands: commands, output: printed}
	if outcome == Failed {
		r.Class = failureClass(r.output)
		r.At = r.blame()
	}
	ended := r.recognise()
	if outcome == Failed {
		ended.Class = cmp.Or(ended.Mistake.Kind.description().class, ended.Class)
	}
	return ended
}

func (c Call) parse() []written {
	if c.Command == "" {
		return nil
	}
	return parse(c.Command, files.Place{}.Relative(c.Dir), c.Tool == "PowerShell")
}

// OpOf returns the operation of one of Claude Code's tools, which are the only ones that hooks record.
func OpOf(tool string) Op {
	switch tool {
	case "Read":
		return Read
	case "Grep", "Glob", "LS":
		return Search
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		return Edit
	case "Bash", "PowerShell":
		return Shell
	case "Skill":
		return Skill
	case "Task", "Agent":
		return Subagent
	}
	return ""
}

// Field returns where the call keeps a key of its tool's input, or nil if it does not.
func (c *Call) Field(key string) *string {
	switch {
	case c.Op == Shell && key == "command":
		return &c.Command
	case c.Op == Skill && (key == "skill" || key == "command"), c.Op == Subagent && key == "subagent_type":
		return &c.Skill
	case c.Op == Search && key == "path", (c.Op == Read || c.Op == Edit) && text.OneOf(key, "file_path", "notebook_path"):
		return &c.Path
	}
	return nil
}

// Of returns the call that a hook's event describes.
func Of(tool string, input gjson.Result) Call {
	call := Call{Tool: tool, Op: OpOf(tool)}
	for key, value := range input.ForEach {
		if field := call.Field(key.Str); field != nil {
			*field = value.Str
		}
	}
	return call
}

// IsEdit reports whether one of Claude Code's tools changes a file.
func IsEdit(tool string) bool { return OpOf(tool) == Edit }

// Edited returns the text that an editing call replaced, and the text it put there.
func Edited(input gjson.Result) (before, after string) {
	edits := input.Get("edits")
	if !edits.IsArray() {
		after = cmp.Or(input.Get("new_string").Str, input.Get("content").Str, input.Get("new_source").Str)
		return input.Get("old_string").Str, after
	}
	var befores, afters []string
	for _, edit := range edits.Array() {
		befores, afters = append(befores, edit.Get("old_string").Str), append(afters, edit.Get("new_string").Str)
	}
	return strings.Join(befores, "\n"), strings.Join(afters, "\n")
}
