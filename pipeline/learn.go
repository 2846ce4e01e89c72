package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
)

// Learn runs the pipeline on the working tree and, unless it is a dry run, makes
// its changes there, which leaves none in the result. The caller keeps other runs out.
func Learn(ctx context.Context, h *hub.Hub, options Options) *Result {
	r := newRun(h, state.Snapshot{FS: h.WorkingTree()}, options)
	r.analyse(ctx)
	if options.DryRun {
		r.file(true)
		return r.result()
	}
	if r.filing.Pending() {
		if unlock, err := workqueue.Lock(ctx, h); err != nil {
			r.holdBack(err)
		} else {
			defer unlock()
			r.file(true)
		}
	}
	if err := r.apply(); err != nil {
		r.err = errors.Join(r.err,
			hint.With(fmt.Errorf("save the results: %w", err), "correct that and run the command again; nothing is filed twice"))
		r.in.Warn(hint.NoticeOf(r.err))
	}
	rep := r.report()
	if err := (state.Changes{Files: filesOf(rep)}).Apply(h.Root); err != nil {
		unwritten(rep, err)
	}
	return &Result{Report: rep, Err: r.err, run: r}
}

// apply makes the edits, and stops at the first that fails.
func (r *run) apply() error {
	saved := 0
	for _, file := range r.edits() {
		if err := r.replace(file); err != nil {
			r.filing.Keep(saved)
			return err
		}
		if saved < len(r.filing.Created) && r.filing.Created[saved].Path == file.Path {
			saved++
		}
	}
	return nil
}

// replace leaves a file alone if a session or a person changed it during the run. The next run makes the edit.
func (r *run) replace(file state.Change) error {
	target := r.in.Hub.Path(file.Path)
	info, err := os.Lstat(target)
	if file.Remove || err != nil || !info.Mode().IsRegular() {
		if r.changedMeanwhile(file.Path) {
			return nil
		}
		return state.Changes{Files: []state.Change{file}}.Apply(r.in.Hub.Root)
	}
	// Flushing takes a while, so the comparison comes after it.
	staged, err := files.Stage(target, file.Content, info.Mode().Perm())
	if err != nil {
		return err
	}
	if r.changedMeanwhile(file.Path) {
		return os.Remove(staged)
	}
	return files.Rename(staged, target)
}

func (r *run) changedMeanwhile(name string) bool {
	outdated := r.in.Edits.Outdated(name)
	if outdated {
		r.in.Warn(hint.Notice{Message: name + " changed during the run, and was left as it is"})
	}
	return outdated
}
