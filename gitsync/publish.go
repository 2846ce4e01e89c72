package gitsync

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Publish implements state.Publisher. A snapshot can be read until the Syncer is closed.
func (s *Syncer) Publish(ctx context.Context, plan state.Plan) error {
	unlock, err := lockRepository(ctx, s.hub)
	if err != nil {
		return err
	}
	defer func() { unlock() }()

	var set *state.Changes
	var plannedOn objects.Hash
	_, err = s.deliver(ctx, s.transport.Push, func(tip objects.Hash) (objects.Hash, error) {
		outdated, err := s.isOutdated(set, plannedOn, tip)
		if err != nil {
			return tip, err
		}
		if outdated {
			// A plan may also read the newest fetched state.
			if err := s.adopt(ctx, tip); err != nil {
				return tip, err
			}
			// Planning can take minutes, and sessions that end meanwhile must be able to push.
			unlock()
			planned, err := plan(state.Snapshot{FS: s.objects.FS(tip), Commit: commitName(tip)})
			if err != nil {
				return tip, err
			}
			relocked, err := lockRepository(ctx, s.hub)
			if err != nil {
				return tip, err
			}
			unlock = relocked
			set = &planned
			plannedOn = tip
		}
		return s.commitSet(ctx, *set, s.newPosition(plannedOn, plannedOn, tip, hub.StateDir))
	})
	return err
}

func holdsRecords(path string) bool {
	return hub.Within(path, hub.StateDir) && merge.FormatOf(path) != merge.None
}

// isOutdated reports whether the remote has changed something that the set relies on and that does not merge.
func (s *Syncer) isOutdated(set *state.Changes, plannedOn, tip objects.Hash) (bool, error) {
	if set == nil {
		return true, nil
	}
	paths := slices.Clone(set.Depends)
	for _, file := range set.Files {
		if !holdsRecords(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return false, nil
	}
	changes, err := s.objects.Diff(plannedOn, tip, paths...)
	return len(changes) > 0, err
}

func (s *Syncer) commitSet(ctx context.Context, set state.Changes, at position) (objects.Hash, error) {
	var all []sides
	places, known := map[string]int{}, knownLines{}
	edits := map[string]state.Change{}
	for _, file := range set.Files {
		if !fs.ValidPath(file.Path) || hub.Within(strings.ToLower(file.Path), ".git") {
			return at.tip, fmt.Errorf("publish %q: not a path inside the hub", file.Path)
		}
		if _, seen := places[file.Path]; !seen {
			f, err := s.sidesOf(at, file.Path)
			if err != nil {
				return at.tip, err
			}
			places[file.Path] = len(all)
			all = append(all, f)
			if !holdsRecords(f.path) {
				known.add(f.base.content)
			}
		}
		// The last edit of a path stands.
		var planned version
		if !file.Remove {
			planned = version{true, file.Content}
		}
		all[places[file.Path]].working = planned
		edits[file.Path] = file
	}
	// One lookup for all files saves a process for each.
	if _, err := s.worktree.Conversions(ctx, slices.Collect(maps.Keys(places))); err != nil {
		return at.tip, err
	}
	files := make([]merged, len(all))
	for i, f := range all {
		var err error
		files[i], err = s.mergePlanned(ctx, at, f, edits[f.path], known)
		if err != nil {
			return at.tip, err
		}
		if held := files[i].held; held != nil {
			return at.tip, hint.With(fmt.Errorf("cannot publish %s: %s", held.Path, held.Reason), "%s", held.Next)
		}
	}
	// The machine's name keeps two machines from making the very same commit, and both taking it for theirs.
	return s.commitFiles(ctx, at.tip, files,
		fmt.Sprintf("%s\n\nHubsync-Machine: %s\n", text.Line(s.redactor.Text(set.Subject)), s.hub.Machine.Name))
}

func (s *Syncer) mergePlanned(
	ctx context.Context, at position, f sides, edit state.Change, known knownLines,
) (merged, error) {
	if holdsRecords(f.path) && !edit.Exact {
		return s.mergeFile(ctx, at, f, merge.AllRemovals)
	}
	held, err := s.heldForFilter(ctx, f.path)
	m := merged{path: f.path, version: f.working, held: held}
	if err != nil || !m.exists {
		return m, err
	}
	m.content = s.redactNew(f.path, m.content, known)
	if edit.Exact {
		if !bytes.Equal(m.content, edit.Content) {
			return f.holding("it holds what looks like a secret", "take the secret out"), nil
		}
		m.mode = filemode.Regular
		if edit.Executable {
			m.mode = filemode.Executable
		}
	}
	if len(m.content) > worktree.MaxFileBytes {
		m.held = new(worktree.TooLarge(f.path))
	}
	return m, nil
}

// knownLines are those that the remote already has in the files of a set, one of which may be moving.
type knownLines map[string]bool

func (k knownLines) add(content []byte) {
	for line := range bytes.Lines(text.Clean(content)) {
		k[string(bytes.TrimSpace(line))] = true
	}
}

// redactNew redacts a file, but for the lines that are known: those are other people's, and public already.
func (s *Syncer) redactNew(path string, content []byte, known knownLines) []byte {
	whole := s.redactor.File(path, content)
	if bytes.Equal(whole, content) {
		return content
	}
	decoded, style := text.Decode(content)
	before, after := slices.Collect(bytes.Lines(decoded)), knownLines{}
	after.add(whole)
	isKnown := func(line []byte) bool { return known[string(bytes.TrimSpace(line))] }
	isKnownYetRedacted := func(line []byte) bool { return isKnown(line) && !after[string(bytes.TrimSpace(line))] }
	if !slices.ContainsFunc(before, isKnownYetRedacted) {
		return whole
	}
	var out, fresh []byte
	for _, line := range before {
		if !isKnown(line) {
			fresh = append(fresh, line...)
			continue
		}
		out = append(out, s.redactor.File(path, fresh)...)
		out = append(out, line...)
		fresh = nil
	}
	return style.Encode(append(out, s.redactor.File(path, fresh)...))
}
