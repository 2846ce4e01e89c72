package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// memoryGoal makes the garbage collector work harder on large input, rather than let the heap double.
const memoryGoal = 150 << 20

// limitMemory keeps the process near memoryGoal. If more than that is in use, the limit stays
// a little ahead of it, or else the collector would run all the time and free nothing.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const runtimeOverhead = 20 << 20
	debug.SetMemoryLimit(memoryGoal)
	go func() {
		limit, live := int64(memoryGoal), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(100 * time.Millisecond) {
			metrics.Read(live)
			inUse := int64(live[0].Value.Uint64())
			wanted := max(memoryGoal, inUse+inUse/12+runtimeOverhead)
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
