package rework

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hubsync/internal/codefile"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

var untestedRules = []phase.Rule{{
	Name: "module-without-test", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(untestedModules),
	Advice: "Add a test that covers what these sessions changed, or reject the item if the file needs none.",
}, {
	Name: "edits-without-test", Phase: phase.Candidates, Input: correctedThisWeek, Check: untestedEdits,
	Advice:  "Add a test that covers what had to be corrected, or reject the item if the file needs none.",
	Measure: measureCorrections(fileOf),
}}

func correctedThisWeek(_ context.Context, in *phase.Input) phase.Signal {
	return phase.Counted(len(Corrections(in, in.Week(0))), "correction", "no corrections this week")
}

func untestedEdits(ctx context.Context, in *phase.Input) (phase.Verdict, error) {
	files := clusterBy(Corrections(in, in.Week(0)), func(c records.Correction) string {
		if !strings.HasSuffix(c.Tool, "Edit") || !codefile.IsSource(c.File) || strings.HasPrefix(c.File, source.Elsewhere) {
			return ""
		}
		return c.File
	})
	threshold := in.Config.UntestedEdits + backlog.Adjustment(in, phase.KindCodeQuality)
	tested := sync.OnceValue(func() map[string]bool { return touchedTests(ctx, in) })
	var found []phase.Finding
	for _, file := range files {
		if len(file.Records) >= threshold && !tested()[codefile.Module(file.Key)] {
			found = append(found, phase.Finding{
				Subject:  file.Key,
				Count:    len(file.Records),
				Evidence: examples(file.Records),
				Summary: fmt.Sprintf("corrected %s this week, and its own test was not touched",
					text.Count(len(file.Records), "time")),
				Item: addTests("add tests for ", file.Key),
			})
		}
	}
	return phase.Found(found...)
}

func addTests(title, file string) *phase.Proposal {
	return &phase.Proposal{
		Key:   codefile.TestsKey(file),
		Title: phase.TitleEndingIn(title, file),
		Kind:  phase.KindCodeQuality,
	}
}

// touchedTests returns the modules whose test was touched this week. A test
// that was right the first time leaves no correction, so sessions and commits count too.
func touchedTests(ctx context.Context, in *phase.Input) map[string]bool {
	tested := map[string]bool{}
	touch := func(files ...string) {
		for _, file := range files {
			if codefile.IsTest(file) {
				tested[codefile.Module(file)] = true
			}
		}
	}
	week := in.Week(0)
	for _, c := range In(in.Corrections, week) {
		touch(c.File)
	}
	if in.Activity != nil {
		for _, session := range in.Activity.Since(week.Start) {
			touch(session.Edited...)
		}
	}
	log, err := in.Commits(ctx, week)
	if err != nil && ctx.Err() == nil {
		in.Warn(hint.Notice{Message: "this week's commits were not searched for tests: " + err.Error()})
	}
	for _, commit := range log {
		touch(commit.Paths...)
	}
	return tested
}

func editedFiles(recent phase.Recent) phase.Tally[string] {
	edited := phase.Tally[string]{}
	for _, session := range recent.Sessions {
		for _, file := range session.Edited {
			at := phase.Evidence{Position: session.Source, Machine: session.Machine}
			edited.Add(file, phase.Sighting{Session: session.ID, Time: session.Start, Times: 1, Evidence: at})
		}
	}
	return edited
}

// untestedModules finds the hub's source files that several sessions edited, and that have no test of their own.
func untestedModules(ctx context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	edited := editedFiles(recent)
	// A test that a session wrote may not have been pushed yet.
	written := map[string]bool{}
	for file := range edited {
		if codefile.IsTest(file) {
			written[codefile.Module(file)] = true
		}
	}
	tracked := sync.OnceValue(func() map[string]bool { return testedModules(in.Files) })
	onDisk := sync.OnceValue(func() map[string]bool { return testedModules(in.Disk) })
	untested := edited.InAtLeast(in.Config.UntestedSessions)
	var absent []string
	empty := emptyFolders{in.Disk, map[string]bool{}}
	for file := range untested {
		module := codefile.Module(file)
		switch {
		case hubpath.IsAbsolute(file) || !fs.ValidPath(file) || !codefile.IsSource(file) || written[module] || tracked()[module]:
			delete(untested, file)
		case exists(in.Files, file):
		// A commit does not show the inside of a submodule.
		case onDisk()[module] || empty.hold(file):
			delete(untested, file)
		default:
			absent = append(absent, file)
		}
	}
	for _, file := range deletedOrIgnored(ctx, in, absent, recent.Sessions[0].Start) {
		delete(untested, file)
	}
	for file, seen := range untested {
		finding := seen.Finding(recent.Project, file, "was edited "+seen.InSessions()+", and has no test file")
		finding.Item = addTests("add unit tests for ", file)
		found = append(found, finding)
	}
	return found
}

func testedModules(tree fs.FS) map[string]bool {
	modules := map[string]bool{}
	// A folder that cannot be listed is passed over.
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && holdsNoTests(name):
			return fs.SkipDir
		case codefile.IsTest(name):
			modules[codefile.Module(name)] = true
		}
		return nil
	})
	return modules
}

func holdsNoTests(folder string) bool {
	switch path.Base(folder) {
	case ".git", "node_modules", ".venv", "venv", "site-packages":
		return true
	}
	return folder == hub.StateDir || folder == hub.QueueDir
}

func exists(tree fs.FS, name string) bool {
	_, err := fs.Stat(tree, name)
	return err == nil
}

// emptyFolders are the submodules that this machine has not checked out.
type emptyFolders struct {
	disk  fs.FS
	known map[string]bool
}

// hold reports whether the nearest folder above name that exists is empty.
func (e emptyFolders) hold(name string) bool {
	folder := path.Dir(name)
	empty, known := e.known[folder]
	if !known && folder != "." {
		entries, err := fs.ReadDir(e.disk, folder)
		empty = err == nil && len(entries) == 0 || err != nil && e.hold(folder)
		e.known[folder] = empty
	}
	return empty
}

// deletedOrIgnored returns those of the files missing from the tree that are not just waiting to be pushed.
func deletedOrIgnored(ctx context.Context, in *phase.Input, absent []string, since time.Time) []string {
	if len(absent) == 0 || in.Commit == "" {
		return nil
	}
	commits, err := in.Git.Log(ctx, git.LogRequest{Revisions: []string{in.Commit}, Since: since, WithPaths: true})
	if err != nil {
		in.Warn(hint.NoticeOf(err))
	}
	// git refuses the question for a path inside a submodule, which is then taken as not ignored.
	ignored, _ := in.Git.IgnoreRules(ctx, absent)
	committed := map[string]bool{}
	for _, commit := range commits {
		for _, file := range commit.Paths {
			committed[file] = true
		}
	}
	return slices.DeleteFunc(absent, func(file string) bool { return !committed[file] && ignored[file] == "" })
}
