package notes

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// FolderOf returns where Claude Code keeps its notes on the checkout or worktree at root.
func FolderOf(env hub.Env, root string) string {
	name := folderName(repositoryOf(root))
	// The client takes a fixed name only together with a config folder of its own.
	fixed := env.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME")
	if env.Getenv(transcript.Claude.Home.Variable) != "" && filepath.IsLocal(fixed) && filepath.Base(fixed) == fixed {
		name = fixed
	}
	return filepath.Join(transcript.Claude.Folders[0].Path(env), name, "memory")
}

func folderName(dir string) string { return transcript.ClaudeFolderName(norm.NFC.String(dir)) }

// repositoryOf returns the folder after which the client names the notes that all worktrees share.
// That is the main checkout, or a bare repository itself.
func repositoryOf(root string) string {
	own, common := hub.GitDirs(root)
	switch {
	case own == common:
		return root
	case filepath.Base(common) == ".git":
		return filepath.Dir(common)
	}
	return common
}

// mainCheckout returns the main checkout if there is one, since worktrees come and go.
func mainCheckout(root string) string {
	if main := repositoryOf(root); files.Exists(filepath.Join(main, ".git")) {
		return main
	}
	return root
}

func hasNotes(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { // a missing folder has none
		found = found || isNote(name)
		return nil
	})
	return found
}

// usersOf returns the folders whose sessions may have written notes into dir. The client's names are not unique:
// it writes a dash for every character but ASCII letters and digits, and a user can set one name for all projects.
func usersOf(ctx context.Context, dir string) []string {
	projectDir := filepath.Dir(dir)
	name := filepath.Base(projectDir)
	users := slices.DeleteFunc(foldersNamed(name), func(folder string) bool { return !ownsNotes(folder) })
	entries, _ := os.ReadDir(projectDir) // it is missing before the first session
	for _, entry := range entries {
		switch started := startOf(ctx, filepath.Join(projectDir, entry.Name())); {
		case started == "":
		case folderName(started) == name:
			if ownsNotes(started) {
				users = append(users, started)
			}
		case files.IsDir(started): // if it is not, the session was resumed from another machine
			users = append(users, started)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// startOf returns the folder in which a transcript's session started, or "" for any other file.
func startOf(ctx context.Context, file string) string {
	if filepath.Ext(file) != ".jsonl" {
		return ""
	}
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	session, _ := transcript.Claude.Head(ctx, filepath.Base(file), opened) // a damaged one names no folder
	return filepath.FromSlash(session.Dir)
}

// ownsNotes is false for a subfolder or a worktree of a repository, whose notes lie under that one's name.
func ownsNotes(folder string) bool {
	if files.Exists(filepath.Join(folder, ".git")) {
		return repositoryOf(folder) == folder
	}
	for above := folder; above != filepath.Dir(above); above = filepath.Dir(above) {
		if files.Exists(filepath.Join(above, ".git")) {
			return false
		}
	}
	// Nobody works inside a bare repository.
	return !files.Exists(filepath.Join(folder, "HEAD")) || !files.IsDir(filepath.Join(folder, "objects"))
}

// foldersNamed returns the folders on this disk to which the client gives that name.
func foldersNamed(name string) (found []string) {
	var search func(dir string)
	search = func(dir string) {
		entries, _ := os.ReadDir(dir) // where the user cannot look, they have no sessions
		for _, entry := range entries {
			if !entry.IsDir() {
				continue
			}
			child := filepath.Join(dir, entry.Name())
			if childName := folderName(child); childName == name {
				found = append(found, child)
			} else if strings.HasPrefix(name, childName+"-") {
				search(child)
			}
		}
	}
	top := string(filepath.Separator)
	if drive, _, _ := strings.Cut(name, "--"); filepath.VolumeName(drive+":") != "" {
		top = drive + ":" + top
	}
	search(top)
	return found
}
