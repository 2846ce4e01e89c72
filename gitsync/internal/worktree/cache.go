package worktree

import (
	"maps"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/stored"
	"hubsync/internal/hub"
)

const cacheVersion = 1

// cache knows which blob a working file was last found equal to. It says nothing about what was published.
type cache struct {
	path          string
	before, after map[string]string
}

func loadCache(h *hub.Hub) (*cache, error) {
	c := &cache{path: h.Private("unchanged.json"), after: map[string]string{}}
	var err error
	c.before, err = stored.Read[map[string]string](c.path, cacheVersion)
	return c, err
}

func (c *cache) confirms(name, stamp string, blob objects.Hash) bool {
	known := c.before[name]
	if known != stamp+" "+blob.String() {
		return false
	}
	c.after[name] = known
	return true
}

func (c *cache) note(name, stamp string, blob objects.Hash) {
	if stamp != "" {
		c.after[name] = stamp + " " + blob.String()
	}
}

func (c *cache) save() {
	if !maps.Equal(c.before, c.after) {
		// Without it the next scan is merely slower.
		_ = stored.Write(c.path, cacheVersion, c.after)
	}
}

// isRecent reports whether a file could change again without its time changing.
// File times come from the system's clock, whatever stands in for it.
func isRecent(changed time.Time) bool { return time.Since(changed) < 2*time.Second }
