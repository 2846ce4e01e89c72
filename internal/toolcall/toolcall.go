// Package toolcall reduces a Claude Code tool call to what may be shared: no
// arguments, no file content and no error text. Hooks use it on live calls and
// the pipeline on transcripts, so that both tell the same story.
package toolcall

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// Describe returns the step of a call. errorClass is "" for a success, and
// otherwise what ErrorClass made of the error.
func Describe(at hubpath.Place, tool string, input gjson.Result, errorClass string) records.Step {
	step, _ := DescribeWithScripts(at, tool, input, errorClass)
	return step
}

// DescribeWithScripts also returns every script of a shell call, whose step names one program at most.
func DescribeWithScripts(
	at hubpath.Place,
	tool string,
	input gjson.Result,
	errorClass string,
) (step records.Step, scripts []string) {
	step = records.Step{Tool: plainName(tool), Failed: errorClass}
	switch tool {
	case "Bash", "PowerShell":
		var main run
		main, scripts = mainRun(at, input.Get("command").Str, errorClass)
		step.Run, step.Kind = main.program, main.kind
	case "Skill":
		step.Skill = SkillName(cmp.Or(input.Get("skill").Str, input.Get("command").Str))
	case "NotebookEdit":
		step.File = at.Relative(input.Get("notebook_path").Str)
	case "Read", "Edit", "MultiEdit", "Write":
		step.File = at.Relative(input.Get("file_path").Str)
		if folder, name := path.Split(step.File); tool == "Read" && folder != "" && strings.EqualFold(name, "SKILL.md") {
			step.Skill = SkillName(path.Base(folder))
		}
	}
	// Steps outlive their input, which may be a slice of a very long line.
	step.Tool, step.File, step.Run = strings.Clone(step.Tool), strings.Clone(step.File), strings.Clone(step.Run)
	return step, scripts
}

// IsEdit reports whether the tool changes a file.
func IsEdit(tool string) bool {
	return tool == "Edit" || tool == "Write" || tool == "MultiEdit" || tool == "NotebookEdit"
}

// SkillName returns the name of a loaded skill or typed command, without its slash or arguments.
func SkillName(typed string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(typed, " /"), " ")
	return strings.Clone(plainName(name))
}

// Edited returns the text that an editing call replaced, and the text it put there.
func Edited(input gjson.Result) (before, after string) {
	edits := input.Get("edits")
	if !edits.IsArray() {
		return input.Get(
			"old_string",
		).Str, cmp.Or(input.Get("new_string").Str, input.Get("content").Str, input.Get("new_source").Str)
	}
	var befores, afters []string
	for _, edit := range edits.Array() {
		befores, afters = append(befores, edit.Get("old_string").Str), append(afters, edit.Get("new_string").Str)
	}
	return strings.Join(befores, "\n"), strings.Join(afters, "\n")
}

const maxNameBytes = 128

// plainName returns name if it looks like one, and "" if it could be prose or data.
func plainName(name string) string {
	if len(name) > maxNameBytes ||
		strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-.:+/", r) }) {
		return ""
	}
	return name
}
