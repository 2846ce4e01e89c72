package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
)

const (
	// Up to one packet is quicker to fetch again than to check.
	worthKeeping = packetSize
	sampleSize   = 8 << 10
	// A file that is cut short while it is read is tried this often.
	maxAttempts = 3
)

// transfer brings one file up to date.
type transfer struct {
	host    *host
	source  source.Source
	store   *store.Store
	buffers *buffers
	meter   *meter
	file    source.Listed // its Path is the name in the archive

	fetched                      int64
	copied, adopted, keptVersion bool
}

// update copies exactly the listed size. What a growing file gains meanwhile waits for the next run.
func (t *transfer) update(ctx context.Context) error {
	name := t.file.Path
	defer t.store.Lock(name)()
	_, wasHeld := t.store.Held(name)
	old, err := t.store.Prepare(name, t.host.rsyncName(name))
	if err != nil {
		return err
	}
	t.adopted = old != nil && !wasHeld
	if old != nil && !old.Fresh && describes(*old, t.file) {
		return nil
	}
	fresh := isFresh(t.file.ModTime)
	touch := func() error {
		old.ModTime, old.Fresh = t.file.ModTime, fresh
		return t.store.Touch(name, *old)
	}
	if old != nil && old.Size == t.file.Size && old.Size > worthKeeping {
		if sum, ok := t.source.Hash(t.file.Path, old.Size); ok && sum == old.Hash {
			return touch()
		}
	}

	partial, err := t.store.Begin(name, t.partialTag())
	if err != nil {
		return err
	}
	defer partial.Close()
	if err := t.gather(ctx, partial, old); err != nil {
		return err
	}
	if old != nil && partial.Hash() == old.Hash {
		return errors.Join(partial.Discard(), touch())
	}
	t.keptVersion, err = partial.Commit(t.file.ModTime, fresh || isFresh(t.file.ModTime))
	t.copied = err == nil
	return err
}

// isFresh reports whether a file could still change without its time doing so,
// allowing for a source whose clock is a little off. File times follow the real clock.
func isFresh(modTime int64) bool {
	age := time.Since(time.Unix(modTime, 0))
	return -time.Minute < age && age < 2*time.Second
}

// isLog reports whether the file is of a kind that is only ever appended to.
func (t *transfer) isLog() bool {
	return slices.Contains([]string{".jsonl", ".log"}, strings.ToLower(path.Ext(t.file.Path)))
}

// partialTag lets a log resume however it has grown, and any other file only if it has not changed.
func (t *transfer) partialTag() string {
	if t.isLog() {
		return ""
	}
	return fmt.Sprint(t.file.Size, t.file.ModTime)
}

// gather fills partial with the source's content, fetching as little as it can.
func (t *transfer) gather(ctx context.Context, partial *store.Partial, old *store.Entry) error {
	kept, start, samplesSuffice := t.headStart(partial, old)
	var asking sync.WaitGroup
	var sum [sha256.Size]byte
	var hashed bool
	if kept > 0 {
		asking.Go(func() { sum, hashed = t.source.Hash(t.file.Path, kept) })
	}
	file, err := t.source.Open(t.file.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := start(); err != nil {
		return err
	}
	asking.Wait()
	matches := hashed && sum == partial.Hash()
	maySample := !hashed && samplesSuffice && partial.Size() == kept
	// An archived copy that fails its own hash is no start, whatever the samples say.
	if maySample && (partial.Left() > 0 || partial.Hash() == old.Hash) {
		matches, err = t.samplesMatch(file, partial)
		if err != nil {
			return err
		}
	}
	for attempt := 1; ; attempt++ {
		if !matches || attempt > 1 {
			if err := partial.Restart(); err != nil {
				return err
			}
		}
		if err := t.fetch(ctx, file, partial); !errors.Is(err, io.EOF) {
			return err
		}
		if attempt == maxAttempts {
			return source.Unreadable{Err: errors.New("it keeps ending before the size it is listed with")}
		}
		info, err := file.Stat()
		if err != nil {
			return err
		}
		t.file.Size, t.file.ModTime = info.Size(), info.ModTime().Unix()
	}
}

// headStart chooses the most that is here already: what an interrupted run left, or the archived copy.
func (t *transfer) headStart(
	partial *store.Partial, old *store.Entry,
) (size int64, start func() error, samplesSuffice bool) {
	size = worthKeeping
	if left := partial.Left(); size < left && left <= t.file.Size {
		size, start, samplesSuffice = left, partial.Resume, true
	}
	if old != nil && size < old.Size && old.Size < t.file.Size {
		size, start, samplesSuffice = old.Size, partial.StartFromArchive, t.isLog()
	}
	if start == nil {
		return 0, partial.Restart, false
	}
	return size, start, samplesSuffice
}

// samplesMatch compares the start, middle and end of what is here with a
// source that cannot hash. An edit that changes the length shows at the end.
func (t *transfer) samplesMatch(file source.File, partial *store.Partial) (bool, error) {
	theirs, ours := make([]byte, sampleSize), make([]byte, sampleSize)
	for _, offset := range []int64{partial.Size() - sampleSize, 0, partial.Size() / 2} {
		if _, err := partial.ReadAt(ours, offset); err != nil {
			return false, err
		}
		n, err := file.ReadAt(theirs, offset)
		t.fetched += int64(n)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if !bytes.Equal(theirs[:n], ours) {
			return false, nil
		}
	}
	return true, nil
}

// fetch appends what partial lacks. It returns io.EOF if the source is shorter than listed.
func (t *transfer) fetch(ctx context.Context, file source.File, partial *store.Partial) error {
	// The file keeps its buffer to the end. If it queued for each part, the large files would all finish last.
	buffer, release, err := t.buffers.take(ctx, t.file.Size-partial.Size())
	if err != nil {
		return err
	}
	defer release()
	for partial.Size() < t.file.Size {
		n, readErr := file.ReadAt(buffer[:min(t.file.Size-partial.Size(), int64(len(buffer)))], partial.Size())
		// What arrived before a failure is kept for the next run.
		_, err := partial.Write(buffer[:n])
		t.fetched += int64(n)
		t.meter.add(int64(n), 0)
		if err := cmp.Or(err, readErr, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
