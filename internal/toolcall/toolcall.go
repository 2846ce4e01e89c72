// Package toolcall reduces a tool call to what may be shared: no arguments, no
// file content and no error text. Hooks use it on live calls and the pipeline
// on transcripts, so that both judge a call alike.
package toolcall

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/text"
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

// Call is what a tool was asked to do. It is private until Step has reduced it.
type Call struct {
	Tool    string
	Op      Op
	Command string `json:",omitempty"` // of a shell call
	Path    string `json:",omitempty"` // the file to read or edit, or where to search
	Skill   string `json:",omitempty"` // or the type of a subagent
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
	case c.Op == Search && key == "path", (c.Op == Read || c.Op == Edit) && text.Among(key, "file_path notebook_path"):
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

// Step reduces the call. errorClass is "" for a success. For a failure, errorText tells which program to blame.
// scripts lists every script of a shell call, whose step names one program at most.
func (c Call) Step(at hubpath.Place, errorClass, errorText string) (step records.Step, scripts []string) {
	step = records.Step{Tool: plainName(c.Tool), Failed: errorClass}
	switch c.Op {
	case Shell:
		runs := runsOf(at, c.Command)
		main := mainRun(runs, errorClass)
		if IsFailure(errorClass) {
			main = blamed(runs, main, errorText)
		}
		step.Run, step.Kind = main.program, main.kind
		for _, run := range runs {
			if run.script {
				scripts = append(scripts, run.program)
			}
		}
	case Skill:
		step.Skill = SkillName(c.Skill)
	case Read, Edit:
		step.File = at.Relative(c.Path)
		if folder, name := path.Split(step.File); c.Op == Read && folder != "" && strings.EqualFold(name, "SKILL.md") {
			step.Skill = SkillName(path.Base(folder))
		}
	}
	return step, scripts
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
