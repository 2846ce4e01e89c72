package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// The lessons' flags file is the user's, except for its flags: those sync, and true wins.

// composeFlags returns the flags file of the tip with the flags that were set here, if that changes it.
func (s *Syncer) composeFlags(at position) ([]merged, error) {
	path := s.hub.Config.Tutorials.FlagsFile
	if path == "" {
		return nil, nil
	}
	f, err := s.sidesOf(at, path)
	if err != nil || !f.tip.exists {
		return nil, err
	}
	m := merged{path: path, version: f.tip}
	set, err := s.flagsSetHere(f)
	if err == nil && len(set) > 0 {
		m.content, err = state.SetFlag(f.tip.content, true, set...)
	}
	if err != nil {
		return []merged{f.holding("its flags cannot be synced: "+err.Error(), "repair the file")}, nil
	}
	m.changed = !m.equals(f.tip)
	return []merged{m}, nil
}

// flagsSetHere lists the flags that the working file has gained, and those of sessions that may not write to it.
func (s *Syncer) flagsSetHere(f sides) ([]string, error) {
	private, err := state.ReadPrivateFlags(s.hub)
	if err != nil {
		return nil, err
	}
	file, err := s.worktree.Read(f.path)
	if errors.Is(err, worktree.ErrNotAFile) || err == nil && bytes.Equal(file.Content, f.base.content) {
		return private.True(), nil
	} else if err != nil {
		return nil, err
	}
	gained, err := newFlags(f.base.content, file.Content)
	return append(gained, private.True()...), err
}

// newFlags lists the flags that are true in after and not in before.
func newFlags(before, after []byte) ([]string, error) {
	// A base that cannot be read has no flags, which errs on the side of true.
	old, _ := state.ParseFlags(before)
	state, err := state.ParseFlags(after)
	return slices.DeleteFunc(state.True(), old.IsSet), err
}

func (u *updater) isFlagsFile(change objects.Change) bool {
	return change.Path == u.hub.Config.Tutorials.FlagsFile && change.From.IsFile() && change.To.IsFile() &&
		change.From != change.To
}

func (u *updater) lockFlags(ctx context.Context) (unlock func(), err error) {
	if !u.isFlagsFile(u.changes[u.hub.Config.Tutorials.FlagsFile]) {
		return func() {}, nil
	}
	return state.LockFlags(ctx, u.hub)
}

// updateFlags returns the working file with the remote's changes.
func (u *updater) updateFlags(ctx context.Context, f sides) (version, error) {
	if f.working.equals(f.head) || f.working.equals(f.tip) {
		return f.tip, nil
	}
	local, localErr := newFlags(f.head.content, f.working.content)
	incoming, incomingErr := newFlags(f.head.content, f.tip.content)
	all := slices.Concat(local, incoming)
	// With the same flags set on every side, only the other edits are left to merge.
	head, headErr := state.SetFlag(f.head.content, true, all...)
	working, workingErr := state.SetFlag(f.working.content, true, all...)
	tip, tipErr := state.SetFlag(f.tip.content, true, all...)
	if errors.Join(localErr, incomingErr, headErr, workingErr, tipErr) == nil {
		switch {
		case sameApartFrom(all, head, working):
			return version{true, tip}, nil
		case sameApartFrom(all, head, tip):
			return version{true, working}, nil
		}
		if content, clean, err := mergeText(ctx, u.repo, f.path, head, working, tip); clean || err != nil {
			return version{true, content}, err
		}
	}
	return version{}, hint.With(fmt.Errorf("your own changes are in the way of %s", f.path),
		"commit or stash them, then run `hubsync push` or `hubsync pull`")
}

// sameApartFrom compares two files once the flags are set in both. Flags that
// a file had no line for may have been added in any order.
func sameApartFrom(set []string, a, b []byte) bool {
	keys := []string{hub.FlagSection, hub.WarningSection}
	for _, flag := range set {
		keys = append(keys, strings.TrimPrefix(flag, hub.WarningSection+"."))
	}
	normal := func(content []byte) []string {
		content, _ = state.SetFlag(content, true, set...)
		var others, movable []string
		for line := range strings.Lines(string(text.Clean(content))) {
			line = strings.TrimSuffix(line, "\n")
			if key, _, _ := strings.Cut(line, ":"); slices.Contains(keys, strings.ToLower(strings.TrimSpace(key))) {
				movable = append(movable, line)
			} else {
				others = append(others, line)
			}
		}
		slices.Sort(movable)
		return append(others, movable...)
	}
	return slices.Equal(normal(a), normal(b))
}
