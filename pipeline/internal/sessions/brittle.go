package sessions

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

// function is where an edit was made. Turn records name only the file.
type function struct{ file, name string }

// brittleFunctions finds code that was read, edited, seen to fail and edited again, in session after session.
func brittleFunctions(_ context.Context, in *phase.Input, recent phase.Recent) (habits []habit) {
	loops, inFile := tally[function]{}, tally[string]{}
	for session, lane := range recent.Lanes() {
		reworked(lane, func(edit source.Step) {
			if edit.Symbol != "" {
				loops.add(function{edit.File, edit.Symbol}, session, edit.Source(), 1)
			} else {
				inFile.add(edit.File, session, edit.Source(), 1)
			}
		})
	}
	named := map[string]bool{}
	for at, seen := range loops.inAtLeast(in.Config.BrittleSessions) {
		named[at.file] = true
		habits = append(habits, brittle(at, seen))
	}
	// A file is a wider target than a function, so it takes one more session, and most of those that edited it.
	editors := editedFiles(recent)
	for file, seen := range inFile.inAtLeast(in.Config.BrittleSessions + 1) {
		if !named[file] && editors[file] != nil && 2*len(seen.sessions) > len(editors[file].sessions) {
			habits = append(habits, brittle(function{file: file}, seen))
		}
	}
	return ranked(habits)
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

func brittle(at function, seen *sightings) habit {
	file := source.Shown(at.file)
	subject, name, where := file, file, file
	if at.name != "" {
		subject, name, where = file+":"+at.name, at.name, at.name+" in "+file
	}
	return habit{
		sightings: seen,
		subject:   subject,
		summary: fmt.Sprintf("was edited, failed a command and was edited again %s %s", text.Count(seen.count, "time"),
			seen.inSessions()),
		item: &phase.Proposal{
			Title: fmt.Sprintf("refactor `%s` — brittle, repeated rework", name),
			Kind:  phase.KindCodeQuality,
			Acceptance: []string{
				"The cases that kept failing have tests",
				where + " is simpler, or the reason it cannot be is written beside it",
			},
		},
	}
}
