package gitsync

import (
	"bytes"
	"context"
	"fmt"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
)

// MaxMergeBytes is the size above which a file is left to git's own merge.
const MaxMergeBytes = objects.MaxBytes

// MergeFiles is git's merge driver: it merges three versions of the file at
// name. Where it fails, git's own merge is to take over.
func MergeFiles(ctx context.Context, h *hub.Hub, name string, base, ours, theirs []byte) ([]byte, error) {
	redactor, err := redact.New(h.Config.Redact.Patterns)
	if err != nil {
		return nil, err
	}
	if h.GitDir != "" && isState(name) {
		if err := checkNoFilter(ctx, h, name); err != nil {
			return nil, err
		}
	}
	if format := merge.FormatOf(name); format != merge.None {
		in := merge.Input{Format: format, Redactor: redactor, Base: base, Head: base, Working: theirs, Tip: ours}
		outcome, err := merge.Publish(in, merge.AllRemovals)
		return outcome.Content, err
	}
	content, clean, err := mergeText(ctx, repoOf(h), name, base, ours, theirs)
	if clean || err != nil {
		return content, err
	}
	// Which side is the remote's depends on whether git is merging, rebasing or applying a stash.
	if h.GitDir != "" && isState(name) {
		remote, found, err := repoOf(h).FileAt(ctx, h.Config.TrackingRef(), name)
		if err != nil {
			return nil, err
		}
		for _, sides := range [][2][]byte{{ours, theirs}, {theirs, ours}} {
			if found && bytes.Equal(sides[0], remote) {
				return remote, keepConflicts(h, []merged{{path: name, lost: version{true, sides[1]}}})
			}
		}
	}
	return nil, hint.With(fmt.Errorf("both sides changed %s, and the changes do not fit together", name),
		"resolve it by hand")
}

// checkNoFilter declines a file whose blobs, which is what git hands to a driver, are not its text.
func checkNoFilter(ctx context.Context, h *hub.Hub, name string) error {
	config, err := repoOf(h).Config(ctx)
	if err != nil {
		return err
	}
	conversions, err := (&worktree.Tree{Hub: h, Repo: repoOf(h), Config: config}).Conversions(ctx, []string{name})
	if filter := conversions[name].Filter; filter != "" {
		return hint.With(fmt.Errorf("%s has the attribute %s, so git merges it", name, filter),
			"resolve it by hand if git cannot")
	}
	return err
}
