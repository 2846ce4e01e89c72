package fleet

import (
	"context"
	"fmt"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// SyncForgotten tells the owner's other machines at once which sessions this one has forgotten.
func SyncForgotten(ctx context.Context, h *hub.Hub) error {
	if !h.Configured || h.IsGuest() || h.GitDir == "" || len(h.Config.Fleet()) < 2 {
		return nil
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return notYetTold(err)
	}
	defer syncer.Close()
	return sendForgotten(ctx, h, syncer)
}

// sendForgotten needs the network only if the hub lacks a digest. A guest's sessions never left it, so it sends none.
func sendForgotten(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) error {
	set, err := project.ReadForgotten(h.Env)
	published, _ := state.Fetched(h).Published()
	if err != nil || !h.Configured || h.IsGuest() || len(set.Unpublished(published).Files) == 0 {
		return err
	}
	return notYetTold(syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		return set.Unpublished(tip), nil
	}))
}

func notYetTold(err error) error {
	if err == nil {
		return nil
	}
	return hint.With(fmt.Errorf("the other machines do not know yet that a session is forgotten: %w", err),
		"the next `hubsync push` that gets through tells them")
}

// syncForgotten follows a push or a pull that got through. Only a push sends.
func (r *Result) syncForgotten(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, send bool) {
	kept, err := removeForgotten(ctx, h)
	r.Notices = append(r.Notices, kept...)
	failures := hint.NoticesOf(err)
	if send {
		failures = append(failures, hint.NoticesOf(sendForgotten(ctx, h, syncer))...)
	}
	r.Notices = append(r.Notices, failures...)
	r.Partial = r.Partial || len(failures) > 0
}

// removeForgotten takes in what other machines have forgotten, and removes this machine's copies.
// The notices name the sessions that it was asked to forget, and keeps.
func removeForgotten(ctx context.Context, h *hub.Hub) (kept []hint.Notice, err error) {
	service, err := history.New(h.Env, h)
	if err == nil && !h.IsGuest() {
		published, _ := state.Fetched(h).Published()
		kept, err = service.ReceiveForgotten(ctx, published)
	}
	if err != nil {
		return kept, err
	}
	return kept, service.RemoveForgotten(ctx)
}
