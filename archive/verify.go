package archive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
)

// VerifyOptions adjusts a Verify. The zero value checks everything, without the network.
type VerifyOptions struct {
	Machines []string
	Repair   bool // fetch damaged and missing files again
	Accept   bool // take what stays damaged or missing as it is, even the whole archive, and stop reporting it
}

// VerifyResult is what a Verify found.
type VerifyResult struct {
	Files    int      `json:"files"` // compared with their hashes
	Bytes    int64    `json:"bytes"`
	Adopted  int      `json:"adopted"` // had no hash, and have one now
	Problems []Damage `json:"problems"`
}

// Damage is an archived file that is not as it was copied. Without a path, it is a loss that cannot be named.
type Damage struct {
	Machine string `json:"machine"`
	FileProblem
	Repaired    bool   `json:"repaired"`
	RepairError string `json:"repair_error,omitempty"`
	Accepted    bool   `json:"accepted"`
}

// Verify reads every archived file and compares it with the hash taken when it was copied.
func Verify(ctx context.Context, h *hub.Hub, options VerifyOptions) (VerifyResult, error) {
	result := VerifyResult{Problems: []Damage{}}
	a, err := openArchive(ctx, h)
	if gone, ok := errors.AsType[*goneError](err); ok && options.Accept {
		result.Problems = append(result.Problems, Damage{FileProblem: FileProblem{Reason: gone.Error()}, Accepted: true})
		return result, dropRecords(ctx, h, gone.dir)
	} else if err != nil {
		return result, err
	}
	err = a.eachStore(ctx, options.Machines, false, func(machine string, s *store.Store) error {
		return result.verify(ctx, a, machine, s, options)
	})
	return result, err
}

func (r *VerifyResult) verify(
	ctx context.Context, a *localArchive, machine string, s *store.Store, options VerifyOptions,
) error {
	problems := r.inspect(ctx, machine, s)
	if options.Repair && len(problems) > 0 {
		repair(ctx, a.hub, s, problems)
	}
	adopted, err := s.AdoptStrays(ctx)
	r.Adopted += adopted
	if err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), cannotWrite(err))
	}
	// What the index has lost too can only be counted.
	size := a.known.Machines[machine]
	if s.Recorded().Below(size) {
		reason := shrunk(machine, size, s.Recorded()).Error()
		problems = append(problems, Damage{Machine: machine, FileProblem: FileProblem{Reason: reason}})
	}
	if options.Accept {
		if err := r.accept(ctx, s, problems); err != nil {
			return cannotWrite(err)
		}
	}
	r.Problems = append(r.Problems, problems...)
	if present := s.Present(); options.Accept || !present.Below(size) {
		return a.remember(ctx, machine, present)
	}
	return nil
}

// accept gives a damaged file a new hash, and takes a missing one out of the index.
func (r *VerifyResult) accept(ctx context.Context, s *store.Store, problems []Damage) error {
	for i, problem := range problems {
		problems[i].Accepted = !problem.Repaired
		if problem.Repaired {
			continue
		}
		if err := s.Forget(problem.Path); err != nil {
			return err
		}
	}
	adopted, err := s.AdoptStrays(ctx)
	r.Adopted += adopted
	return err
}

func (r *VerifyResult) inspect(ctx context.Context, machine string, s *store.Store) (problems []Damage) {
	var mu sync.Mutex
	process.Each(ctx, s.Names(), runtime.GOMAXPROCS(0), func(name string) {
		entry, _ := s.Entry(name)
		err := s.Verify(name)
		mu.Lock()
		defer mu.Unlock()
		r.Files++
		r.Bytes += entry.Size
		if err != nil {
			problems = append(problems, Damage{Machine: machine, FileProblem: FileProblem{Path: name, Reason: err.Error()}})
		}
	})
	slices.SortFunc(problems, func(a, b Damage) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

var errGone = errors.New("the source no longer has this content")

// repair fetches one machine's damaged files again, and notes in each how that went.
func repair(ctx context.Context, h *hub.Hub, s *store.Store, problems []Damage) {
	machine, registered := h.Config.Lookup(problems[0].Machine)
	m := hostOf(h, machine)
	var src *connection
	unreachable := errors.New("the machine is not in the registry")
	if registered {
		src, _, unreachable = m.connectAndList(ctx)
	}
	if unreachable == nil {
		defer src.close(false)
	}
	buffers := newBuffers(1)
	for i := range problems {
		problem, err := &problems[i], unreachable
		if err == nil {
			file := source.Listed{Path: problem.Path}
			t := transfer{host: &m, source: src, store: s, buffers: buffers, meter: &meter{}, file: file}
			err = t.restore(ctx)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
			err = errGone
		}
		problem.Repaired = err == nil
		if err != nil {
			problem.RepairError = err.Error()
		}
	}
}

// restore replaces the archived file only with the very content that its entry describes.
func (t *transfer) restore(ctx context.Context) error {
	entry, _ := t.store.Entry(t.file.Path)
	file, err := t.source.Open(t.file.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	partial, err := t.store.Begin(t.file.Path, "repair")
	if err != nil {
		return err
	}
	t.file.Size = entry.Size
	err = partial.Restart()
	if err == nil {
		err = t.fetch(ctx, file, partial)
	}
	if err != nil || partial.Hash() != entry.Hash {
		return cmp.Or(err, errGone, partial.Discard())
	}
	_, err = partial.Commit(entry.ModTime, entry.Fresh)
	return err
}
