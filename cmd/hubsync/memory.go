package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// A goal makes the garbage collector work harder on large input, rather than let the heap double.
const (
	usualGoal = 150 << 20
	// allHistoryGoal is for a run of the pipeline that holds every call. A million and a half take 160 MB.
	allHistoryGoal = 245 << 20
)

var memoryGoal atomic.Int64

// limitMemory keeps the process near memoryGoal. If more than that is in use, the limit stays
// a little ahead of it, or else the collector would run all the time and free nothing.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const runtimeOverhead = 20 << 20
	memoryGoal.Store(usualGoal)
	debug.SetMemoryLimit(usualGoal)
	go func() {
		limit, live := int64(usualGoal), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(100 * time.Millisecond) {
			metrics.Read(live)
			inUse := int64(live[0].Value.Uint64())
			wanted := max(memoryGoal.Load(), inUse+inUse/12+runtimeOverhead)
			if wanted != limit {
				limit = wanted
				debug.SetMemoryLimit(limit)
			}
		}
	}()
}

// collectLessOften suits a run of the pipeline, which keeps most of what it reads. The memory limit still holds.
func collectLessOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
