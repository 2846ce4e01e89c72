package pipeline

import (
	"maps"
	"slices"
	"time"

	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/report"
)

// machines says when each machine was last heard from: those in the registry, and any other that left a trace.
func machines(in *phase.Input, pushes map[string]time.Time, archives []Archive) []report.Machine {
	fleet := map[string]*report.Machine{}
	named := func(host string) *report.Machine {
		machine, _ := in.Hub.Config.Lookup(host)
		if fleet[machine.Name] == nil {
			fleet[machine.Name] = &report.Machine{Name: machine.Name}
		}
		return fleet[machine.Name]
	}
	advance := func(last *time.Time, seen time.Time) {
		if seen.After(*last) && !seen.After(in.Now) {
			*last = seen.UTC()
		}
	}
	for _, machine := range append(in.Hub.Config.Fleet(), in.Hub.Machine) {
		named(machine.Name)
	}
	for host, pushed := range pushes {
		advance(&named(host).LastPush, pushed)
	}
	if in.Activity != nil {
		for host, seen := range in.Activity.LastSeen {
			if host != "" {
				advance(&named(host).LastSession, seen)
			}
		}
	}
	for _, archive := range archives {
		named(archive.Machine).Archive = archive
	}
	var sorted []report.Machine
	for _, name := range slices.Sorted(maps.Keys(fleet)) {
		sorted = append(sorted, *fleet[name])
	}
	return sorted
}
