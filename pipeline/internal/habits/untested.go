package habits

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

var untestedRules = []rule.Rule{{
	Name: "edits-without-test", Phase: rule.Candidates, Input: correctedThisWeek, Check: untestedEdits,
	Advice:  "Add a test that covers what had to be corrected, or reject the item if the file needs none.",
	Measure: measureCorrections(fileOf), Minor: true,
}, {
	Name: "module-without-test", Phase: rule.Candidates, Input: rule.Sessions,
	Check:  rule.EachProject(untestedModules),
	Advice: "Add a test that covers what these sessions changed, or reject the item if the file needs none.",
	Minor:  true,
}}

func correctedThisWeek(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(len(Corrections(in, in.Week(0))), "correction", "no corrections this week")
}

// untestedEdits finds the files without a test that kept being corrected this week.
func untestedEdits(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	isEdit := func(c *records.Correction) bool { return strings.HasSuffix(c.Tool, "Edit") }
	edits := pie.Filter(Corrections(in, in.Week(0)), isEdit)
	threshold := in.Config.UntestedEdits + backlog.Adjustment(in, rule.KindCodeQuality)
	for _, file := range clusterBy(edits, func(c *records.Correction) string { return c.Project + ":" + c.File }) {
		if c := file.records[0]; len(file.records) >= threshold && needsTest(ctx, in, c.Project, c.File) {
			verdict.Add(addTests("add tests for ", rule.Finding{
				Project: c.Project, Subject: c.File, Count: len(file.records), Evidence: examples(file.records),
				Summary: fmt.Sprintf("corrected %s this week, and no test uses it", text.Count(len(file.records), "time")),
			}))
		}
	}
	return verdict
}

// untestedModules finds the files without a test that several sessions edited.
func untestedModules(ctx context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	edited := rule.Tally[string]{}
	for _, session := range recent.Sessions {
		at := rule.Evidence{Position: session.Source, Machine: session.Machine}
		for _, file := range session.Edited {
			edited.Add(file, rule.Sighting{Session: session.ID, Time: session.Start, Times: 1, Evidence: at})
		}
	}
	for file, seen := range edited.InAtLeast(in.Config.UntestedSessions) {
		if needsTest(ctx, in, recent.Project, file) {
			summary := "was edited " + seen.InSessions() + ", and no test uses it"
			found = append(found, addTests("add unit tests for ", seen.Finding(recent.Project, file, summary)))
		}
	}
	return found
}

func addTests(title string, finding rule.Finding) rule.Finding {
	file := finding.Subject
	finding.Causes = []string{file}
	finding.Item = &rule.Proposal{
		Key: "tests:" + file, Title: rule.TitleEndingIn(title, file), Kind: rule.KindCodeQuality,
	}
	return finding
}

// needsTest reports whether a project's file is here to be read, holds logic, and is used by no test.
func needsTest(ctx context.Context, in *rule.Input, name, file string) bool {
	if !source.IsCode(file) || !fs.ValidPath(file) || editedTests(ctx, in)[source.ModuleOf(file)] {
		return false
	}
	folder, file := checkoutOf(in, name, file)
	trees := openTrees(ctx, in)
	if trees[folder] == nil && folder != "" {
		trees[folder] = source.NewCodeTree(os.DirFS(folder))
	}
	return trees[folder] != nil && trees[folder].NeedsTest(file)
}

// openTrees holds each checkout that has been looked into, by its folder. The hub's own files go by its root.
var openTrees = rule.Shared(func(_ context.Context, in *rule.Input) map[string]*source.CodeTree {
	return map[string]*source.CodeTree{in.Hub.Root: source.NewCodeTree(in.Files)}
})

// checkoutOf returns the repository on this machine that holds a project's file, and the file's name in it.
func checkoutOf(in *rule.Input, name, file string) (folder, inside string) {
	if name != project.HubName {
		return in.Place(name).Root, file
	}
	// A commit does not show the inside of a submodule.
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if files.Exists(in.Hub.Path(dir + "/.git")) {
			return in.Hub.Path(dir), file[len(dir)+1:]
		}
	}
	return in.Hub.Root, file
}

// editedTests holds the modules whose test was written lately, which may not have been pushed yet.
var editedTests = rule.Shared(func(_ context.Context, in *rule.Input) map[string]bool {
	edited := pie.Map(CorrectionsIn(in.Corrections, in.Week(0)), fileOf)
	for _, session := range in.Recent().Sessions {
		edited = append(edited, session.Edited...)
	}
	modules := map[string]bool{}
	for _, test := range pie.Filter(edited, source.IsTestCode) {
		modules[source.ModuleOf(test)] = true
	}
	return modules
})
