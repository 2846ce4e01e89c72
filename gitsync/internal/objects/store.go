// Package objects reads and writes a repository's objects, and nothing else of it.
//
// go-git encodes, decodes and writes them. They are looked up through a running
// `git cat-file`, because go-git loads every pack index whole, which costs time
// in proportion to the repository rather than the job, and cannot fill the gaps
// of a partial clone.
package objects

import (
	"context"
	"crypto/sha1"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
)

// Hash names an object. The zero Hash stands for no commit, an empty tree or an absent file.
type Hash = plumbing.Hash

// MaxBytes is the most that is read of an object or a working file.
// It leaves a file that has just outgrown publishing room to merge.
const MaxBytes = 64 << 20

// ErrTooLarge is the error for content over MaxBytes.
var ErrTooLarge error = files.TooLarge{Limit: MaxBytes}

// Store is a repository's objects. It is safe for concurrent readers.
type Store struct {
	contents, headers *readers
	dir               string
	folders           sync.Map // a tree's or commit's Hash to its folder
	bases             sync.Map // two commits to their merge base
	askMergeBase      func(a, b Hash) (string, error)
}

// Open returns the store of the repository whose objects are below commonDir.
func Open(ctx context.Context, repo git.Repo, commonDir string) *Store {
	return &Store{
		contents:     newReaders(ctx, repo, true),
		headers:      newReaders(ctx, repo, false),
		dir:          filepath.Join(commonDir, "objects"),
		askMergeBase: func(a, b Hash) (string, error) { return repo.Run(ctx, "merge-base", a.String(), b.String()) },
	}
}

// Close ends the store's processes.
func (s *Store) Close() {
	s.contents.close()
	s.headers.close()
}

// Resolve returns what a ref points at now, or the zero Hash.
func (s *Store) Resolve(ref string) (Hash, error) {
	found, err := s.contents.read(ref)
	return found.hash, err
}

// Blob returns a file's content, which is empty for the zero Hash. It must not be written to.
func (s *Store) Blob(hash Hash) ([]byte, error) {
	if hash.IsZero() {
		return nil, nil
	}
	found, err := s.read(s.contents, hash)
	return found.content, err
}

// Size returns the length of a blob without reading it.
func (s *Store) Size(hash Hash) (int64, error) {
	header, err := s.read(s.headers, hash)
	return header.size, err
}

// Commit reads a commit.
func (s *Store) Commit(hash Hash) (*object.Commit, error) {
	found, err := s.read(s.contents, hash)
	if err != nil {
		return nil, err
	}
	commit := &object.Commit{}
	return commit, commit.Decode(found.encoded())
}

// maxLine is how many commits are read one by one before it is quicker to start git.
const maxLine = 16

// Line returns the commits after ancestor up to tip, oldest first, if they are few and none is a merge.
// That is the usual case between two runs, and it spares a push seven git processes.
func (s *Store) Line(ancestor, tip Hash) (line []*object.Commit, ok bool) {
	for tip != ancestor {
		// The caller falls back on git, which reports a commit that cannot be read.
		commit, err := s.Commit(tip)
		if err != nil || len(commit.ParentHashes) != 1 || len(line) == maxLine {
			return nil, false
		}
		line, tip = append(line, commit), commit.ParentHashes[0]
	}
	slices.Reverse(line)
	return line, true
}

// MergeBase returns the newest commit that both have in their history, or the zero Hash.
func (s *Store) MergeBase(a, b Hash) (Hash, error) {
	if a.IsZero() || b.IsZero() {
		return Hash{}, nil
	}
	if base, known := s.bases.Load([2]Hash{a, b}); known {
		return base.(Hash), nil
	}
	base, err := s.findMergeBase(a, b)
	if err == nil {
		s.bases.Store([2]Hash{a, b}, base)
		s.bases.Store([2]Hash{b, a}, base)
	}
	return base, err
}

func (s *Store) findMergeBase(a, b Hash) (Hash, error) {
	if _, ok := s.Line(a, b); ok {
		return a, nil
	}
	if _, ok := s.Line(b, a); ok {
		return b, nil
	}
	name, err := s.askMergeBase(a, b)
	if git.Exited(err, 1) {
		return Hash{}, nil
	}
	return plumbing.NewHash(name), err
}

// IsAncestor reports whether the history of descendant, itself included, holds ancestor. Any holds the zero Hash.
func (s *Store) IsAncestor(ancestor, descendant Hash) (bool, error) {
	base, err := s.MergeBase(ancestor, descendant)
	return err == nil && base == ancestor, err
}

func (s *Store) read(from *readers, hash Hash) (raw, error) {
	found, err := from.read(hash.String())
	if err == nil && found.hash.IsZero() {
		err = Damaged(fmt.Errorf("object %s is missing from the repository", hash))
	}
	return found, err
}

// knownObject spares go-git from hashing again what git has just named.
type knownObject struct {
	*plumbing.MemoryObject
	hash Hash
}

func (o knownObject) Hash() Hash { return o.hash }

func (r raw) encoded() plumbing.EncodedObject {
	memory := &plumbing.MemoryObject{}
	memory.SetType(r.kind)
	_, _ = memory.Write(r.content) // to memory
	return knownObject{memory, r.hash}
}

// Sum returns the name that content has as a blob.
func Sum(content []byte) Hash {
	digest := blobDigest(int64(len(content)))
	digest.Write(content)
	return Hash(digest.Sum(nil))
}

func blobDigest(size int64) hash.Hash {
	digest := sha1.New()
	fmt.Fprintf(digest, "blob %d\x00", size)
	return digest
}

// SumFile is Sum for a file of any size. It returns the zero Hash for one that cannot be read.
func SumFile(path string) Hash {
	file, err := os.Open(path)
	if err != nil {
		return Hash{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Hash{}
	}
	digest := blobDigest(info.Size())
	if _, err := io.Copy(digest, file); err != nil {
		return Hash{}
	}
	return Hash(digest.Sum(nil))
}

// Damaged adds the way out to an error about an object that is corrupt or missing.
func Damaged(err error) error {
	return hint.With(err, "records wait here; in the hub, move any file that `git fsck` names out of .git, then "+
		"fetch everything again with `git fetch --refetch` (git 2.36 or later), "+
		"or store a file of your own again with `git add --renormalize FILE`")
}
