package state

import "hubsync/internal/hub"

// WithoutHub stands in for a hub outside any, and has no Root. It excludes and redacts whatever this user's hubs do.
// After an error it lacks what they say.
func WithoutHub(env hub.Env) (*hub.Hub, error) {
	h := &hub.Hub{Env: env}
	h.Machine, _ = h.Config.Lookup(env.Hostname)
	known, err := hub.KnownHubs(env)
	for _, other := range known {
		_ = UseFetchedConfig(other) // if that one is broken, the checkout's stands
		h.Config.Archive.Exclude = append(h.Config.Archive.Exclude, other.Config.Archive.Exclude...)
		h.Config.Redact.Patterns = append(h.Config.Redact.Patterns, other.Config.Redact.Patterns...)
	}
	return h, err
}
