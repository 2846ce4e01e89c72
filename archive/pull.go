package archive

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"hubsync/archive/internal/store"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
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
	result := Result{DryRun: options.DryRun, Hosts: []HostResult{}, Warnings: []hint.Notice{}}
	hosts, err := hostsNamed(h, options.Machines)
	if err != nil {
		return result, err
	}
	result.Dir, err = locate(h)
	if err != nil {
		return result, err
	}
	if !options.DryRun {
		unlock, err := claim(ctx, result.Dir)
		if err != nil {
			return result, err
		}
		defer unlock()
		if exposed(result.Dir) {
			result.Warnings = append(result.Warnings, hint.Notice{
				Message: "other users can read the archive, and its permissions cannot be changed",
				Next:    "make " + result.Dir + " yours alone, or mount its disk with umask=077",
			})
		}
	}

	meter := &meter{report: options.Progress}
	result.Hosts = make([]HostResult, len(hosts))
	var pulling sync.WaitGroup
	for i, host := range hosts {
		m := &mirror{host: host, archive: result.Dir, buffers: newBuffers(len(hosts)), meter: meter, result: HostResult{
			Machine:        host.name,
			Status:         OK,
			dryRun:         options.DryRun,
			SkippedFiles:   []FileProblem{},
			FailedFiles:    []FileProblem{},
			MissingFolders: []string{},
			Notes:          []string{},
			Warnings:       []hint.Notice{},
		}}
		pulling.Go(func() { result.Hosts[i] = m.pull(ctx, len(options.Machines) > 0) })
	}
	pulling.Wait()
	return result, ctx.Err()
}

// pull mirrors the host and records the outcome. A host that was asked for by name cannot be skipped.
func (m *mirror) pull(ctx context.Context, asked bool) HostResult {
	r, start := &m.result, m.hub.Now()
	past, err := loadHistory(m.archive, m.name)
	r.LastSuccess = past.LastSuccess
	if why := m.notArchived(); why != nil && !asked {
		r.Status, r.Error, r.Next = Skipped, why.Error(), hint.Next(why)
		return *r
	}
	if err == nil {
		r.Notes = append(r.Notes, m.assumed...)
		err = m.runInStore(ctx, past.LastSuccess == nil)
		if !r.dryRun && ctx.Err() == nil {
			err = cmp.Or(err, cannotWrite(past.record(m.archive, m.name, start, err)))
			r.LastSuccess = past.LastSuccess
		}
	}
	if n := len(r.FailedFiles); n > 0 {
		m.warn(fmt.Sprintf("%s on %s could not be copied", text.Count(n, "file"), m.name),
			fmt.Sprintf("`hubsync archive pull %s` tries again, and names each with its reason", m.name))
	}
	if err != nil {
		r.Status, r.Error, r.Next = Failed, err.Error(), hint.Next(err)
		if warning := past.expiryWarning(m.name, start); warning != nil {
			r.Warnings = append(r.Warnings, *warning)
		}
	}
	return *r
}

func (m *mirror) runInStore(ctx context.Context, firstTime bool) (err error) {
	if !m.result.dryRun {
		if err := cmp.Or(m.respellFolder(m.archive), m.unlinkOwnSessions(m.archive)); err != nil {
			return cannotWrite(err)
		}
	}
	m.store, err = store.Open(m.archive, m.name, m.result.dryRun)
	if err != nil {
		return err
	}
	damaged := m.store.DamagedLines()
	if damaged > 0 {
		m.warn(fmt.Sprintf("the archive's index for %s has %s", m.name, text.Count(damaged, "damaged line")),
			"check the archive's disk; the files concerned are hashed again as they are")
	}
	err = m.run(ctx)
	if err == nil && !m.result.dryRun {
		err = cannotWrite(m.tidy(ctx, firstTime || damaged > 0))
	}
	return cmp.Or(err, cannotWrite(m.store.Close()))
}

func (m *mirror) tidy(ctx context.Context, expectStrays bool) error {
	if expectStrays {
		adopted, err := m.store.AdoptStrays(ctx)
		if m.result.Adopted += adopted; err != nil {
			return err
		}
	}
	if len(m.result.FailedFiles) > 0 {
		return nil // their partial files may still be of use
	}
	return m.store.DropPartials()
}

func (m *mirror) warn(message, next string) {
	m.result.Warnings = append(m.result.Warnings, hint.Notice{Message: message, Next: next})
}

// meter adds up the progress of all hosts.
type meter struct {
	mu          sync.Mutex
	done, total int64
	report      func(done, total int64)
}

func (m *meter) add(done, total int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done, m.total = m.done+done, m.total+total
	m.report(min(m.done, m.total), m.total)
}
