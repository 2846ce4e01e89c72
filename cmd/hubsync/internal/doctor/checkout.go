package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

// Checks of the repository and the disk under it.

func inspectIDs(_ context.Context, h *hub.Hub) (problems, error) {
	audit, err := workqueue.Check(h.WorkingTree())
	var ids []string
	for _, duplicate := range audit.Duplicates {
		ids = append(ids, duplicate.ID)
	}
	if len(ids) == 0 {
		return nil, err
	}
	return problem("see `hubsync wrk check`; delete the copies, and give the other items new ids",
		"%s in more than one file: %s", text.Count(len(ids), "duplicate id"), text.List(ids, 3)), err
}

func inspectConflictMarkers(ctx context.Context, h *hub.Hub) (problems, error) {
	repo := git.Repo{Dir: h.Root}
	var files []string
	state := fleet.OpenNewest(ctx, h)
	for _, revision := range []string{"HEAD", cmp.Or(state.Commit(), "HEAD")} {
		if _, err := repo.Run(ctx, "rev-parse", "--quiet", "--verify", revision); err != nil {
			continue // nothing is committed or fetched yet
		}
		// A bare ======= also underlines Markdown headings, so only the outer markers count.
		matches, err := repo.Run(ctx, "grep", "-I", "-l", "-z", "--no-color", "--no-recurse-submodules", "-E",
			"^(<{7}|>{7}) ", revision, "--", hub.StateDir, hub.QueueDir, hub.MemoryDir,
			":!"+hub.ProfileDir) // a skill may well show what a conflict looks like
		if err != nil && !git.Exited(err, 1) {
			return nil, err
		}
		for match := range strings.SplitSeq(matches, "\x00") {
			if file := strings.TrimPrefix(match, revision+":"); file != "" && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	return problem("delete the marker lines and keep the records between them, then commit and push",
		"conflict markers are committed in %s", text.List(files, 3)), nil
}

// staleAfter is longer than git holds a lock, unless an editor is open on a commit message.
const staleAfter = 10 * time.Minute

// inspectLocks looks for git's lock files. hubsync's own are released by the system when their holder dies.
func inspectLocks(_ context.Context, h *hub.Hub) (found problems, _ error) {
	var locks []string
	for _, dir := range slices.Compact([]string{h.GitDir, h.CommonDir}) {
		names, _ := fs.Glob(os.DirFS(dir), "*.lock")
		tables, _ := fs.Glob(os.DirFS(dir), "reftable/*.lock")
		for _, name := range append(names, tables...) {
			locks = append(locks, filepath.Join(dir, name))
		}
	}
	// Refs come and go during the walk, and one that went is not stale.
	_ = filepath.WalkDir(filepath.Join(h.CommonDir, "refs"), func(file string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(file, ".lock") {
			locks = append(locks, file)
		}
		return nil
	})
	for _, lock := range locks {
		// The file system's clock dated the file, so the hub's clock cannot age it.
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleAfter {
			next := "if no git command is running, delete it; hubsync never removes another program's lock"
			found = append(found, problem(next, "the stale lock %s was left %s", lock, text.Ago(time.Now(), info.ModTime()))...)
		}
	}
	return found, nil
}

func inspectDisks(_ context.Context, h *hub.Hub) (problems, error) {
	folders := []string{h.Root}
	if files.IsDir(h.ArchivePath()) {
		folders = append(folders, h.ArchivePath())
	}
	for _, folder := range folders {
		free, err := freeBytes(folder)
		if err != nil {
			return nil, fmt.Errorf("measure the free space under %s: %w", folder, err)
		}
		if free/1e6 < uint64(h.Config.Health.MinFreeMB) {
			return problem("free some space; `hubsync archive compress` shrinks the archive, `hubsync archive move` moves it",
				"low disk space: %s free under %s", text.Bytes(free), folder), nil
		}
	}
	return nil, nil
}
