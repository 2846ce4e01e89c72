package rework

import (
	"context"
	"fmt"
	"path"

	"hubsync/internal/codefile"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

var brittleRules = []phase.Rule{{
	Name: "brittle-function", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(brittleFunctions),
	Advice: "Give the cases that kept failing a test, then simplify the code.",
}}

// function is where an edit was made. Turn records name only the file.
type function struct{ file, name string }

// brittleFunctions finds code that was read, edited, seen to fail and edited again, in session after session.
func brittleFunctions(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	loops, inFile := phase.Tally[function]{}, phase.Tally[string]{}
	for session, lane := range recent.Lanes() {
		reworked(lane, func(edit source.Step) {
			if edit.Symbol != "" {
				loops.Add(function{edit.File, edit.Symbol}, phase.Saw(session, edit))
			} else {
				inFile.Add(edit.File, phase.Saw(session, edit))
			}
		})
	}
	named := map[string]bool{}
	for at, seen := range loops.InAtLeast(in.Config.BrittleSessions) {
		named[at.file] = true
		found = append(found, brittle(recent.Project, at, seen))
	}
	// A file is a wider target than a function, so it takes one more session, and most of those that edited it.
	editors := editedFiles(recent)
	for file, seen := range inFile.InAtLeast(in.Config.BrittleSessions + 1) {
		if !named[file] && editors[file] != nil && 2*len(seen.Sessions) > len(editors[file].Sessions) {
			found = append(found, brittle(recent.Project, function{file: file}, seen))
		}
	}
	return found
}

// reworked calls found with each edit that follows a read, an edit of the same function and a failed command.
func reworked(lane []source.Step, found func(edit source.Step)) {
	read := map[string]bool{}
	// editedAfter holds how many commands had failed when a function was last edited.
	editedAfter, failures := map[function]int{}, 0
	for _, step := range lane {
		switch {
		case step.Run != "" && step.WentWrong():
			failures++
		case step.Failed != "":
		case step.Kind == records.KindTest || step.Kind == records.KindCommit:
			clear(editedAfter) // the edits so far were good
		case step.Tool == "Read":
			read[step.File] = true
		case toolcall.IsEdit(step.Tool) && read[step.File]:
			at := function{step.File, step.Symbol}
			if before, edited := editedAfter[at]; edited && before < failures && isProjectCode(step.File) {
				found(step)
			}
			editedAfter[at] = failures
		}
	}
}

// isProjectCode leaves out tests and throwaway scripts.
func isProjectCode(file string) bool { return codefile.IsSource(file) && path.Dir(file) != "/tmp" }

func brittle(project string, at function, seen *phase.Seen) phase.Finding {
	subject, name := at.file, at.file
	if at.name != "" {
		subject, name = at.file+":"+at.name, at.name
	}
	summary := fmt.Sprintf("was edited, failed a command and was edited again %s %s", text.Count(seen.Count, "time"),
		seen.InSessions())
	finding := seen.Finding(project, subject, summary)
	finding.Item = &phase.Proposal{
		Title: fmt.Sprintf("refactor `%s` — brittle, repeated rework", name),
		Kind:  phase.KindCodeQuality,
	}
	return finding
}
