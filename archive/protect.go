package archive

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// `git clean -fdx` deletes every untracked folder but another repository. So an archive inside a checkout gets the
// least that git takes for one, and this note in it tells that from a repository of the user's own.
const (
	guardNote = "hubsync.txt"
	guardText = "This empty repository keeps `git clean -fdx` from deleting hubsync's archive.\n"
)

// Protect puts an existing archive out of the reach of `git clean -fdx`, wherever it lies. Every copy into the
// archive does the same. Once that is done, Protect only looks at a few files.
func Protect(ctx context.Context, h *hub.Hub) error {
	dir, err := locate(h)
	if err != nil || isEmpty(dir) {
		return nil // whatever uses the archive reports one that is out of reach
	}
	return protect(ctx, h, dir)
}

func protect(ctx context.Context, h *hub.Hub, dir string) error {
	err := guardFolder(ctx, h, dir)
	if h.GitDir != "" && dir != h.MainPath(hub.ArchiveDir) {
		// The local config or the symlink that leads here would be deleted too.
		err = cmp.Or(err, h.ForwardArchive(dir))
	}
	if err != nil {
		return hint.With(fmt.Errorf("protect the archive from `git clean`: %w", err),
			"make %s and the checkout's .git writable", dir)
	}
	return nil
}

func guardFolder(ctx context.Context, h *hub.Hub, dir string) error {
	guard := filepath.Join(dir, ".git")
	if files.Exists(filepath.Join(guard, "HEAD")) || files.Exists(guard) && !files.IsDir(guard) {
		return nil
	}
	checkout, err := hub.Locate(filepath.Dir(dir), h.Env)
	if err != nil || checkout.GitDir == "" {
		return nil // it lies in no checkout
	}
	// Git would list a repository that no rule ignores, whatever the .gitignore inside it says.
	relative, err := filepath.Rel(checkout.Root, dir)
	if err == nil {
		err = git.Repo{Dir: checkout.Root}.Exclude(ctx, filepath.ToSlash(relative))
	}
	if err != nil {
		return err
	}
	return cmp.Or(
		os.MkdirAll(filepath.Join(guard, "objects"), 0o700),
		os.MkdirAll(filepath.Join(guard, "refs"), 0o700),
		os.WriteFile(filepath.Join(guard, guardNote), []byte(guardText), 0o600),
		os.WriteFile(filepath.Join(guard, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
}

// isGuard reports whether an entry of the archive's folder is the repository that guardFolder made.
func isGuard(dir, name string) bool {
	return name == ".git" && files.Exists(filepath.Join(dir, name, guardNote))
}
