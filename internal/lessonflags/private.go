package lessonflags

import (
	"maps"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/stored"
)

const privateVersion = 1

// Private is the flags that were set or cleared on this machine. They outrank the flags file,
// which no session may change.
type Private map[string]bool

func privateFile(h *hub.Hub) string { return h.SharedPrivate("flags.json") }

// ReadPrivate returns the clone's private flags, never nil.
func ReadPrivate(h *hub.Hub) (Private, error) {
	flags, err := stored.Read[Private](privateFile(h), privateVersion)
	if flags == nil {
		flags = Private{}
	}
	return flags, err
}

// Write replaces the clone's private flags. The caller holds the Lock.
func (p Private) Write(h *hub.Hub) error { return stored.Write(privateFile(h), privateVersion, p) }

// True returns the flags that are set, sorted.
func (p Private) True() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(flag string) bool { return !p[flag] })
}
