package workqueue

import (
	"bytes"
	"context"
	"path"
	"slices"

	"hubsync/internal/base/text"
)

// twinOf finds the remote's copy of a waiting item. A new item has one only if
// an earlier run was killed after its push, or someone pushed it with plain git.
func (b *batch) twinOf(ctx context.Context, item Item) (Item, bool) {
	from := item.Field(keyMovedFrom)
	tests := []func(Item) bool{item.sameIdentity}
	if from != "" {
		// A file that this checkout never had in git may share only its name with the remote's.
		tracked := b.committed(ctx, "HEAD", from) != nil
		related := func(other Item) bool { return tracked || other.Title == item.Title }
		tests = []func(Item) bool{
			func(other Item) bool { return other.Path == from && related(other) },
			item.sameIdentity,
			func(other Item) bool { return path.Base(other.Path) == path.Base(from) && related(other) },
		}
	}
	for _, test := range tests {
		if i := slices.IndexFunc(b.theirs, test); i >= 0 {
			return b.theirs[i], true
		}
	}
	return Item{}, false
}

func (item Item) sameIdentity(other Item) bool {
	if uid := item.Field(keyUID); uid != "" {
		return uid == other.Field(keyUID)
	}
	return item.Fingerprint != "" && item.Fingerprint == other.Fingerprint && item.Created.Equal(other.Created)
}

// reconcile joins a waiting item, given with and without its marks, with the remote's copy.
func (b *batch) reconcile(ctx context.Context, marked, ours, twin Item) (placement, error) {
	ours, err := ours.withNumber(twin.Number)
	if err != nil {
		return placement{}, err
	}
	if marked.Unconfirmed {
		if ours.Status == statusPending && twin.Status != statusPending {
			return placement{remote: twin, local: twin}, nil
		}
		return placement{remote: ours, local: ours}, nil
	}

	from := marked.Field(keyMovedFrom)
	base, _ := parseItem(from, b.startingPoint(ctx, from))
	outcome, stage := placement{}, ours
	overtaken := twin.Finished() && !base.Finished() && twin.Status != ours.Status
	inTheWay := twin.Path != ours.Path &&
		slices.ContainsFunc(b.theirs, func(other Item) bool { return other.Path == ours.Path })
	switch {
	case overtaken:
		stage = twin
		outcome.note = "another machine had already closed it as " + twin.Status + ", and that stands"
	case inTheWay:
		stage.Path = twin.Path
		outcome.note = "it stays in its folder, because another file has the name " + ours.Path
	}

	// With all three versions at the same stage, only people's own edits are left to merge.
	var versions [3][]byte
	for i, version := range []Item{base, ours, twin} {
		versions[i], err = version.atStageOf(stage)
		if err != nil {
			return placement{}, err
		}
	}
	merged, clean, err := b.mergeLines(ctx, versions[0], versions[1], versions[2])
	outcome.remote, _ = parseItem(stage.Path, merged)
	outcome.local = outcome.remote
	if !clean {
		outcome.remote, _ = parseItem(stage.Path, versions[2])
		outcome.local, _ = parseItem(stage.Path, versions[1])
		outcome.note = "your edits to it clash with another machine's, so they stay here, unpublished"
	}
	return outcome, err
}

// atStageOf returns the item's file with the status, dates and reason of other.
func (item Item) atStageOf(other Item) ([]byte, error) {
	fields := []field{{"status", other.Status}, {keyMovedFrom, nil}}
	for _, key := range []string{Working.dateKey, Done.dateKey, keyReason} {
		if value := other.value(key); value != nil {
			fields = append(fields, field{key, value})
		} else if key != Working.dateKey {
			fields = append(fields, field{key, nil})
		}
	}
	return item.rewritten(fields...)
}

func (b *batch) mergeLines(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	if sameText(ours, base) || sameText(ours, theirs) {
		return theirs, true, nil
	}
	decoded, style := text.Decode(theirs)
	merged, clean = text.Clean(ours), true
	if !bytes.Equal(text.Clean(base), decoded) {
		merged, clean, err = b.repo.MergeLines(ctx, text.Clean(base), merged, decoded)
	}
	return style.Encode(merged), clean, err
}

// startingPoint returns the version that a local file was edited from: HEAD's,
// or in a checkout that is behind, the one first published at that path.
func (b *batch) startingPoint(ctx context.Context, file string) []byte {
	if content := b.committed(ctx, "HEAD", file); content != nil {
		return content
	}
	added, err := b.repo.Run(ctx, "log", "-1", "--format=%H", "--no-show-signature", "--no-renames", "--diff-filter=A",
		b.tip.Commit, "--", ":(literal)"+file)
	if err != nil || added == "" {
		return nil
	}
	return b.committed(ctx, added, file)
}

// committed returns a file as of a revision, or nil. With no base to compare, every difference
// counts as an edit and is kept.
func (b *batch) committed(ctx context.Context, revision, file string) []byte {
	content, found, _ := b.repo.FileAt(ctx, revision, file)
	if !found {
		return nil
	}
	return append([]byte{}, content...)
}
