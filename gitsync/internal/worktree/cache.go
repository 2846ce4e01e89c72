package worktree

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/hub"
	"hubsync/internal/stored"
)

const cacheVersion = 1

// stamp changes whenever a file does.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// isReliable reports whether the file cannot change again within the same tick of
// its clock. File times come from the system's clock, whatever stands in for it.
func (s stamp) isReliable() bool { return time.Since(time.Unix(0, s.changed)) > 2*time.Second }

// fact says that a file with a stamp equals a blob. It is a digest, so that thousands load in no time.
type fact [16]byte

func factOf(name string, s stamp, blob objects.Hash) fact {
	statement := append(append(make([]byte, 0, 256), blob[:]...), name...)
	for _, number := range []uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode} {
		statement = binary.BigEndian.AppendUint64(statement, number)
	}
	digest := sha256.Sum256(statement)
	return fact(digest[:])
}

// cache knows which working files were found unchanged. It says nothing about what was published.
type cache struct {
	path          string
	before, after map[fact]bool
}

func loadCache(h *hub.Hub) (*cache, error) {
	c := &cache{path: h.Private("unchanged.json")}
	facts, err := stored.Read[[]byte](c.path, cacheVersion)
	const size = len(fact{})
	c.before = make(map[fact]bool, len(facts)/size)
	c.after = make(map[fact]bool, len(facts)/size)
	for ; len(facts) >= size; facts = facts[size:] {
		c.before[fact(facts)] = true
	}
	return c, err
}

func (c *cache) confirms(file sighting, blob objects.Hash) bool {
	f := factOf(file.name, file.stamp, blob)
	if c.before[f] {
		c.after[f] = true
	}
	return c.before[f]
}

func (c *cache) note(file sighting, blob objects.Hash) {
	if file.reliable {
		c.after[factOf(file.name, file.stamp, blob)] = true
	}
}

func (c *cache) save() {
	// Facts that no longer hold do no harm, so only a new one is worth a write.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(c.after)), func(f fact) bool { return !c.before[f] }) {
		return
	}
	var facts bytes.Buffer
	for f := range c.after {
		facts.Write(f[:])
	}
	// Without it the next scan is merely slower.
	_ = stored.Write(c.path, cacheVersion, facts.Bytes())
}
