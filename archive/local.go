package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// localArchive is an archive on this machine that is where it should be, or one that may be begun.
type localArchive struct {
	hub      *hub.Hub
	dir      string
	known    record // as it was when the archive was opened; its Dir is another if the archive was moved by hand
	warnings []hint.Notice
	mu       sync.Mutex // for what the mirrors of several machines write together
}

// goneError is an archive that is no longer where the config says.
type goneError struct {
	record
	dir string
}

const beginAgain = "to begin an empty one, run `hubsync archive verify --accept`"

func (e *goneError) Error() string {
	size := fmt.Sprintf("%s (%s)", text.Count(e.size().Files, "file"), text.Bytes(e.size().Bytes))
	if e.liesIn(e.Dir) {
		return fmt.Sprintf("this hub's archive of %s is at %s, and the config names %s", size, e.Dir, e.dir)
	}
	return fmt.Sprintf("the archive has vanished: it had %s at %s", size, e.Dir)
}

func (e *goneError) withNextStep() error {
	if e.liesIn(e.Dir) {
		return hint.With(e, "to use it, run `hubsync archive move %s`; %s", e.Dir, beginAgain)
	}
	return hint.With(e, "mount its disk, or restore it from a backup; %s", beginAgain)
}

func shrunk(machine string, had, has store.Size) error {
	err := fmt.Errorf("the archive has shrunk: it had %s of %s (%s), and has %d (%s)",
		text.Count(had.Files, "file"), machine, text.Bytes(had.Bytes), has.Files, text.Bytes(has.Bytes))
	return hint.With(err, "on the archive's machine, restore them from a backup, "+
		"or see `hubsync archive verify`; to go on without them, add --accept")
}

// openArchive fails with a *goneError rather than let a new archive be begun in place of one that is remembered.
func openArchive(ctx context.Context, h *hub.Hub) (*localArchive, error) {
	records, err := readRecords(h.Env)
	if err != nil {
		return nil, err
	}
	dir, unusable := locate(h)
	if unusable != nil {
		dir = h.ArchivePath()
	}
	a := &localArchive{hub: h, dir: dir}
	i := indexOfRecord(ctx, h, records, dir)
	if i < 0 {
		return a, unusable
	}
	known := records[i]
	heldNothing := known.size().Files == 0
	if heldNothing && known.Dir != dir && known.Move == nil {
		return a, unusable
	}
	setting := h.Config.Archive.Dir
	switch here := known.liesIn(dir); {
	case known.Move.hasArrivedIn(dir), heldNothing, here && (known.Dir == dir || !known.liesIn(known.Dir)):
		a.known = known
	case here:
		// It is another archive of the same hub, such as a second clone's.
	case known.liesIn(known.Dir) && setting != known.Setting && setting != hub.ArchiveDir:
		a.warnings = append(a.warnings, hint.Notice{
			Message: "archive.dir has changed, so a new archive is begun, and the earlier one stays at " + known.Dir,
			Next:    "to keep one archive, set archive.dir back, remove the new folder, and run `hubsync archive move DIR`",
		})
	case unusable != nil:
		return nil, fmt.Errorf("%w; %w", (&goneError{known, dir}).withNextStep(), unusable)
	default:
		return nil, (&goneError{known, dir}).withNextStep()
	}
	return a, unusable
}

func (a *localArchive) indexIn(records []record) int {
	return slices.IndexFunc(records, func(r record) bool { return r.Dir == a.dir || r.Dir == a.known.Dir })
}

// update changes the archive's record, which it creates if there is none.
func (a *localArchive) update(ctx context.Context, change func(*record)) error {
	h := a.hub
	return updateRecords(ctx, h.Env, func(records []record) []record {
		r := record{Machines: map[string]store.Size{}}
		if i := a.indexIn(records); i >= 0 {
			maps.Copy(r.Machines, records[i].Machines)
			r.Root, r.Remote, r.Move = records[i].Root, records[i].Remote, records[i].Move
			records = slices.Delete(records, i, i+1)
		}
		if r.Root != h.MainRoot {
			r.Root, r.Remote = h.MainRoot, remoteOf(ctx, h)
		}
		r.Dir = a.dir
		r.Machine = h.Machine.Name
		r.Branch = h.Config.Branch
		r.Setting = h.Config.Archive.Dir
		change(&r)
		return append(records, r)
	})
}

// remembered returns the size of a machine's folder. Call it under that machine's lock, since a push changes it.
func (a *localArchive) remembered(machine string) (store.Size, error) {
	records, err := readRecords(a.hub.Env)
	if i := a.indexIn(records); i >= 0 {
		return records[i].Machines[machine], nil
	}
	return store.Size{}, err
}

func (a *localArchive) remember(ctx context.Context, machine string, size store.Size) error {
	before, err := a.remembered(machine)
	if err != nil || before == size && (a.known.Dir == a.dir || size.Files == 0) {
		return err
	}
	return a.update(ctx, func(r *record) {
		r.Machines[machine] = size
		if r.Move != nil && r.Move.From == a.dir {
			r.Move.Copied = false // its copy lacks what has just been added
		}
	})
}

// rules returns what must stay out of a machine's folder.
func (a *localArchive) rules(machine string) (source.Rules, error) {
	set, err := project.ReadForgotten(a.hub.Env)
	ids := set.IDs()
	for _, scope := range []string{"", machine} {
		listed, unread := store.Forgotten(a.dir, scope)
		ids = append(ids, listed...)
		err = errors.Join(err, unread)
	}
	slices.Sort(ids)
	return source.Rules{Exclude: a.hub.Config.Archive.Exclude, Forgotten: slices.Compact(ids)}, err
}
