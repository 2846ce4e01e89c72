// Package worktree reads a checkout's files the way git would, without its index.
package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/hub"
)

// Tree is a working tree.
type Tree struct {
	Hub     *hub.Hub
	Repo    git.Repo
	Config  git.Config
	Objects *objects.Store

	conversions map[string]Conversion
}

// File is a file as it was read. The zero File is absent.
type File struct {
	Exists  bool
	Content []byte
	Perm    fs.FileMode
}

// ErrNotAFile means that something else is at a path, or on the way to it.
var ErrNotAFile = errors.New("not a regular file")

// Read returns a regular file. It follows no symlink.
func (t *Tree) Read(name string) (File, error) {
	if t.NonFolderAbove(name) != "" {
		return File{}, ErrNotAFile
	}
	info, err := os.Lstat(t.Hub.Path(name))
	var content []byte
	if err == nil {
		if !info.Mode().IsRegular() {
			return File{}, ErrNotAFile
		}
		content, err = files.ReadPath(t.Hub.Path(name), objects.MaxBytes)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	return File{Exists: true, Content: content, Perm: info.Mode().Perm()}, nil
}

// NonFolderAbove returns the file or symlink that stands where name needs a folder, or "".
func (t *Tree) NonFolderAbove(name string) string {
	for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if info, err := os.Lstat(t.Hub.Path(folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}

// IsSparse reports whether git leaves some tracked files out of the working tree.
func (t *Tree) IsSparse() bool { return t.Config.IsOn("core.sparsecheckout") }

// Hash returns the blobs that `git add` would make of regular files.
func (t *Tree) Hash(ctx context.Context, names []string) (map[string]objects.Hash, error) {
	hashes := map[string]objects.Hash{}
	for batch := range slices.Chunk(names, 100) {
		listing, err := t.Repo.Run(ctx, append([]string{"-c", "core.safecrlf=false", "hash-object", "--"}, batch...)...)
		if err != nil {
			return nil, err
		}
		for i, hash := range strings.Fields(listing) {
			hashes[batch[i]] = plumbing.NewHash(hash)
		}
	}
	return hashes, nil
}

// IndexEntry is what the index holds for a path.
type IndexEntry struct {
	Hash     objects.Hash
	Unmerged bool
	Skipped  bool // left out by a sparse checkout
}

// Index returns the index's entries for the paths that have one.
func (t *Tree) Index(ctx context.Context, names []string) (map[string]IndexEntry, error) {
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--stage", "-t", "--"}
	if len(names) <= 100 {
		args = append(args, names...)
	}
	listing, err := t.Repo.Do(ctx, git.Request{Args: args})
	entries := map[string]IndexEntry{}
	for _, line := range git.Fields(listing) {
		header, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(header); len(fields) == 4 {
			entries[name] = IndexEntry{Hash: plumbing.NewHash(fields[2]), Unmerged: fields[3] != "0", Skipped: fields[0] == "S"}
		}
	}
	return entries, err
}

// Unmerged returns the paths that have a conflict in the index.
func (t *Tree) Unmerged(ctx context.Context) (names []string, err error) {
	listing, err := t.Repo.Do(ctx, git.Request{Args: []string{"ls-files", "--unmerged", "-z"}})
	for _, line := range git.Fields(listing) {
		_, name, _ := strings.Cut(line, "\t")
		names = append(names, name)
	}
	return names, err
}
