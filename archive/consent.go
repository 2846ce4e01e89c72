package archive

import (
	"errors"
	"fmt"
	"slices"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// errGuest marks a refusal because one of the two machines is a guest.
var errGuest = errors.New("a guest neither sends nor sees transcripts")

func guestError(name string) error {
	return hint.With(fmt.Errorf("%s is a guest of this hub, and %w", name, errGuest),
		"if it is the owner's own machine, run `hubsync join --mine` there, and then `hubsync join` on the primary")
}

// checkSharing fails if no session may leave this machine at all. The gate would withhold each of them,
// and a copy of nothing must not pass for a success.
func checkSharing(h *hub.Hub) error {
	if h.IsGuest() {
		return guestError(h.Machine.Name)
	}
	return h.CheckPrimary()
}

// isGuest also knows a guest that has been taken out of the registry, whose key may still be authorised.
func isGuest(h *hub.Hub, machine hub.Machine) bool {
	consent := h.Membership.Consent
	return machine.Guest || consent != nil && slices.Contains(consent.Guests, machine.Name)
}

func notInFleet(h *hub.Hub, name string) error {
	return hint.With(fmt.Errorf("%s does not know %s as one of its hub's machines", h.Machine.Name, name),
		"run `hubsync join` on %s, and then `hubsync pull` on %s", name, h.Machine.Name)
}
