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
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/work"
)

const (
	// mostAtOnce is how many files are copied side by side, so that small ones do not wait for round trips.
	mostAtOnce = 256
	// manyFailures is the number of files left behind at which a host's copy no longer counts as a success.
	manyFailures = 10
)

// mirror brings one machine's folder of the archive up to date, whichever end has called.
type mirror struct {
	host
	archive *localArchive
	store   *store.Store
	rules   source.Rules
	buffers *buffers
	atOnce  int
	meter   *meter
	// routine marks a pull that did not ask for this machine by name, and so may leave it out.
	routine bool
	// hasPushed marks a machine that has sent its sessions itself before.
	hasPushed bool

	mu     sync.Mutex
	result HostResult
	// lateFailure fails the host, but only after everything else has been copied.
	lateFailure error
	keepDays    int
	home        string
	work        map[string]work.Work
	tellsWork   bool
}

// newMirror returns a mirror with its share of memory and open files. Among is how many run side by side.
func newMirror(a *localArchive, from host, among int, meter *meter, dryRun bool) *mirror {
	// A transfer can have three files open: the new copy, the old one and a local source.
	const filesEach, otherFiles = 3, 20
	return &mirror{
		host: from, archive: a, buffers: newBuffers(among), meter: meter,
		atOnce: min(mostAtOnce, max(1, (openFileLimit()-otherFiles)/filesEach/among)),
		result: HostResult{
			Machine: from.name, Status: OK, dryRun: dryRun,
			SkippedFiles: []FileProblem{}, FailedFiles: []FileProblem{},
			MissingFolders: []string{}, Notes: []string{}, Warnings: []hint.Notice{},
		},
	}
}

func (m *mirror) copyFrom(ctx context.Context, src source.Source) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	changed, err := m.list(ctx, src)
	if err != nil {
		return err
	}
	if m.result.dryRun {
		m.estimate(changed)
	} else {
		// The work comes first, so that a session which can be found can be resumed with it.
		m.copyWork(ctx, src)
		m.copyAll(ctx, abort, src, changed)
	}
	for _, problems := range [][]FileProblem{m.result.SkippedFiles, m.result.FailedFiles} {
		slices.SortFunc(problems, func(a, b FileProblem) int { return strings.Compare(a.Path, b.Path) })
	}
	return cmp.Or(context.Cause(ctx), m.lateFailure, m.tooManyFailed(len(changed)))
}

func (m *mirror) tooManyFailed(changed int) error {
	r := &m.result
	var err error
	switch failed := len(r.FailedFiles); {
	case r.Copied+r.Adopted == 0 && changed == r.Files && failed >= max(2, r.Files):
		err = fmt.Errorf("no file could be read: %s", r.FailedFiles[0].Reason)
	case failed >= manyFailures:
		err = fmt.Errorf("%d files could not be read: %s", failed, r.FailedFiles[0].Reason)
	}
	return hint.With(err, "let the user that hubsync logs in as read the session folders on %s", m.name)
}

// list returns the files that the archive may lack.
func (m *mirror) list(ctx context.Context, src source.Source) (changed []source.Listed, err error) {
	inventory, err := src.List(ctx)
	if err != nil {
		return nil, err
	}
	m.note(inventory)
	if !m.result.dryRun {
		// This comes before the files, so that no reader meets a session without knowing whether it is private.
		if err := project.NotePlaces(m.hub, m.name, inventory.Projects, inventory.Excluded...); err != nil {
			return nil, cannotWrite(err)
		}
	}
	current, err := process.Map(ctx, inventory.Files, m.holds)
	if err != nil {
		return nil, err
	}
	changed = inventory.Files[:0]
	for i, file := range inventory.Files {
		if !current[i] {
			changed = append(changed, file)
		}
	}
	return changed, nil
}

// note puts what the machine has told about itself into the result.
func (m *mirror) note(inventory source.Inventory) {
	r := &m.result
	r.Files, r.Withheld = len(inventory.Files), inventory.Withheld
	r.SkippedFiles = append(r.SkippedFiles, inventory.Skipped...)
	r.FailedFiles = append(r.FailedFiles, inventory.Unreadable...)
	r.MissingFolders = append(r.MissingFolders, inventory.Missing...)
	r.Notes = append(r.Notes, inventory.Notes...)
	r.Warnings = append(r.Warnings, inventory.Warnings...)
	if inventory.Suspect != nil {
		r.Warnings = append(r.Warnings, *inventory.Suspect)
	}
	m.lateFailure = errorOf(inventory.Failure)
	m.keepDays, m.home = inventory.KeepDays, inventory.Home
	m.work, m.tellsWork = inventory.Work, inventory.TellsWork
}

func errorOf(notice *hint.Notice) error {
	if notice == nil {
		return nil
	}
	return hint.With(errors.New(notice.Message), "%s", notice.Next)
}

// holds reports whether the archive has a file as it is.
func (m *mirror) holds(file source.Listed) bool {
	if file.Kept {
		// The machine's own archive may be behind this one, and may have compressed the file.
		entry, held := m.store.Held(strings.TrimSuffix(file.Path, ".gz"))
		if held && entry.ModTime >= file.ModTime {
			return true
		}
	}
	entry, held := m.store.Held(file.Path)
	return held && !entry.Fresh && describes(entry, file)
}

func describes(entry store.Entry, file source.Listed) bool {
	return entry.Size == file.Size && entry.ModTime == file.ModTime
}

// expectedBytes guesses that a file which is larger than before has only grown.
func (m *mirror) expectedBytes(file source.Listed) int64 {
	entry, known := m.store.Entry(file.Path)
	if known && (entry.Size < file.Size || entry.Fresh && describes(entry, file)) {
		return file.Size - entry.Size
	}
	return file.Size
}

func (m *mirror) estimate(changed []source.Listed) {
	for _, file := range changed {
		listed := store.Entry{Size: file.Size, ModTime: file.ModTime}
		switch entry, held := m.store.Held(file.Path); {
		case held && describes(entry, file):
		case !held && m.store.Resembles(file.Path, m.rsyncName(file.Path), listed):
			m.result.Adopted++
		default:
			m.result.Copied++
			m.result.Bytes += m.expectedBytes(file)
		}
	}
}

func (m *mirror) copyAll(
	ctx context.Context, abort context.CancelCauseFunc, src source.Source, changed []source.Listed,
) {
	var bytes int64
	for _, file := range changed {
		bytes += m.expectedBytes(file)
	}
	m.meter.add(0, bytes)
	if pulled, ok := src.(*connection); ok && pulled.remote != nil {
		pulled.remote.CompressFor(bytes)
	}
	// A file that needs several round trips begins first, so that the link is not idle while the last one arrives.
	// The rest keep the order of their names, in which they compress best.
	slices.SortStableFunc(changed, func(a, b source.Listed) int {
		return cmp.Compare(m.expectedBytes(b)/largestBuffer, m.expectedBytes(a)/largestBuffer)
	})
	process.Each(ctx, changed, m.atOnce, func(file source.Listed) {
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
		r.SkippedFiles = append(r.SkippedFiles, FileProblem{Path: t.file.Path, Reason: "deleted before it could be copied"})
	case unreadable || isBadName(err):
		r.FailedFiles = append(r.FailedFiles, FileProblem{Path: t.file.Path, Reason: err.Error()})
	case errors.Is(err, errStopped):
	case lost:
		return err
	case isDiskFull(err):
		return cannotWrite(withoutPath(err))
	default:
		r.FailedFiles = append(r.FailedFiles, FileProblem{Path: t.file.Path, Reason: err.Error()})
		m.lateFailure = cmp.Or(m.lateFailure, cannotWrite(withoutPath(err)))
	}
	return nil
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
