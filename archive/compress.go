package archive

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
)

// CompressOptions adjusts a Compress.
type CompressOptions struct {
	Machines  []string
	OlderThan time.Duration // since the file last changed at its source
	DryRun    bool
}

// CompressResult is what a Compress did, or would do in a dry run.
type CompressResult struct {
	DryRun      bool          `json:"dry_run"`
	Files       int           `json:"files"`
	BytesBefore int64         `json:"bytes_before"`
	BytesAfter  int64         `json:"bytes_after"`  // 0 in a dry run
	FailedFiles []FileProblem `json:"failed_files"` // left as they were; each path starts with its machine
}

// Compress replaces old files with NAME.gz. Pull and Verify go on treating each as NAME.
func Compress(ctx context.Context, h *hub.Hub, options CompressOptions) (CompressResult, error) {
	result := CompressResult{DryRun: options.DryRun, FailedFiles: []FileProblem{}}
	cutoff := h.Now().Add(-options.OlderThan).Unix()
	a, err := openArchive(ctx, h)
	if err != nil {
		return result, err
	}
	err = a.eachStore(ctx, options.Machines, options.DryRun, func(machine string, s *store.Store) error {
		if _, err := s.AdoptStrays(ctx); err != nil {
			return cannotWrite(err)
		}
		return result.compress(ctx, machine, s, cutoff)
	})
	slices.SortFunc(result.FailedFiles, func(a, b FileProblem) int { return strings.Compare(a.Path, b.Path) })
	return result, err
}

func (r *CompressResult) compress(ctx context.Context, machine string, s *store.Store, cutoff int64) error {
	var mu sync.Mutex
	var diskFull error
	process.Each(ctx, s.Names(), runtime.GOMAXPROCS(0), func(name string) {
		entry, _ := s.Entry(name)
		if entry.ModTime > cutoff || !s.Compressible(name) {
			return
		}
		var size int64
		var err error
		if !r.DryRun {
			size, err = s.Compress(name)
		}
		mu.Lock()
		defer mu.Unlock()
		switch {
		case isDiskFull(err):
			diskFull = err // carry on: each smaller file that fits makes room
		case err != nil:
			r.FailedFiles = append(r.FailedFiles, FileProblem{Path: machine + "/" + name, Reason: err.Error()})
		default:
			r.Files++
			r.BytesBefore += entry.Size
			r.BytesAfter += size
		}
	})
	return cmp.Or(ctx.Err(), cannotWrite(diskFull))
}
