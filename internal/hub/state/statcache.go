package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
)

// StatCache remembers which files have passed a check, until their size, times or inode change. It keeps a push from
// reading all state files and work items. Git's index cannot serve, since git may compare only whole seconds.
type StatCache struct {
	now   time.Time
	path  string
	known map[fileDigest]bool

	mutex  sync.Mutex
	passed []byte // the digests for the next run
	grew   bool
}

// fileDigest stands for a file's path, its stat data, and what was found true of it.
type fileDigest [16]byte

const (
	statCacheVersion = 1
	// clockTick is the coarsest step of a file's times. A file that changed more recently can change again unseen.
	clockTick = 2 * time.Second
)

// statData changes whenever a file does.
type statData struct {
	size, modified, changed int64
	inode                   uint64
}

// OpenStatCache reads the cache at path. One that is missing or damaged only knows fewer files.
func OpenStatCache(path string) *StatCache {
	content, _ := os.ReadFile(path)
	const size = len(fileDigest{})
	cache := &StatCache{now: time.Now(), path: path, known: make(map[fileDigest]bool, len(content)/size)}
	for digest := range slices.Chunk(content[:len(content)/size*size], size) {
		cache.known[fileDigest(digest)] = true
	}
	return cache
}

// Holds reports whether a claim is true of a file. It calls check to find out, unless it was true before and the
// file has not changed. It may be called concurrently.
func (c *StatCache) Holds(file, claim string, check func() bool) bool {
	stat, err := lstat(file)
	if err != nil {
		return check()
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %d %d %s\x00%s",
		statCacheVersion, stat.size, stat.modified, stat.changed, stat.inode, claim, file))
	digest := fileDigest(sum[:])
	isRecent := c.now.Sub(time.Unix(0, stat.changed)) <= clockTick
	if !c.known[digest] {
		if holds := check(); !holds || isRecent {
			return holds
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.passed = append(c.passed, digest[:]...)
	c.grew = c.grew || !c.known[digest]
	return true
}

// Save stores the cache, if it has learned something. After a failure the next run is merely slower.
func (c *StatCache) Save() {
	if c.grew {
		_ = os.WriteFile(c.path, c.passed, 0o644)
	}
}
