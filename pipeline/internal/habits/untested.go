package habits

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"sync"

	"hubsync/internal/hub"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/code"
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
		if code.IsTest(file) {
			written[code.Module(file)] = true
		}
	}
	tracked := sync.OnceValue(func() map[string]bool { return testedModules(in.Files) })
	onDisk := sync.OnceValue(func() map[string]bool { return testedModules(in.Disk) })
	for file, seen := range edited.inAtLeast(in.Config.UntestedSessions) {
		module := code.Module(file)
		if toolcall.IsAbsolute(file) || !fs.ValidPath(file) || !code.IsSource(file) || written[module] || tracked()[module] {
			continue
		}
		// A commit does not show the inside of a submodule.
		if !exists(in.Files, file) && (onDisk()[module] || isOutOfSight(ctx, in, file)) {
			continue
		}
		habits = append(habits, habit{
			sightings: seen, subject: file, summary: "was edited " + seen.inSessions() + ", and has no test file",
			item: &phase.Proposal{
				Key: code.TestsKey(file), Title: "add unit tests for `" + file + "`", Kind: codeQuality,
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
		case code.IsTest(name):
			modules[code.Module(name)] = true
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

// isOutOfSight reports whether a file that is not in the tree was deleted, is
// ignored, or lies in a submodule that this machine has not checked out.
func isOutOfSight(ctx context.Context, in *phase.Input, file string) bool {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if entries, err := fs.ReadDir(in.Disk, folder); err == nil && len(entries) == 0 {
			return true
		}
	}
	if in.Commit == "" {
		return false
	}
	if ignored, _ := in.Git.Run(ctx, "check-ignore", "--", "./"+file); ignored != "" {
		return true
	}
	lastChange, _ := in.Git.Run(ctx, "rev-list", "-1", in.Commit, "--", ":(literal)"+file)
	return strings.TrimSpace(lastChange) != ""
}
