package fleet

import (
	"context"
	"slices"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/state"
)

// Pull fetches and settles, and gives Claude Code the notes that came in.
func Pull(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) (Result, error) {
	pulled, err := syncer.Pull(ctx)
	result := Result{Result: pulled}
	if err == nil {
		result.addNotesOutcome(nil, notes.Receive(ctx, h))
		result.syncForgotten(ctx, h, syncer, false)
	}
	return result, err
}

// pushWithNotes sends the projects' notes before the records, so that settling takes in both.
func pushWithNotes(
	ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, options gitsync.PushOptions,
) (Result, error) {
	if options.DryRun {
		pushed, err := syncer.Push(ctx, options)
		result := Result{Result: pushed}
		result.addNotesOutcome(notes.Held(ctx, h))
		return result, err
	}
	held, notesErr := notes.Send(ctx, h, syncer)
	// If the remote is the cause, the push must find that out too, and fail.
	options.Fetch = options.Fetch || notesErr != nil
	pushed, err := syncer.Push(ctx, options)
	if err == nil && notesErr == nil {
		notesErr = notes.Receive(ctx, h)
	}
	result := Result{Result: pushed}
	result.addNotesOutcome(held, notesErr)
	return result, err
}

func (r *Result) addNotesOutcome(held []state.Held, err error) {
	for _, note := range held {
		r.aboutNotes = append(r.aboutNotes, hint.Notice{Message: "held " + note.Path + ": " + note.Reason, Next: note.Next})
	}
	r.aboutNotes = append(r.aboutNotes, hint.NoticesOf(err)...)
	r.Notices = append(r.Notices, r.aboutNotes...)
	r.Partial = r.Partial || err != nil
}

// PublishableWarnings are those that may go into a report. What is said of notes can name private files.
func (r Result) PublishableWarnings() []hint.Notice {
	return slices.DeleteFunc(r.Warnings(), func(n hint.Notice) bool { return slices.Contains(r.aboutNotes, n) })
}
