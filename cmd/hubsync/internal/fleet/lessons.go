package fleet

import (
	"context"
	"fmt"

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
	if waiting, err := book.Unpublished(published); err != nil || len(waiting.Files) == 0 {
		return notYetShared(err)
	}
	return notYetShared(syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		return book.Unpublished(tip)
	}))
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
