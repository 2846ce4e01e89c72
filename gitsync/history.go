package gitsync

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
)

// history is what the commits after base, up to tip, did to each file. It is read on first use.
type history struct {
	repo      git.Repo
	objects   *objects.Store
	base, tip objects.Hash
	paths     []string
	steps     map[string][]step
}

// step is one commit's change to one file. A merge has one only where it differs from all of its parents.
type step struct {
	commit objects.Hash
	before []objects.Hash // in each parent
	after  objects.Hash
}

// newHistory covers the paths, or all if none is given.
func (s *Syncer) newHistory(base, tip objects.Hash, paths ...string) *history {
	return &history{repo: s.repo, objects: s.objects, base: base, tip: tip, paths: paths}
}

// commits lists the history, parents first.
func (h *history) commits(ctx context.Context) ([]objects.Hash, error) {
	if h.tip == h.base {
		return nil, nil
	}
	args := []string{"rev-list", "--topo-order", "--reverse", h.tip.String()}
	if !h.base.IsZero() {
		args = append(args, "^"+h.base.String())
	}
	listing, err := h.repo.Run(ctx, append(args, "--")...)
	var commits []objects.Hash
	for name := range strings.FieldsSeq(listing) {
		commits = append(commits, plumbing.NewHash(name))
	}
	return commits, err
}

func (h *history) load(ctx context.Context) (steps map[string][]step, err error) {
	if h.steps != nil {
		return h.steps, nil
	}
	if line, ok := h.objects.Line(h.base, h.tip); ok {
		h.steps, err = h.stepsAlong(line)
	} else {
		h.steps, err = h.stepsFromGit(ctx)
	}
	return h.steps, err
}

func (h *history) stepsAlong(line []*object.Commit) (map[string][]step, error) {
	steps := map[string][]step{}
	for _, commit := range line {
		changes, err := h.objects.Diff(parentOf(commit), commit.Hash, h.paths...)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			steps[change.Path] = append(steps[change.Path], step{commit.Hash, []objects.Hash{change.From.Hash}, change.To.Hash})
		}
	}
	return steps, nil
}

func (h *history) stepsFromGit(ctx context.Context) (map[string][]step, error) {
	commits, err := h.commits(ctx)
	if err != nil {
		return nil, err
	}
	var names strings.Builder
	for _, commit := range commits {
		names.WriteString(commit.String() + "\n")
	}
	args := []string{
		"diff-tree", "--stdin", "-z", "-r", "-c", "--root", "--raw", "--no-abbrev", "--no-renames",
		"--ignore-submodules=none", "--",
	}
	listing, err := h.repo.Do(ctx, git.Request{Args: append(args, h.paths...), Stdin: strings.NewReader(names.String())})
	if err != nil {
		return nil, err
	}
	return parseSteps(git.Fields(listing)), nil
}

// parseSteps reads commit names, each followed by pairs of a path and a line
// that has a colon for each parent, then modes, blobs and a status.
func parseSteps(fields []string) map[string][]step {
	steps := map[string][]step{}
	var commit objects.Hash
	for i := 0; i < len(fields); i++ {
		columns := strings.Fields(strings.TrimLeft(fields[i], ":"))
		parents := strings.Count(fields[i], ":")
		if parents == 0 {
			commit = plumbing.NewHash(strings.TrimSpace(fields[i]))
			continue
		}
		next := step{commit: commit, after: plumbing.NewHash(columns[2*parents+1])}
		for _, blob := range columns[parents+1 : 2*parents+1] {
			next.before = append(next.before, plumbing.NewHash(blob))
		}
		i++
		steps[fields[i]] = append(steps[fields[i]], next)
	}
	return steps
}

// versions returns the history of a file of records, in the form that merging asks for.
func (s *Syncer) versions(ctx context.Context, h *history, path string) func(visit func([]byte, [][]byte)) error {
	return func(visit func(after []byte, before [][]byte)) error {
		steps, err := h.load(ctx)
		if err != nil {
			return err
		}
		var last step
		var after []byte
		for _, next := range steps[path] {
			before := make([][]byte, len(next.before))
			for i, blob := range next.before {
				before[i] = after
				if blob != last.after {
					before[i], err = s.objects.Blob(blob)
					if err != nil {
						return err
					}
				}
			}
			after, err = s.objects.Blob(next.after)
			if err != nil {
				return err
			}
			visit(after, before)
			last = next
		}
		return nil
	}
}
