package main

import (
	"runtime"
	"runtime/debug"
)

// Go first collects garbage at 4 MB, and so spends up to a quarter of a short command on memory that the exit would
// free anyway. This puts off the first collection until 32 MB. Later ones come at the usual pace.
func init() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
