package schedule

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// mayBeRunning is false only if the system shows its processes, and none has one of the names.
func mayBeRunning(ctx context.Context, names ...string) bool {
	listing, err := run(ctx, "", "ps", "-A", "-o", "pid=", "-o", "comm=")
	if err != nil {
		listing = processesInProc() // small containers have no ps
	}
	seesOthers := false
	for line := range strings.Lines(listing) {
		id, program, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains(names, path.Base(strings.TrimSpace(program))) {
			return true
		}
		seesOthers = seesOthers || id == "1"
	}
	return !seesOthers
}

func processesInProc() string {
	var listing strings.Builder
	files, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, file := range files {
		if name, err := os.ReadFile(file); err == nil {
			fmt.Fprintf(&listing, "%s %s", filepath.Base(filepath.Dir(file)), name)
		}
	}
	return listing.String()
}
