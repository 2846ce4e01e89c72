package gitsync

import (
	"context"
	"slices"
	"strings"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/hub"
)

// prefetch gets, in a partial clone, all that hubsync is going to read of the new commits up to tip.
// Git would fetch each object by itself, and still does for any that this fails to get.
func (s *Syncer) prefetch(ctx context.Context, tip objects.Hash) {
	if !s.config.IsOn("remote."+s.hub.Config.Remote+".promisor") && s.config.Get("extensions.partialclone") == "" {
		return
	}
	since, err := s.lastAdopted(tip)
	if err != nil || since == tip {
		return
	}
	span := []string{tip.String()}
	if !since.IsZero() {
		span = append(span, "^"+since.String())
	}
	// A clone may lack trees as well, and only they tell which files have changed.
	trees, _ := s.repo.Run(ctx, append([]string{"rev-list", "--format=%T"}, span...)...)
	s.fetchMissing(ctx, span, strings.Fields(trees))

	read := []string{hub.StateDir, hub.QueueDir, hub.MemoryDir, hub.ConfigFile}
	steps, _ := s.newHistory(since, tip, read...).load(ctx)
	var blobs []string
	for _, versions := range steps {
		for _, st := range versions {
			blobs = append(blobs, st.after.String())
		}
	}
	s.fetchMissing(ctx, span, blobs)
}

// fetchMissing fetches in one pack those of the wanted objects that the span of commits lacks here.
func (s *Syncer) fetchMissing(ctx context.Context, span, wanted []string) {
	listing, _ := s.repo.Run(ctx, append([]string{"rev-list", "--objects", "--missing=print"}, span...)...)
	isMissing := map[string]bool{}
	for line := range strings.Lines(listing) {
		if name, missing := strings.CutPrefix(line, "?"); missing {
			isMissing[strings.TrimSpace(name)] = true
		}
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return !isMissing[name] })
	if len(wanted) == 0 {
		return
	}
	ctx, cancel := s.remote.WithDeadline(ctx)
	defer cancel()
	// This is the command that git itself runs for a missing object.
	_, _ = s.repo.Do(ctx, git.Request{
		Args: []string{
			"-c", "fetch.negotiationAlgorithm=noop", "fetch", s.hub.Config.Remote, "--no-tags", "--no-write-fetch-head",
			"--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin",
		},
		Stdin: strings.NewReader(strings.Join(wanted, "\n") + "\n"),
	})
}
