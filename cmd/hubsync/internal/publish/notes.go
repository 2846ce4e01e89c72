package publish

import (
	"context"

	"hubsync/gitsync"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/projectnotes"
)

// Pull fetches and settles, and gives Claude Code the notes that came in.
func Pull(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) (Result, error) {
	pulled, err := syncer.Pull(ctx)
	result := Result{Result: pulled}
	if err == nil {
		result.addNotesOutcome(nil, projectnotes.Receive(ctx, h, syncer))
	}
	return result, err
}

// pushWithNotes sends the projects' notes before the records, so that settling takes in both.
func pushWithNotes(
	ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, options gitsync.PushOptions,
) (Result, error) {
	if options.DryRun {
		pushed, err := syncer.Push(ctx, options)
		return Result{Result: pushed}, err
	}
	skipped, notesErr := projectnotes.Send(ctx, h, syncer)
	// If the remote is the cause, the push must find that out too, and fail.
	options.Fetch = options.Fetch || notesErr != nil
	pushed, err := syncer.Push(ctx, options)
	if err == nil && notesErr == nil {
		notesErr = projectnotes.Receive(ctx, h, syncer)
	}
	result := Result{Result: pushed}
	result.addNotesOutcome(skipped, notesErr)
	return result, err
}

func (r *Result) addNotesOutcome(skipped []hint.Notice, err error) {
	r.Notices = append(r.Notices, skipped...)
	if err != nil {
		r.Notices = append(r.Notices, hint.NoticeOf(err))
		r.Partial = true
	}
}
