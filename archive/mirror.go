package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/cores"
	"hubsync/internal/hint"
)

// filesAtOnce keeps a slow round trip busy with small files.
const filesAtOnce = 256

// mirror is one host's pull.
type mirror struct {
	host
	archive string
	store   *store.Store
	buffers *buffers
	meter   *meter

	mu     sync.Mutex
	result HostResult
	// setback fails the host, but only after everything else has been copied.
	setback error
}

func (m *mirror) run(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	src, err := m.connect(ctx)
	if err != nil {
		return err
	}
	defer src.Close()
	src = source.ListAhead(src, m.likelyFolders())
	changed, err := m.list(ctx, src)
	if err != nil {
		return err
	}
	if err := m.suspectConfig(src, m.result.MissingFolders); err != nil {
		m.warn(err.Error(), hint.Next(err))
	}
	if m.result.dryRun {
		m.estimate(changed)
	} else {
		m.copyAll(ctx, abort, src, changed)
	}
	for _, problems := range [][]FileProblem{m.result.SkippedFiles, m.result.FailedFiles} {
		slices.SortFunc(problems, func(a, b FileProblem) int { return strings.Compare(a.Path, b.Path) })
	}
	nothingHeld := m.result.Copied+m.result.Adopted == 0 && len(changed) == m.result.Files
	if failed := m.result.FailedFiles; nothingHeld && len(failed) >= max(2, m.result.Files) {
		m.setback = cmp.Or(m.setback, hint.With(fmt.Errorf("no file could be read: %s", failed[0].Reason),
			"let the user that hubsync logs in as read the session folders on %s", m.name))
	}
	return cmp.Or(context.Cause(ctx), m.setback)
}

// likelyFolders are the ones that a pull will probably ask about.
func (m *mirror) likelyFolders() (folders []string) {
	if m.local {
		return nil
	}
	if m.root != "" {
		folders = append(folders, m.root)
	}
	for _, name := range m.store.RecentFolders(retention) {
		if folder, configured := m.sourcePath(name); configured {
			folders = append(folders, folder)
		}
	}
	return folders
}

// list returns the files that the archive may lack, by their names in it.
func (m *mirror) list(ctx context.Context, src source.Source) (changed []source.Listed, err error) {
	folders := m.folderNames()
	listings, failures := make([]source.Listing, len(folders)), make([]error, len(folders))
	var walking sync.WaitGroup
	for i, folder := range folders {
		walking.Go(func() { listings[i], failures[i] = source.Walk(ctx, src, m.folders[folder]) })
	}
	walking.Wait()
	for i, folder := range folders {
		switch _, unreadable := errors.AsType[source.Unreadable](failures[i]); {
		case failures[i] == nil:
			changed = append(changed, m.sift(ctx, folder, listings[i])...)
		case !unreadable:
			return nil, failures[i]
		case errors.Is(failures[i], fs.ErrNotExist):
			m.result.MissingFolders = append(m.result.MissingFolders, folder)
		default:
			m.setback = m.unreadableFolder(folder, failures[i])
		}
	}
	return changed, context.Cause(ctx)
}

func (m *mirror) sift(ctx context.Context, folder string, listing source.Listing) []source.Listed {
	r := &m.result
	for _, skipped := range listing.Skipped {
		r.SkippedFiles = append(r.SkippedFiles, FileProblem{folder + "/" + skipped.Path, skipped.Reason})
	}
	for _, failed := range listing.Unreadable {
		r.FailedFiles = append(r.FailedFiles, FileProblem{folder + "/" + failed.Path, failed.Reason})
	}
	r.Files += len(listing.Files)
	// The caller looks at ctx.
	current, _ := cores.Map(ctx, listing.Files, func(file source.Listed) bool {
		entry, held := m.store.Held(folder + "/" + file.Path)
		return held && !entry.Fresh && describes(entry, file)
	})
	changed := listing.Files[:0]
	for i, file := range listing.Files {
		file.Path = folder + "/" + file.Path
		if !current[i] {
			changed = append(changed, file)
		}
	}
	return changed
}

func describes(entry store.Entry, file source.Listed) bool {
	return entry.Size == file.Size && entry.ModTime == file.ModTime
}

// expectedBytes guesses that a file which is larger than before has only grown.
func (m *mirror) expectedBytes(file source.Listed) int64 {
	if entry, known := m.store.Entry(file.Path); known &&
		(entry.Size < file.Size || entry.Fresh && describes(entry, file)) {
		return file.Size - entry.Size
	}
	return file.Size
}

func (m *mirror) estimate(changed []source.Listed) {
	for _, file := range changed {
		switch entry, held := m.store.Held(file.Path); {
		case held && describes(entry, file):
		case !held && m.store.Resembles(file.Path, m.rsyncName(file.Path), store.Entry{Size: file.Size, ModTime: file.ModTime}):
			m.result.Adopted++
		default:
			m.result.Copied++
			m.result.Bytes += m.expectedBytes(file)
		}
	}
}

func (m *mirror) copyAll(
	ctx context.Context,
	abort context.CancelCauseFunc,
	src source.Source,
	changed []source.Listed,
) {
	var expected int64
	for _, file := range changed {
		expected += m.expectedBytes(file)
	}
	m.meter.add(0, expected)
	src.Expect(len(changed), expected)
	cores.Each(ctx, changed, filesAtOnce, func(file source.Listed) {
		t := transfer{host: &m.host, source: src, store: m.store, buffers: m.buffers, meter: m.meter, file: file}
		expected := m.expectedBytes(file)
		err := t.update(ctx)
		m.meter.add(expected-t.fetched, 0)
		if err != nil && ctx.Err() != nil {
			err = errStopped
		}
		if err := m.count(&t, err); err != nil {
			abort(err)
		}
	})
}

// errStopped stands for the errors that follow from another transfer's, or from an interrupt.
var errStopped = errors.New("stopped")

// count adds a transfer to the result, and returns its error if that must stop the host.
func (m *mirror) count(t *transfer, err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &m.result
	if t.copied || err != nil {
		r.Bytes += t.fetched
	}
	_, unreadable := errors.AsType[source.Unreadable](err)
	_, lost := errors.AsType[source.OutOfReach](err)
	switch {
	case err == nil:
		r.Copied += oneIf(t.copied)
		r.Adopted += oneIf(t.adopted && !t.copied)
		r.Versions += oneIf(t.keptVersion)
	case unreadable && errors.Is(err, fs.ErrNotExist):
		r.SkippedFiles = append(r.SkippedFiles, FileProblem{t.file.Path, "deleted before it could be copied"})
	case unreadable || isBadName(err):
		r.FailedFiles = append(r.FailedFiles, FileProblem{t.file.Path, err.Error()})
	case errors.Is(err, errStopped):
	case lost:
		return err
	case isDiskFull(err):
		return cannotWrite(err)
	default:
		r.FailedFiles = append(r.FailedFiles, FileProblem{t.file.Path, err.Error()})
		m.setback = cmp.Or(m.setback, cannotWrite(err))
	}
	return nil
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
