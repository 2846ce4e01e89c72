package fleet

import (
	"context"

	"hubsync/archive"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// SendTranscripts sends this machine's sessions to the primary, if it can be reached.
// It follows a session's push, whether or not that worked, and holds none of its locks.
func SendTranscripts(ctx context.Context, h *hub.Hub) {
	// The primary, its address and the exclusions may be newer than the checkout. If not, the checkout's stand.
	_ = state.UseFetchedConfig(h)
	archive.PushQuietly(ctx, h)
}
