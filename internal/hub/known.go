package hub

import (
	"fmt"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// A hub that `init` set up without --user is found only from inside its checkout. The data folder lists such hubs, so
// that what they exclude stays hidden from a command or a model that runs elsewhere.

const knownHubsVersion = 1

func knownHubsFile(env Env) string { return below(env.DataDir(), "hubs.json") }

// MakeKnown adds the hub to that list.
func (h *Hub) MakeKnown() error {
	if h.DataDir() == "" {
		return nil
	}
	roots, err := files.Load[[]string](knownHubsFile(h.Env), knownHubsVersion)
	if err != nil || slices.Contains(roots, h.MainRoot) {
		return err
	}
	return files.SavePrivate(knownHubsFile(h.Env), knownHubsVersion, append(roots, h.MainRoot))
}

// KnownHubs opens the listed hubs that are still there, for reading only.
func KnownHubs(env Env) (hubs []*Hub, err error) {
	roots, err := files.Load[[]string](knownHubsFile(env), knownHubsVersion)
	for _, root := range roots {
		h, gone := Locate(root, env)
		if gone != nil || !isCheckout(root) || !h.HasConfigFile() {
			continue
		}
		h.onlyReads, h.NoGit = true, true
		if err := h.LoadConfig(); err != nil {
			return nil, hint.With(fmt.Errorf("cannot tell what the hub in %s excludes: %w", root, err), "%s", hint.Next(err))
		}
		hubs = append(hubs, h)
	}
	return hubs, err
}
