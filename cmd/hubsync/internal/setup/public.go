package setup

import (
	"context"
	"fmt"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// checkPublic fails for a remote that anyone can read, unless the user has accepted that for this very remote.
func (j *joiner) checkPublic(ctx context.Context, fetched *hub.Hub) error {
	if j.clone != nil && j.clone.Membership.Public && project.SameRemote(addressOf(ctx, j.clone), j.Remote) {
		j.options.Public = true
	}
	public, err := gitsync.IsPublic(ctx, fetched)
	j.Public = public || err != nil
	switch {
	case !j.Public || j.options.Public:
		fetched.Membership.Public = j.countsAsPublic()
		return nil
	case err != nil:
		return hint.With(err, "nothing was changed; add --public if anyone may read the hub, or %s", hint.Next(err))
	}
	return hint.With(fmt.Errorf("anyone can read %s without logging in, and so could read the hub", j.Remote),
		"nothing was changed; keep the hub in a private repository with `hubsync join URL`, or add --public")
}

// countsAsPublic is also true for a hub that is private today, if the user has allowed it to be public.
func (j *joiner) countsAsPublic() bool { return j.Public || j.options.Public }

// notePublic says at once what the first push would otherwise be the one to say.
func (p *Plan) notePublic(ctx context.Context) {
	if public, _ := gitsync.IsPublic(ctx, p.hub); public && !p.hub.Membership.Public { // doctor names a silent host
		p.Notices = append(p.Notices, hint.NoticesOf(PublicHub(ctx, p.hub))...)
	}
}

// PublicHub returns the error for a hub that anyone can read although the user has not accepted that.
func PublicHub(ctx context.Context, h *hub.Hub) error {
	move := "or make an empty private one, run `hubsync join URL` on each machine and delete the branch " +
		h.Config.Branch + " here"
	if !IsJoined(ctx, h) {
		move = "or push the hub to a private one and run `git remote set-url` on each machine"
	}
	return hint.With(fmt.Errorf("anyone can read the hub at %s without logging in, so hubsync publishes nothing there",
		withoutLogin(addressOf(ctx, h))),
		"make the repository private, %s; to accept it instead, run `hubsync join --public`", move)
}
