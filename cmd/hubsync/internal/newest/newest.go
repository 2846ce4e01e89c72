// Package newest reads the config, the report, the work queue and the machines' last pushes from a hub's
// newest state, as package fetched shows it. So commands agree on any branch. It never uses the network.
package newest

import (
	"context"

	"hubsync/gitsync"
	"hubsync/internal/fetched"
	"hubsync/internal/hub"
)

// State is a hub's newest state.
type State struct {
	fetched.View
	hub *hub.Hub
}

// Open never fails: a hub without git or a remote is just its files.
func Open(ctx context.Context, h *hub.Hub) *State { return &State{gitsync.Fetched(ctx, h), h} }
