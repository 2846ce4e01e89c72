package archive

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// PullOptions adjusts a Pull. The zero value copies from every machine.
type PullOptions struct {
	Machines []string // names or aliases
	DryRun   bool
	// Progress, if set, is told the bytes done and the total, which grows as
	// hosts are listed. Calls never overlap.
	Progress func(done, total int64)
}

// Pull copies what is new on each machine, side by side. A host that fails is
// in the result, and stops no other. An error means that the archive itself
// cannot be used, or that ctx ended.
func Pull(ctx context.Context, h *hub.Hub, options PullOptions) (Result, error) {
	hosts, err := hostsNamed(h, options.Machines)
	if err = cmp.Or(err, checkSharing(h)); err != nil {
		return newResult(options), err
	}
	var notices []hint.Notice
	if !options.DryRun {
		notices = refreshWork(ctx, h)
	}
	result, err := pull(ctx, h, hosts, options, true)
	result.Warnings = append(result.Warnings, notices...)
	return result, err
}

func newResult(options PullOptions) Result {
	return Result{DryRun: options.DryRun, Hosts: []HostResult{}, Warnings: []hint.Notice{}}
}

// pull mirrors the hosts side by side. With alone it excludes other full pulls, but not pushes or a catch-up.
func pull(ctx context.Context, h *hub.Hub, hosts []host, options PullOptions, alone bool) (Result, error) {
	result := newResult(options)
	a, err := openArchive(ctx, h)
	if err != nil {
		return result, err
	}
	result.Dir = a.dir
	result.Warnings = append(result.Warnings, a.warnings...)
	if !options.DryRun {
		unlock, err := a.claimToCopy(ctx, alone)
		if err != nil {
			return result, err
		}
		defer unlock()
		if files.IsExposed(a.dir) {
			result.Warnings = append(result.Warnings, hint.Notice{
				Message: "other users can read the archive, and its permissions cannot be changed",
				Next:    "make " + a.dir + " yours alone, or move it to a disk with permissions (`hubsync archive move`)",
			})
		}
	}

	meter := &meter{report: options.Progress}
	result.Hosts = make([]HostResult, len(hosts))
	var pulling sync.WaitGroup
	for i, host := range hosts {
		m := newMirror(a, host, len(hosts), meter, options.DryRun)
		m.routine = len(options.Machines) == 0
		pulling.Go(func() { result.Hosts[i] = m.pull(ctx) })
	}
	pulling.Wait()
	return result, ctx.Err()
}

// pull mirrors the host. One that was asked for by name fails if it cannot be reached, whatever else is known of it.
func (m *mirror) pull(ctx context.Context) HostResult {
	// Hanging up takes a round trip, during which the archive's bookkeeping is done.
	var hangingUp sync.WaitGroup
	defer hangingUp.Wait()
	return m.attempt(ctx, func(past *history) error {
		if why := past.whySkipped(m.host); why != nil && m.routine {
			m.result.Status = Skipped
			return why
		}
		m.hasPushed = past.LastPush != nil
		src, err := m.connect(ctx, m)
		if err == nil {
			m.result.Notes = append(m.result.Notes, m.assumed...)
			err = m.copyAndTidy(ctx, src, past)
			hangingUp.Go(func() { src.close(err == nil && !m.result.dryRun) })
			return err
		}
		if !m.routine || past.LastPush == nil {
			return err
		}
		pushed := text.Ago(m.hub.Now(), *past.LastPush)
		if past.pushedLately(m.hub.Now()) {
			m.result.instead = "it sends its sessions itself, and last did so " + pushed
			return nil
		}
		if m.target == "" {
			return hint.With(errors.New("it last sent its sessions "+pushed), "run `hubsync archive push` there")
		}
		return err
	})
}
