package habits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

var brittleRules = []rule.Rule{{
	Name: "brittle-function", Phase: rule.Candidates, Input: rule.Sessions, Check: rule.EachProject(brittleFunctions),
	Advice:  "Give the cases that kept failing a test, then simplify the code.",
	Measure: rule.BySession(struggledAgain),
}}

// failedTries is how many edits in a row must fail. One failure and a cure is how tests are meant to be used.
const failedTries = 2

// function is where an edit was made. Turn records name only the file.
type function struct{ file, name string }

func (f function) String() string { return strings.TrimSuffix(f.file+":"+f.name, ":") }

// brittleFunctions finds code that most of the sessions which edit it take several tries to get right.
func brittleFunctions(_ context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	struggles := rule.Tally[function]{}
	for session, lane := range recent.ByAgent() {
		for _, edit := range struggledEdits(lane) {
			struggles.Add(function{edit.File, edit.Symbol}, rule.Saw(session, edit))
		}
	}
	often := struggles.InAtLeast(in.Config.BrittleSessions)
	if len(often) == 0 {
		return nil
	}
	editors := editorsOf(recent)
	for at, seen := range often {
		// A file is a wider target than a function, so it takes one more session.
		enough := at.name != "" || len(seen.Sessions) > in.Config.BrittleSessions
		if !enough || 2*len(seen.Sessions) <= editors[at] || isLuck(at, struggles, editors) {
			continue
		}
		finding := seen.Finding(recent.Project, at.String(), fmt.Sprintf(
			"took three or more edits with failures between them, in %d of the %d sessions that edited it",
			len(seen.Sessions), editors[at]))
		title := fmt.Sprintf("refactor `%s` — brittle, repeated rework", cmp.Or(at.name, at.file))
		finding.Item, finding.Causes = &rule.Proposal{Title: title, Kind: rule.KindCodeQuality}, []string{at.file}
		found = append(found, finding)
	}
	return found
}

// editorsOf counts the sessions that edited each function, and each file.
func editorsOf(recent rule.Recent) map[function]int {
	editors, edited := map[function]int{}, map[function]bool{}
	for _, session := range recent.Sessions {
		clear(edited)
		for _, step := range recent.Steps(session) {
			if step.Op == toolcall.Edit {
				edited[function{file: step.File}], edited[function{step.File, step.Symbol}] = true, true
			}
		}
		for at := range edited {
			editors[at]++
		}
	}
	return editors
}

// isLuck reports whether so many struggles could well fall on one function, given how often other code has them.
func isLuck(at function, struggles rule.Tally[function], editors map[function]int) bool {
	hits, chances, others := 0, 0, 0
	for other, sessions := range editors {
		if other == at || (other.name == "") != (at.name == "") {
			continue
		}
		others++
		chances += sessions
		if struggled := struggles[other]; struggled != nil {
			hits += len(struggled.Sessions)
		}
	}
	// The odds that k of a function's n sessions struggle, times the functions to which it could have happened.
	odds, rate := float64(others+1), float64(hits)/float64(max(1, chances))
	for k, n := len(struggles[at].Sessions), editors[at]; k > 0; k, n = k-1, n-1 {
		odds *= rate * float64(n) / float64(k)
	}
	return odds > 0.01
}

// struggledEdits returns the edits of a function whose last failedTries edits were each followed by a failure.
func struggledEdits(lane []source.Step) (edits []source.Step) {
	untried, failed := map[function]bool{}, map[function]int{}
	for _, step := range lane {
		switch {
		case step.Kind == records.KindLint:
			// It says nothing of whether the code works.
		case step.Op == toolcall.Shell && step.WentWrong():
			for at := range untried {
				failed[at]++
			}
			clear(untried)
		case step.Failed != "":
		case step.Kind == records.KindTest || step.Kind == records.KindCommit:
			clear(untried)
			clear(failed)
		case step.Op == toolcall.Edit && !step.Outside && source.IsCode(step.File):
			at := function{step.File, step.Symbol}
			if failed[at] >= failedTries && !untried[at] {
				edits = append(edits, step)
			}
			untried[at] = true
		}
	}
	return edits
}

func struggledAgain(_ *rule.Input, finding rule.Finding, session *source.Session) (chance, hit bool) {
	isEdit := func(step source.Step) bool {
		return step.Op == toolcall.Edit &&
			slices.Contains([]string{step.File, step.File + ":" + step.Symbol}, finding.Subject)
	}
	return slices.ContainsFunc(session.Steps, isEdit), slices.ContainsFunc(struggledEdits(session.Steps), isEdit)
}
