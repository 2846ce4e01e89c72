package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/retention"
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
	others := slices.DeleteFunc(h.Config.Fleet(), func(m hub.Machine) bool { return m.Guest || h.Config.IsPrimary(m) })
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

func adviseOnArchive(ctx context.Context, h *hub.Hub) (found, advice problems) {
	health := archive.Inspect(ctx, h)
	found, advice = health.Problems, health.Advice
	if expiring := retention.Warning(h); expiring != nil {
		found = append(found, *expiring)
	}
	if h.IsPrimary() {
		statuses, _ := archive.Statuses(h) // Inspect has named an archive that cannot be read
		for _, status := range statuses {
			if status.Warning != nil && status.LastSuccess != nil && status.Machine != h.Machine.Name {
				found = append(found, *status.Warning)
			}
		}
		return found, advice
	}
	return found, append(advice, adviseOnSending(ctx, h)...)
}

// adviseOnSending tries the way to the primary, for a machine that has no address to be pulled from.
// A laptop is often away, so this fails nothing. The check fails once transcripts are at risk.
func adviseOnSending(ctx context.Context, h *hub.Hub) problems {
	if !h.Configured || h.Machine.SSH != "" || h.IsGuest() || h.CheckPrimary() != nil {
		return nil
	}
	_, err := archive.Push(ctx, h, archive.PushOptions{DryRun: true})
	primary, _ := h.Config.Lookup(h.Config.Primary)
	switch {
	case err != nil && !errors.Is(err, archive.ErrNoChannel):
		return hint.NoticesOf(fmt.Errorf("this machine cannot send its sessions to %s: %w", primary.Name, err))
	case err != nil && primary.SSH == "":
		next := "give the one that the other can reach an `ssh` in " + h.Path(hub.ConfigFile)
		if setup.IsJoined(ctx, h) {
			next = "run `hubsync join --ssh ADDRESS` on the one that the other can reach"
		}
		return problem(next,
			"neither this machine nor %s has an SSH address, so its sessions are archived only through an ssh alias",
			primary.Name)
	}
	return nil
}

func inspectSync(_ context.Context, h *hub.Hub) (found problems, err error) {
	status, err := state.ReadSyncStatus(h)
	found = status.Problems()
	for _, held := range status.Held {
		found = append(found, hint.Notice{Message: fmt.Sprintf("%s is held: %s", held.Path, held.Reason), Next: held.Next})
	}
	return found, err
}

func inspectNightly(ctx context.Context, h *hub.Hub) (problems, error) {
	newest := fleet.OpenNewest(ctx, h)
	return append(state.FutureReports(h.Now(), newest), state.OverdueNightly(h, newest)...), nil
}
