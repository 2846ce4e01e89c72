package fleet

import (
	"context"
	"errors"
	"slices"

	"hubsync/gitsync"
	"hubsync/hooks/profile"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/state"
)

// This file has the projects' notes and the owner's profile travel with every push and pull.

// Pull fetches and updates the checkout, and gives the agents the followed files that came in.
func Pull(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) (Result, error) {
	pulled, err := syncer.Pull(ctx)
	result := Result{Result: pulled}
	if err == nil {
		result.addHeld(nil, notes.Receive(ctx, h))
		status, err := profile.Receive(ctx, h)
		result.addHeld(nil, err, status.Notices()...)
		result.syncForgotten(ctx, h, syncer, false)
		result.syncLessons(ctx, h, syncer, false)
	}
	return result, err
}

// pushWithFollowed sends the followed files before the records, so that the checkout is updated with both.
func pushWithFollowed(
	ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, options gitsync.PushOptions,
) (Result, error) {
	if options.DryRun {
		pushed, err := syncer.Push(ctx, options)
		result := Result{Result: pushed}
		ofNotes, notesErr := notes.Preview(ctx, h)
		result.addHeld(ofNotes.Held, notesErr)
		status, profileErr := profile.StatusOf(ctx, h)
		result.addProfile(status, profileErr)
		result.Published = append(result.Published, FilesOf(ofNotes.Outgoing, status.ToPublish())...)
		return result, err
	}
	ofNotes, notesErr := notes.Send(ctx, h, followed.Checked(syncer, h, checkReadersOfNotes))
	ofProfile, profileErr := profile.Send(ctx, h, syncer)
	sent := FilesOf(ofNotes.Outgoing, ofProfile)
	// If the remote is the cause, the push must find that out too, and fail.
	options.Fetch = options.Fetch || notesErr != nil || profileErr != nil
	pushed, err := syncer.Push(ctx, options)
	result := Result{Result: pushed}
	if err != nil {
		return result, err
	}
	// To the checkout, what was just sent looks like news from the remote.
	result.Published = append(result.Published, sent...)
	result.Received = slices.DeleteFunc(result.Received, func(path string) bool {
		return slices.ContainsFunc(sent, func(file gitsync.File) bool { return file.Path == path })
	})
	if notesErr == nil {
		notesErr = notes.Receive(ctx, h)
	}
	result.addHeld(ofNotes.Held, notesErr)
	// A deny rule comes in even if this machine could not send.
	status, err := profile.Receive(ctx, h)
	if err = errors.Join(profileErr, err); err == nil {
		var told bool
		if told, err = profile.TellFleet(ctx, h, syncer, status); told && !syncer.LeavesCheckout(options) {
			_, err = syncer.UpdateCheckout(ctx)
		}
	}
	result.addProfile(status, err)
	return result, nil
}

// FilesOf returns the hub's files that changes of followed files concern.
func FilesOf(changes ...[]followed.Change) (all []gitsync.File) {
	for _, change := range slices.Concat(changes...) {
		all = append(all, gitsync.File{Path: change.HubDir + "/" + change.Name, Deleted: !change.To.Exists})
	}
	return all
}

// checkReadersOfNotes fails if anyone may be able to read the hub, unless the user has accepted that.
func checkReadersOfNotes(ctx context.Context, h *hub.Hub) error {
	if h.Membership.Public {
		return nil
	}
	public, err := gitsync.IsPublic(ctx, h)
	if public {
		return hint.With(errors.New("anyone can read the hub"),
			"make the repository private, or run `hubsync join --public` to publish them there")
	}
	return err
}

// SyncProfile sends and receives the profile alone, and returns what is left over.
func SyncProfile(
	ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, accepted ...followed.Change,
) (profile.Status, error) {
	if _, err := profile.Send(ctx, h, syncer, accepted...); err != nil {
		return profile.Status{}, err
	}
	status, err := profile.Receive(ctx, h, accepted...)
	if err == nil {
		_, err = profile.TellFleet(ctx, h, syncer, status)
	}
	return status, err
}

func (r *Result) addProfile(status profile.Status, err error) {
	r.addHeld(status.Held, err, status.Notices()...)
}

// addHeld adds what is said of followed files.
func (r *Result) addHeld(held []state.Held, err error, notices ...hint.Notice) {
	for _, file := range held {
		notices = append(notices, hint.Notice{Message: "held " + file.Path + ": " + file.Reason, Next: file.Next})
	}
	notices = append(notices, hint.NoticesOf(err)...)
	r.aboutFollowed = append(r.aboutFollowed, notices...)
	r.Notices = append(r.Notices, notices...)
	r.Partial = r.Partial || err != nil
}

// PublishableWarnings are those that may go into a report. What is said of followed files can name private ones.
func (r Result) PublishableWarnings() []hint.Notice {
	return slices.DeleteFunc(r.Warnings(), func(n hint.Notice) bool { return slices.Contains(r.aboutFollowed, n) })
}
