package archive

import (
	"context"
	"fmt"

	"hubsync/internal/hub"
	"hubsync/machines"
)

// searchPath adds the folders where people install programs, since a command over SSH gets a short PATH.
const searchPath = "$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"

// AuthorizedKeysLine returns the line for another machine's authorized_keys that lets this machine run hubsync's
// channel there, under its own name, and nothing else. If this machine has no SSH key yet, the line has a
// placeholder for one and hasKey is false.
func AuthorizedKeysLine(ctx context.Context, h *hub.Hub) (line string, hasKey bool) {
	primary, _ := h.Config.Lookup(h.Config.Primary)
	target := hostOf(h, primary).target
	if target == "" {
		target = "localhost" // this gives the keys that ssh offers to any host
	}
	key := machines.PublicKey(ctx, h.Env, target)
	if hasKey = key != ""; !hasKey {
		key = "PUBLIC-KEY"
	}
	const format = `restrict,command="PATH=%s %s --machine %s" %s`
	return fmt.Sprintf(format, searchPath, plainCommand, h.Machine.Name, key), hasKey
}
