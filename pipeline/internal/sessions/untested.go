package sessions

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"hubsync/internal/codefile"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/pipeline/internal/phase"
)

func editedFiles(recent phase.Recent) tally[string] {
	edited := tally[string]{}
	for _, session := range recent.Sessions {
		for _, file := range session.Edited {
			edited.add(file, session, session.Source, 1)
		}
	}
	return edited
}

// untestedModules finds the hub's source files that several sessions edited, and that have no test of their own.
func untestedModules(ctx context.Context, in *phase.Input, recent phase.Recent) (habits []habit) {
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
	untested := edited.inAtLeast(in.Config.UntestedSessions)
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
		habits = append(habits, habit{
			sightings: seen, subject: file, summary: "was edited " + seen.inSessions() + ", and has no test file",
			item: &phase.Proposal{
				Key: codefile.TestsKey(file), Title: phase.TitleEndingIn("add unit tests for ", file), Kind: phase.KindCodeQuality,
				Acceptance: []string{file + " has a test file of its own, which covers what these sessions changed"},
			},
		})
	}
	return ranked(habits)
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
