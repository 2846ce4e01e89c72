package pipeline

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/report"
	"hubsync/pipeline/internal/rule"
)

// machines says when each machine was last heard from: those in the registry, and any other that left a trace.
func machines(in *rule.Input, pushes map[string]time.Time, archives []Archive) []report.Machine {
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
	return pie.Map(slices.Sorted(maps.Keys(fleet)), func(name string) report.Machine { return *fleet[name] })
}

// vanishedArchive notices that an archive which earlier reports read is gone, as after `git clean -fdx`.
func vanishedArchive(in *rule.Input) []hint.Notice {
	if entries, _ := os.ReadDir(in.Hub.ArchivePath()); len(entries) > 0 || in.Activity == nil {
		return nil
	}
	for _, past := range in.Reports {
		// The count takes in this machine's own traces, of which a few may come and go.
		had := past.Sources[rawSessions].Files
		if past.Machine == in.Hub.Machine.Name && had > 2*in.Activity.Raw.Files {
			return []hint.Notice{{
				Message: fmt.Sprintf("the archive is gone: there were %s of raw sessions on %s",
					text.Count(had, "file"), past.Time.Format(time.DateOnly)),
				Next: "mount its disk or restore it from a backup, then run `hubsync archive verify`",
			}}
		}
	}
	return nil
}
