package gitsync

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
)

// A document is a state file that does not consist of records, such as skill-scores.yaml.

func (s *Syncer) mergeDocument(ctx context.Context, f sides, policy merge.Removals) (merged, error) {
	if !f.working.exists {
		return s.mergeAbsentDocument(ctx, f, policy)
	}
	if f.working.equals(f.base) || f.working.equals(f.tip) {
		return f.keepingTip(), nil
	}
	if text.HasConflict(text.Clean(f.working.content)) {
		return f.holding("it has conflict markers", "resolve the conflict in it"), nil
	}
	local, err := redactFile(s.redactor, f.path, f.working.content)
	if err != nil {
		return f.holding(err.Error(), "repair it, or move it out of the state folders"), nil
	}
	m := merged{path: f.path}
	var clean bool
	m.version, clean, err = s.reconcile(ctx, f, version{true, local})
	if !clean {
		m.version = f.tip
		m.lost = f.working
	}
	return m, err
}

func (s *Syncer) mergeAbsentDocument(ctx context.Context, f sides, policy merge.Removals) (merged, error) {
	if f.mayDelete(policy) && (f.base.exists || f.head.exists) {
		foreign, err := s.foreignChanges(ctx, f)
		// The remote's change wins over a deletion, unless it is only the head's arriving there.
		if len(foreign) == 0 || f.tip.equals(f.head) {
			return merged{path: f.path}, err
		}
	}
	if !f.head.exists {
		return f.keepingTip(), nil
	}
	f.working = f.head
	m, err := s.mergeDocument(ctx, f, policy)
	if m.exists && m.held == nil && policy != merge.AllRemovals {
		m.held = f.removalHeld("the file")
	}
	return m, err
}

// reconcile returns the local version with the changes of other checkouts, and whether they fit together.
func (s *Syncer) reconcile(ctx context.Context, f sides, local version) (result version, clean bool, err error) {
	foreign, err := s.foreignChanges(ctx, f)
	if err != nil {
		return version{}, false, err
	}
	// A version that the remote once had is usually left over from an interrupted update or an old branch.
	// It counts as a change only if it is uncommitted, and this checkout was the one that published it.
	published := []objects.Hash{objects.Sum(local.content), objects.Sum(f.working.content)}
	isLeftOver := func(st step) bool {
		if !slices.Contains(published, st.after) {
			return false
		}
		return f.working.equals(f.head) || slices.ContainsFunc(foreign, func(c foreignChange) bool { return c.includes(st) })
	}
	if slices.ContainsFunc(f.history.steps[f.path], isLeftOver) {
		return f.tip, true, nil
	}
	for _, change := range foreign {
		if change.to.IsZero() {
			// A removal wins quietly over the very version that it removed.
			return version{}, slices.Contains(published, change.from), nil
		}
		from, fromErr := s.objects.Blob(change.from)
		to, toErr := s.objects.Blob(change.to)
		if err := errors.Join(fromErr, toErr); err != nil {
			return version{}, false, err
		}
		local.content, clean, err = mergeText(ctx, s.repo, f.path, from, local.content, to)
		if !clean {
			return version{}, false, err
		}
	}
	return local, true, nil
}

// foreignChange is a stretch of a file's history without a push from this checkout.
type foreignChange struct {
	from, to objects.Hash
	steps    []step
}

func (c foreignChange) includes(st step) bool {
	return slices.ContainsFunc(c.steps, func(other step) bool { return other.commit == st.commit })
}

// foreignChanges returns what happened to a file after the base, less this checkout's own earlier pushes.
func (s *Syncer) foreignChanges(ctx context.Context, f sides) ([]foreignChange, error) {
	steps, err := f.history.load(ctx)
	if err != nil {
		return nil, err
	}
	own, err := s.ownPushes()
	if err != nil {
		return nil, err
	}
	var changes []foreignChange
	current := foreignChange{from: f.base.hash()}
	end := func(to objects.Hash) {
		current.to = to
		if current.from != to {
			changes = append(changes, current)
		}
	}
	for _, st := range steps[f.path] {
		commit, err := s.objects.Commit(st.commit)
		if err != nil {
			return nil, err
		}
		if own.made(commit) {
			end(st.before[0])
			current = foreignChange{from: st.after}
		} else {
			current.steps = append(current.steps, st)
		}
	}
	end(f.tip.hash())
	return changes, nil
}

// mergeText merges by line. The result is clean only if it also parses.
func mergeText(
	ctx context.Context, repo git.Repo, name string, base, local, remote []byte,
) (result []byte, clean bool, err error) {
	switch {
	case bytes.Equal(local, base), bytes.Equal(local, remote):
		return remote, true, nil
	case bytes.Equal(remote, base):
		return local, true, nil
	}
	result, clean, err = repo.MergeLines(ctx, base, local, remote)
	return result, clean && parses(name, text.Clean(result)), err
}

func parses(name string, content []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return json.Valid(content)
	case ".yaml", ".yml":
		// Decoding into values, unlike nodes, also finds a key that both sides added.
		for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
			if err := decoder.Decode(new(any)); err != nil {
				return errors.Is(err, io.EOF)
			}
		}
	}
	return true
}

func redactFile(redactor *redact.Redactor, name string, content []byte) ([]byte, error) {
	if strings.EqualFold(path.Ext(name), ".gz") {
		return redactor.Gzip(name, content)
	}
	return redactor.File(name, content), nil
}
