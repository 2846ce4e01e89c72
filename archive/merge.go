package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Merge moves the sessions of another archive on this machine into the hub's archive here, and returns how many
// files were new. formerName is the name that this machine had in the other archive. A file is deleted there only
// once it is safely here, so an interrupted merge can be run again.
//
// Merge uses no network. On a machine that is not the primary, each later push or pull offers the primary
// this machine's own folder of the archive, so that it also gets the transcripts that the agents have deleted.
func Merge(ctx context.Context, h *hub.Hub, dir, formerName string) (added int, err error) {
	if !files.Exists(filepath.Join(dir, store.Bookkeeping)) {
		return 0, nil
	}
	a, err := openArchive(ctx, h)
	if err != nil {
		return 0, err
	}
	from := &localArchive{hub: h, dir: dir}
	folders, err := from.foldersOnDisk("")
	if err != nil {
		return 0, err
	}
	same := files.Same(a.dir, dir)
	if same {
		from.dir = a.dir
		folders = slices.DeleteFunc(folders, func(name string) bool { return name != formerName || name == h.Machine.Name })
	}
	unlock, err := claim(ctx, a.hub, a.dir, files.Lock)
	if err != nil {
		return 0, err
	}
	defer unlock()
	if err := copyForgotten(dir, "", a.dir, ""); err != nil {
		return 0, cannotWrite(err)
	}
	for _, machine := range folders {
		target := machine
		if machine == formerName {
			target = h.Machine.Name
		}
		n, err := a.mergeFolder(ctx, from, machine, target)
		added += n
		if err != nil {
			return added, hint.With(fmt.Errorf("add the sessions in %s to the archive %s: %w", dir, a.dir, err),
				"nothing is lost; check both folders' space and permissions, then run the command again")
		}
	}
	if same {
		return added, nil
	}
	return added, from.removeEmptied(ctx)
}

// mergeFolder moves one machine's files from another archive into the folder of the machine named target.
func (a *localArchive) mergeFolder(ctx context.Context, from *localArchive, machine, target string) (int, error) {
	theirs, err := store.Open(from.dir, machine, false)
	if err != nil {
		return 0, err
	}
	defer theirs.Close()
	ours, err := store.Open(a.dir, target, false)
	if err != nil {
		return 0, err
	}
	_, err = theirs.AdoptStrays(ctx)
	err = cmp.Or(err, copyForgotten(from.dir, machine, a.dir, target))
	added := 0
	for _, name := range theirs.Names() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		var isNew bool
		isNew, err = ours.Add(theirs, name)
		added += oneIf(isNew)
	}
	if err := cmp.Or(err, ours.Close()); err != nil {
		return added, err
	}
	// The other archive's remembered size drops first, so that a kill cannot make the move look like a loss.
	if err := cmp.Or(a.remember(ctx, target, ours.Present()), from.remember(ctx, machine, store.Size{})); err != nil {
		return added, err
	}
	if err := theirs.Remove(theirs.Names()); err != nil {
		return added, err
	}
	_ = os.Remove(filepath.Join(from.dir, machine)) // it stays if it holds a symlink
	return added, nil
}

func copyForgotten(fromArchive, fromMachine, toArchive, toMachine string) error {
	ids, err := store.Forgotten(fromArchive, fromMachine)
	for _, id := range ids {
		err = errors.Join(err, store.NoteForgotten(toArchive, toMachine, id))
	}
	return err
}

// removeEmptied deletes the bookkeeping and the record of an archive whose files have all been merged into another.
func (a *localArchive) removeEmptied(ctx context.Context) error {
	err := updateRecords(ctx, a.hub.Env, func(records []record) []record {
		return slices.DeleteFunc(records, func(r record) bool { return r.Dir == a.dir || files.Same(r.Dir, a.dir) })
	})
	if err := cmp.Or(err, os.RemoveAll(filepath.Join(a.dir, store.Bookkeeping))); err != nil {
		return err
	}
	if entries, _ := topEntries(a.dir); len(entries) == 1 && entries[0].Name() == ".gitignore" {
		return removeArchive(a.dir)
	}
	return nil
}
