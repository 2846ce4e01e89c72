package doctor

import (
	"context"
	"maps"
	"slices"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Checks that nothing goes where the hub's owner did not send it.

func adviseOnReaders(ctx context.Context, h *hub.Hub) (found, advice problems) {
	public, err := gitsync.IsPublic(ctx, h)
	switch {
	case public && h.Membership.Public:
		return nil, problem("", "the hub is public, as you chose: anyone can read it without logging in")
	case public:
		return hint.NoticesOf(setup.PublicHub(ctx, h)), nil
	}
	// It fails nothing, because the remote's own check does so for one that is down.
	return nil, hint.NoticesOf(err)
}

func adviseOnOwner(ctx context.Context, h *hub.Hub) (found, advice problems) {
	others := setup.OtherPeople(ctx, h)
	for _, name := range slices.Sorted(maps.Keys(others)) {
		found = append(found, problem(
			"on "+name+", run `hubsync join --guest` if it is someone else's, or `hubsync join --mine` if it is not",
			"the hub mixes owners: %s has another git e-mail, %s, yet it shares transcripts with the owner's machines",
			name, others[name])...)
	}
	for _, m := range h.Config.Fleet() {
		if m.Guest && !h.IsGuest() {
			advice = append(advice, problem(
				"to end that, take away its access to the repository and run `hubsync machine retire "+m.Name+"`",
				"%s is a guest: it shares lessons and can read the hub, but no transcripts", m.Name)...)
		}
	}
	return found, advice
}

// adviseOnConsent fails only where waiting stops something that used to work.
func adviseOnConsent(ctx context.Context, h *hub.Hub) (found, advice problems) {
	found = hint.NoticesOf(h.CheckPrimary())
	advice = slices.DeleteFunc(slices.Clone(h.Waiting), func(n hint.Notice) bool { return slices.Contains(found, n) })
	if former := setup.UnfinishedMerge(ctx, h); former != "" {
		found = append(found, problem("run `hubsync join`", "a join was interrupted while it added the hub at %s", former)...)
	}
	return found, advice
}
