package setup

import (
	"context"
	"errors"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// joinCheckout is join for a hub that `init` has set up. There it only agrees to what waits, and changes this
// machine's entry.
func (j *joiner) joinCheckout(ctx context.Context, h *hub.Hub) error {
	if _, err := fleet.FollowConfig(ctx, h); err != nil {
		return err
	}
	options := j.options
	edits := options.Mine || options.Guest || options.SSH != ""
	_, listed := h.Requested.Lookup(h.Hostname)
	hasWork := edits || options.Public || len(h.Waiting) > 0
	switch {
	case listed && hasWork && options.URL == "" && options.Branch == "":
	case options.URL == "" && files.Same(j.here.root, h.MainRoot):
		return hint.With(errors.New("this repository is a hub already"),
			"run `hubsync init --user` here to use it from any folder")
	default:
		return anotherHub(h.Root)
	}

	j.Root, j.Remote, j.Branch, j.clone = h.MainRoot, withoutLogin(addressOf(ctx, h)), h.Requested.Branch, h
	j.isCheckout = true
	if err := j.checkPublic(ctx, h); err != nil {
		return err
	}
	j.noteWaiting(h)
	guest := options.Guest || h.IsGuest() && !options.Mine
	self := h.Machine
	self.Guest = guest
	if err := j.confirm(h.Requested, self); err != nil {
		return err
	}
	if options.DryRun {
		j.describeRole(ctx, h, guest)
		return nil
	}
	if edits || guest {
		owner, emails := ownerOf(ctx, h, h.Requested, "HEAD"), emailsOf(settingsOf(ctx, h))
		edit, err := editConfig(ctx, h, func(d *configDraft) {
			d.enrol(owner, emails, options.Mine, guest)
			d.setAddress(options.SSH)
		})
		if err != nil {
			return err
		}
		j.Changes, j.Notices = edit.Changes, edit.Notices
	}
	h.Membership.Public = j.countsAsPublic()
	j.Hub = h
	j.describeRole(ctx, h, guest)
	return h.Agree()
}
