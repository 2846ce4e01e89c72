package fleet

import (
	"context"

	"hubsync/gitsync"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// This file reads the config, the report, the work queue and the machines' last pushes from a hub's newest state, as
// state.Fetched shows it. So commands agree on any branch. It never uses the network.

// Newest is a hub's newest state.
type Newest struct {
	state.View
	hub *hub.Hub
}

// OpenNewest never fails: a hub without git or a remote is just its files.
func OpenNewest(ctx context.Context, h *hub.Hub) *Newest { return &Newest{gitsync.Fetched(ctx, h), h} }
