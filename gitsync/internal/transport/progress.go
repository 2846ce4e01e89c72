package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

var errTimeout = errors.New("no answer in time")

// longestTransfer ends a transfer that trickles for ever, which would keep every other run out.
const longestTransfer = 2 * time.Hour

// WithDeadline bounds one step that waits for another program.
func (r Remote) WithDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Hub.Config.Sync.Timeout, errTimeout)
}

// untilSilent bounds a transfer: the context ends once bytesMoved has stood still for sync.timeout.
func (r Remote) untilSilent(ctx context.Context, bytesMoved func() int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timeout := r.Hub.Config.Sync.Timeout
	go func() {
		looks := time.NewTicker(min(timeout/10+time.Millisecond, time.Second))
		defer looks.Stop()
		started, moved := time.Now(), bytesMoved()
		for movedAt := started; time.Since(movedAt) < timeout && time.Since(started) < timeout+longestTransfer; {
			select {
			case <-ctx.Done():
				return
			case <-looks.C:
			}
			if latest := bytesMoved(); latest != moved {
				moved, movedAt = latest, time.Now()
			}
		}
		cancel(errTimeout)
	}()
	return ctx, func() { cancel(nil) }
}

// byteCounter counts what is written to it.
type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// packStartBytes is enough of a pack to tell it from another: its header, and the start of its first object.
const packStartBytes = 64

// unfinishedPacks lists the files in which git collects packs as they arrive.
func (r Remote) unfinishedPacks() []string {
	folder := filepath.Join(r.Hub.CommonDir, "objects", "pack")
	entries, _ := os.ReadDir(folder) // without the folder there are none
	var files []string
	for _, entry := range entries {
		if matches, _ := filepath.Match("tmp_pack_*", entry.Name()); matches {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// discardPack removes what git kept of a pack that stopped arriving, and would keep for two weeks.
// The user's own git may be fetching too, so the file has to be new, and to start as that pack did.
func (r Remote) discardPack(start []byte, earlier []string) {
	for _, file := range r.unfinishedPacks() {
		if len(start) > 0 && !slices.Contains(earlier, file) && bytes.HasPrefix(start, startOf(file)) {
			_ = os.Remove(file) // `git gc` gets what this cannot
		}
	}
}

// startOf returns a file's first bytes, or none if it cannot be read.
func startOf(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, packStartBytes))
	return start
}
