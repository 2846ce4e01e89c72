package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
)

// machineLockTimeout is long enough for an ordinary push to end, or a dead one to time out.
const machineLockTimeout = 45 * time.Second

// attempt does the bookkeeping around a pull or a push: the machine's lock, store, history and remembered size.
func (m *mirror) attempt(ctx context.Context, work func(*history) error) HostResult {
	r := &m.result
	start := m.hub.Now().Truncate(time.Second)
	past, err := m.locked(ctx, start, work)
	r.LastSuccess = past.LastSuccess
	if n := len(r.FailedFiles); n > 0 {
		m.warn(fmt.Sprintf("%s on %s could not be copied", text.Count(n, "file"), m.name),
			fmt.Sprintf("`hubsync archive pull %s` here, or `hubsync archive push` there, tries again and names each", m.name))
	}
	if err == nil {
		return *r
	}
	r.Error, r.Next = err.Error(), hint.Next(err)
	r.Expiring = m.leftOut() == nil && past.expiring(start)
	if m.routine && errors.Is(err, files.ErrLocked) {
		r.Status = Skipped // it is pushing at this moment
		r.Expiring = false
	}
	if r.Status != Skipped {
		r.Status = Failed
	}
	warning := past.expiryWarning(m.host, start)
	if warning != nil && (r.Status == Failed || r.Expiring) {
		r.Warnings = append(r.Warnings, *warning)
	}
	return *r
}

// locked runs work under the machine's lock, and saves in its history how that went.
func (m *mirror) locked(ctx context.Context, start time.Time, work func(*history) error) (history, error) {
	r, dir := &m.result, m.archive.dir
	var busy error
	if !r.dryRun {
		// This comes before the lock, since respellFolder leaves a machine alone once it has a folder for that.
		if err := cmp.Or(m.respellFolder(dir), m.unlinkOwnSessions(dir)); err != nil {
			return history{}, cannotWrite(err)
		}
		var unlock func()
		lock := filepath.Join(dir, store.Bookkeeping, m.name, machineLock)
		unlock, busy = takeLock(ctx, files.Lock, lock, machineLockTimeout)
		if busy == nil {
			defer unlock()
		}
	}
	past, err := loadHistory(dir, m.name)
	if err != nil || busy != nil {
		return past, cmp.Or(err, busy)
	}
	past.Since = cmp.Or(past.Since, &start)
	failure, loss := m.inStore(ctx, func() error { return work(&past) })
	if r.dryRun || ctx.Err() != nil {
		return past, failure
	}
	switch {
	case r.Status == Skipped:
	case r.instead != "":
		past.LastAttempt = &start
		past.Error, past.Next = "", ""
	default:
		past.attempted(start, failure)
	}
	past.KeepDays = cmp.Or(m.keepDays, past.KeepDays)
	if loss != nil {
		r.Status = Failed
		past.Error, past.Next = loss.Error(), hint.Next(loss)
	}
	unsaved := cannotWrite(past.save(dir, m.name))
	return past, cmp.Or(loss, failure, unsaved)
}

// inStore runs work with the store open, and then checks that the store has what it had and what work added.
func (m *mirror) inStore(ctx context.Context, work func() error) (failure, loss error) {
	m.store, failure = store.Open(m.archive.dir, m.name, m.result.dryRun)
	if failure != nil {
		return failure, nil
	}
	if m.rules, failure = m.archive.rules(m.name); failure != nil {
		return failure, nil
	}
	if damaged := m.store.DamagedLines(); damaged > 0 {
		m.warn(fmt.Sprintf("the archive's index for %s has %s", m.name, text.Count(damaged, "damaged line")),
			"check the archive's disk; the files concerned are hashed again as they are")
	}
	if m.result.dryRun {
		return work(), nil
	}
	remembered, failure := m.archive.remembered(m.name)
	if failure == nil && m.store.Recorded().Below(remembered) {
		// The files may still be there, and only be missing from the index.
		failure = m.adoptStrays(ctx)
	}
	if failure == nil {
		before := m.store.Recorded()
		failure = work()
		loss = m.checkSize(ctx, remembered.Plus(m.store.Recorded().Minus(before)))
	}
	return cmp.Or(failure, cannotWrite(m.store.Close())), loss
}

// checkSize never lowers what is remembered, so that new files cannot hide a loss.
func (m *mirror) checkSize(ctx context.Context, expected store.Size) (loss error) {
	size := m.store.Present()
	if size.Below(expected) {
		loss = shrunk(m.name, expected, size)
		size = expected
	}
	if err := m.archive.remember(context.WithoutCancel(ctx), m.name, size); err != nil {
		m.result.Warnings = append(m.result.Warnings, hint.NoticeOf(err))
	}
	return loss
}

func (m *mirror) copyAndTidy(ctx context.Context, src source.Source, past *history) error {
	if err := m.copyFrom(ctx, src); err != nil || m.result.dryRun {
		return err
	}
	if m.home != "" && !m.local {
		m.archive.mu.Lock()
		// If this fails, fewer sessions count as shared, which is safe.
		_ = project.RememberHomes(m.hub, map[string]string{m.name: m.home})
		m.archive.mu.Unlock()
	}
	if past.LastSuccess == nil || m.store.DamagedLines() > 0 {
		if err := m.adoptStrays(ctx); err != nil {
			return err
		}
	}
	if len(m.result.FailedFiles) > 0 {
		return nil // their partial files may still be of use
	}
	return cannotWrite(m.store.DropPartials())
}

func (m *mirror) adoptStrays(ctx context.Context) error {
	adopted, err := m.store.AdoptStrays(ctx)
	m.result.Adopted += adopted
	return cannotWrite(withoutPath(err))
}

func (m *mirror) warn(message, next string) {
	m.result.Warnings = append(m.result.Warnings, hint.Notice{Message: message, Next: next})
}
