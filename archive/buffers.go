package archive

import (
	"context"
	"math/bits"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	packetSize    = 32 << 10 // what one SFTP read asks for
	sizeSteps     = 7        // buffers double from one packet up to 2 MB, a channel's window
	largestBuffer = packetSize << (sizeSteps - 1)

	// Hosts divide the memory, rather than draw on one budget that a stalled host could drain.
	fleetMemory               = 48 << 20
	mostForHost, leastForHost = 24 << 20, 4 << 20
)

// buffers bounds the memory that one host's transfers hold, whatever the number and size of its files.
type buffers struct {
	budget *semaphore.Weighted
	pools  [sizeSteps]sync.Pool
}

// newBuffers returns one host's share, given the number of hosts.
func newBuffers(hosts int) *buffers {
	return &buffers{budget: semaphore.NewWeighted(int64(max(leastForHost, min(mostForHost, fleetMemory/hosts))))}
}

// take waits for a buffer fit for reading so many bytes.
func (b *buffers) take(ctx context.Context, bytes int64) (buffer []byte, release func(), err error) {
	step := min(bits.Len64(uint64(max(bytes, 1)-1)/packetSize), sizeSteps-1)
	size := int64(packetSize) << step
	if err := b.budget.Acquire(ctx, size); err != nil {
		return nil, nil, err
	}
	pooled, ok := b.pools[step].Get().(*[]byte)
	if !ok {
		pooled = new(make([]byte, size))
	}
	return *pooled, func() {
		b.pools[step].Put(pooled)
		b.budget.Release(size)
	}, nil
}
