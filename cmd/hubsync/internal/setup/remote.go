package setup

import (
	"context"
	"errors"
	"fmt"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// checkRemote keeps a checkout that is merely behind from starting a second
// fleet. A hub can be set up offline or before it has a remote, so those are only notices.
func (p *Plan) checkRemote(ctx context.Context, newFleet, offline bool) error {
	syncer, err := gitsync.Open(ctx, p.hub)
	if err != nil {
		p.Notices = append(p.Notices, hint.NoticeOf(err))
		return nil
	}
	defer syncer.Close()
	if !newFleet {
		return nil
	}
	if !offline {
		if err := syncer.Fetch(ctx); err != nil {
			p.notice(fmt.Sprintf("could not see whether another machine has set up this hub: %v", err),
				"make `git fetch %s` work before you commit and push", p.hub.Config.Remote)
		}
	}
	state := fleet.OpenNewest(ctx, p.hub)
	if state.IsPublished(hub.ConfigFile) {
		return hint.With(errors.New("another machine has set up this hub, and this checkout does not have its config yet"),
			"run `hubsync pull` on the branch %s, then `hubsync init` to join", p.hub.Config.Branch)
	}
	return ctx.Err()
}
