package source

import (
	"sync"
	"time"
)

const (
	// A smaller job is over before knowing the link's speed could pay.
	worthMeasuring = 16 << 20
	sampleBytes    = 512 << 10
	// A link may let a short burst through at any speed, and a busy machine may spoil one sample.
	mostSamples  = 3
	farRoundTrip = 20 * time.Millisecond
	// channelWindow is how much one SSH channel has in flight.
	channelWindow = 2 << 20
)

// speed is what a link carries, in bytes a second.
type speed float64

// isSlow reports whether even slow compression saves time.
func (s speed) isSlow() bool { return s < 12e6 }

// isFast reports whether any compression costs time.
func (s speed) isFast() bool { return s > 80e6 }

// measure times a few reads of the job's largest file. A link that cannot be measured counts as middling.
func measure(open func(string) (File, error), job Job) speed {
	const middling = 40e6
	file, err := open(job.Largest.Path)
	if err != nil {
		return middling
	}
	defer file.Close()
	piece := max(min(job.Largest.Size, safePacket), 1)
	roundTrip := timeReads(file, 1, 1)
	var best speed
	wasSlow := roundTrip > farRoundTrip // there one slow sample is no surprise
	for range min(mostSamples, job.Bytes/worthMeasuring) {
		reads := min(sampleBytes/piece, mostHandles)
		took := timeReads(file, reads, piece)
		sample := speed(float64(reads*piece) / max(took-roundTrip, time.Millisecond).Seconds())
		if sample.isSlow() && wasSlow {
			return sample
		}
		best = max(best, sample)
		wasSlow = sample.isSlow()
	}
	return min(best, speed(channelWindow/max(roundTrip, time.Microsecond).Seconds()))
}

func timeReads(file File, reads, size int64) time.Duration {
	start := time.Now()
	var reading sync.WaitGroup
	for range reads {
		// The transfer that follows meets any failure again, and reports it.
		reading.Go(func() { _, _ = file.ReadAt(make([]byte, size), 0) })
	}
	reading.Wait()
	return time.Since(start)
}
