package state

import (
	"maps"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const privateVersion = 1

// PrivateFlags is the flags that were set or cleared on this machine. They outrank the flags file,
// which no session may change.
type PrivateFlags map[string]bool

func privateFile(h *hub.Hub) string { return h.SharedPrivate("flags.json") }

// ReadPrivateFlags returns the clone's private flags, never nil.
func ReadPrivateFlags(h *hub.Hub) (PrivateFlags, error) {
	flags, err := files.Load[PrivateFlags](privateFile(h), privateVersion)
	if flags == nil {
		flags = PrivateFlags{}
	}
	return flags, err
}

// Write replaces the clone's private flags. The caller holds the Lock.
func (p PrivateFlags) Write(h *hub.Hub) error { return files.Save(privateFile(h), privateVersion, p) }

// True returns the flags that are set, sorted.
func (p PrivateFlags) True() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(flag string) bool { return !p[flag] })
}
