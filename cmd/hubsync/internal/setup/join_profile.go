package setup

import (
	"context"
	"errors"
	"slices"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/hooks/profile"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// checkProfile settles whether the profile goes along, and fails if a hub that moves would make it public.
// After is the hub with the config that join will leave.
func (j *joiner) checkProfile(ctx context.Context, fetched, after *hub.Hub) error {
	if j.former != nil {
		hasGuests := slices.ContainsFunc(after.Requested.Fleet(), func(m hub.Machine) bool { return m.Guest })
		j.bringsProfile = profile.IsOn(j.former) && !j.countsAsPublic() && !hasGuests
		return nil
	}
	// A move takes the whole history along, even if the profile is off by now.
	j.bringsProfile = j.moves && hasHadProfile(ctx, j.clone) && !hasHadProfile(ctx, fetched)
	if j.bringsProfile && j.countsAsPublic() {
		return hint.With(errors.New("the hub's history holds your profile, which anyone could then read"),
			"nothing was changed; move the hub to a private repository with `hubsync join URL`")
	}
	return nil
}

func hasHadProfile(ctx context.Context, h *hub.Hub) bool {
	tip := tipOf(ctx, h)
	if tip == "" {
		return false
	}
	commit, err := git.Repo{Dir: h.Root}.Run(ctx, "rev-list", "--max-count=1", tip, "--", hub.ProfileDir)
	return err != nil || commit != ""
}

// carryProfile has a profile that followed the former hub follow this one, if only the owner can read it.
func (j *joiner) carryProfile(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) error {
	if !profile.IsOn(j.former) {
		return nil
	}
	if !j.bringsProfile {
		j.Notices = append(j.Notices, hint.Notice{
			Message: "the profile is now off on this machine, because other people can read this hub",
			Next:    "`hubsync profile on` says what would let it follow you again",
		})
		return profile.TurnOff(j.former)
	}
	if err := profile.CarryOver(j.former, h); err != nil {
		return err
	}
	status, err := fleet.SyncProfile(ctx, h, syncer)
	j.Notices = append(j.Notices, status.Notices()...)
	return err
}
