package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
)

// ShareLessons publishes this machine's lessons at once. It needs the network only if the hub lacks something.
func ShareLessons(ctx context.Context, h *hub.Hub) error {
	if !h.Configured || h.GitDir == "" {
		return nil
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return notYetShared(err)
	}
	defer syncer.Close()
	return sendLessons(ctx, h, syncer)
}

func sendLessons(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) error {
	book := lesson.Open(h.Env, h)
	published, _ := state.Fetched(h).Published()
	var withheld error
	// A repository can be opened at any time, and `init` never asks who can read it.
	isPrivate := sync.OnceValue(func() bool {
		public, err := gitsync.IsPublic(ctx, h)
		if withheld = notYetShared(err); public {
			withheld = hint.With(errors.New("the lessons that you wrote stay on this machine, since anyone can read the hub"),
				"make the repository private, or run `hubsync join --public` to keep them here for good")
		}
		return withheld == nil
	})
	plan := func(tip state.Snapshot) (state.Changes, error) { return book.Unpublished(tip, isPrivate) }
	waiting, err := plan(state.Snapshot{FS: published})
	if err == nil && len(waiting.Files) > 0 {
		err = syncer.Publish(ctx, plan)
	}
	return cmp.Or(notYetShared(err), withheld)
}

func notYetShared(err error) error {
	if err == nil {
		return nil
	}
	return hint.With(fmt.Errorf("the other machines do not have this one's lessons yet: %w", err),
		"the next `hubsync push` that gets through takes them along")
}

// syncLessons follows a push or a pull that got through. Only a push sends.
func (r *Result) syncLessons(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, send bool) {
	if !h.Configured || h.DataDir() == "" {
		return
	}
	var failures []hint.Notice
	if send {
		failures = hint.NoticesOf(sendLessons(ctx, h, syncer))
	}
	failures = append(failures, hint.NoticesOf(lesson.Open(h.Env, h).Refresh(ctx))...)
	r.Notices = append(r.Notices, failures...)
	r.Partial = r.Partial || len(failures) > 0
}
