package gitsync

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/gitsync/internal/merge"
	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
)

const (
	checkoutTrailer  = "Hubsync-Checkout: "
	ownPushesFile    = "own-pushes.json"
	ownPushesVersion = 1
	maxOwnPushes     = 2000
)

// ownPushes are the trailer values of the state commits that this working tree has made.
//
// Each commit gets a new random one. A name for the checkout would not do: two
// clones can share a host name and a path, and one can be a copy of the other.
type ownPushes []string

func (s *Syncer) ownPushes() (ownPushes, error) {
	own, err := files.Load[ownPushes](s.hub.Private(ownPushesFile), ownPushesVersion)
	// Earlier releases named the checkout by its path.
	root := sha256.Sum256([]byte(s.hub.Root))
	return append(own, fmt.Sprintf("%s/%x", s.hub.Machine.Name, root[:4])), err
}

func (o ownPushes) made(commit *object.Commit) bool {
	_, rest, _ := strings.Cut(commit.Message, "\n"+checkoutTrailer)
	value, _, _ := strings.Cut(rest, "\n")
	return slices.Contains(o, value)
}

// newTrailer returns the trailer for a commit of the files. Its value is remembered only if a document has changed,
// since merging records does not ask who made a commit.
func (s *Syncer) newTrailer(list []merged) (string, error) {
	value := s.hub.Machine.Name + "/" + records.NewID()
	trailer := checkoutTrailer + value + "\n"
	if !slices.ContainsFunc(list, func(m merged) bool { return m.changed && merge.FormatOf(m.path) == merge.None }) {
		return trailer, nil
	}
	file := s.hub.Private(ownPushesFile)
	own, err := files.Load[ownPushes](file, ownPushesVersion)
	if err != nil {
		return "", err
	}
	own = append(own, value)
	return trailer, files.Save(file, ownPushesVersion, own[max(0, len(own)-maxOwnPushes):])
}
