package doctor

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hubsync/archive"
	"hubsync/gitsync"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/syncstatus"
	"hubsync/internal/text"
)

// Checks that records still flow between the machines.

func inspectRemote(ctx context.Context, h *hub.Hub) (problems, error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	defer syncer.Close()
	return nil, syncer.CheckRemote(ctx)
}

func inspectHosts(ctx context.Context, h *hub.Hub) (found problems, _ error) {
	if !h.IsPrimary() {
		return nil, nil
	}
	others := slices.DeleteFunc(h.Config.Fleet(), h.Config.IsPrimary)
	hosts := make([]archive.HostCheck, len(others))
	var running sync.WaitGroup
	for i, m := range others {
		running.Go(func() { hosts[i] = archive.Check(ctx, h, m) })
	}
	running.Wait()
	for _, host := range hosts {
		if host.Problem != nil {
			found = append(found, problem(host.Problem.Next, "%s cannot be archived: %s", host.Machine, host.Problem.Message)...)
		}
	}
	return found, nil
}

func inspectSync(_ context.Context, h *hub.Hub) (found problems, err error) {
	status, err := syncstatus.Read(h)
	found = status.Problems()
	for _, held := range status.Held {
		found = append(found, hint.Notice{Message: fmt.Sprintf("%s is held: %s", held.Path, held.Reason), Next: held.Next})
	}
	return found, err
}

func inspectNightly(_ context.Context, h *hub.Hub) (problems, error) {
	return syncstatus.OverdueNightly(h), nil
}

// inspectSources reports what once arrived and has stopped. A source that never began may just be new.
func inspectSources(ctx context.Context, h *hub.Hub) (found problems, err error) {
	now, patience := h.Now(), time.Duration(h.Config.Health.QuietDays)*24*time.Hour
	for _, folder := range []string{hub.SignalsDir, hub.CorrectionsDir} {
		days := records.DatesIn(h.WorkingTree(), ".jsonl", folder)
		// A name gives the start of a day, and records came until its end.
		if last := len(days) - 1; last >= 0 && now.Sub(days[last].AddDate(0, 0, 1)) > patience {
			found = append(
				found,
				problem("if people have worked since, run `hubsync pull` here and `hubsync doctor` on their machines",
					"%s has gone quiet: its newest file is from %s", path.Base(folder), days[last].Format(time.DateOnly))...)
		}
	}
	pushes, err := LastPushes(ctx, h)
	var quiet []string
	for _, name := range slices.Sorted(maps.Keys(pushes)) {
		if _, listed := h.Config.Lookup(name); listed && now.Sub(pushes[name]) > patience {
			quiet = append(quiet, fmt.Sprintf("%s (%s)", name, text.Ago(now, pushes[name])))
		}
	}
	if len(quiet) > 0 {
		found = append(found, problem("run `hubsync doctor` there, or take a retired machine out of "+hub.ConfigFile,
			"pushes have gone quiet from %s", strings.Join(quiet, ", "))...)
	}
	return found, err
}

// LastPushes returns when each machine last published, by its name in the fleet, as of the last fetch.
func LastPushes(ctx context.Context, h *hub.Hub) (map[string]time.Time, error) {
	spelled, err := git.Repo{Dir: h.Root}.LastPushes(ctx, h.Config.TrackingRef())
	last := map[string]time.Time{}
	for host, when := range spelled {
		if m, _ := h.Config.Lookup(host); when.After(last[m.Name]) {
			last[m.Name] = when
		}
	}
	return last, err
}
