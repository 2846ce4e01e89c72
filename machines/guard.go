package machines

import (
	"fmt"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Guard returns nil on the primary. On any other machine it returns what to run instead.
func Guard(h *hub.Hub) *hint.Notice {
	if h.IsPrimary() {
		return nil
	}
	return &hint.Notice{
		Message: fmt.Sprintf("the learning pipeline runs on %s only, and this machine is %s", h.Config.Primary,
			h.Machine.Name),
		Next: "run `hubsync push` to send this machine's records there",
	}
}
