package doctor

import (
	"context"
	"slices"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/pipeline"
)

// ByMachine returns, by a machine's name, what a person has to do about it. It uses no network, so it knows of the
// other machines what the archive and the newest report say. The status must be that of the same hub.
func ByMachine(ctx context.Context, h *hub.Hub, status Status) map[string][]hint.Notice {
	needs := machineNeeds{}
	if h.IsPrimary() {
		needs.addFromArchive(ctx, h)
	} else if latest, _, _ := fleet.OpenNewest(ctx, h).Report(); latest.Learned != nil {
		needs.addFromReport(latest.Learned, status)
	}
	quietSince := h.Now().AddDate(0, 0, -h.Config.Health.QuietDays)
	for _, m := range status.Machines {
		switch {
		case m.Guest || len(needs[m.Name]) > 0:
		case m.LastArchive.IsZero():
			needs.add(m.Name, problem("run `hubsync archive push` on "+m.Name+", or `hubsync nightly` on "+status.Primary,
				"the sessions of %s have never been archived, as far as %s knows", m.Name, status.Machine)...)
		case m.Name != status.Machine && m.LastArchive.Before(quietSince) && m.LastPush.Before(quietSince):
			needs.add(m.Name, quietPushes(h, m.Name, m.LastPush)...)
		}
	}
	own := slices.Concat(status.Problems, status.Unagreed)
	for _, check := range Examine(ctx, h, Options{Offline: true}).Checks {
		if check.Name == nightlyCheck {
			needs.add(status.Primary, check.Problems...)
		} else {
			own = append(own, check.Problems...)
		}
	}
	// What has been said of some machine is not repeated for this one.
	for _, said := range needs {
		own = slices.DeleteFunc(own, func(n hint.Notice) bool { return slices.Contains(said, n) })
	}
	needs.add(status.Machine, own...)
	return needs
}

type machineNeeds map[string][]hint.Notice

func (needs machineNeeds) add(machine string, notices ...hint.Notice) {
	for _, notice := range notices {
		if !slices.Contains(needs[machine], notice) {
			needs[machine] = append(needs[machine], notice)
		}
	}
}

func (needs machineNeeds) addFromArchive(ctx context.Context, h *hub.Hub) {
	health := archive.Inspect(ctx, h)
	statuses, _ := archive.Statuses(h) // Inspect has named an archive that cannot be read
	for _, m := range h.Config.Fleet() {
		if shrunk, has := health.Shrunk[m.Name]; has {
			needs.add(m.Name, shrunk)
		} else if len(health.Shrunk) == 0 && !m.Guest {
			needs.add(m.Name, health.Problems...) // They are about the whole archive.
		}
	}
	for _, host := range statuses {
		needs.add(host.Machine, archiveProblems(host)...)
		if m, _ := h.Config.Lookup(host.Machine); host.Skipped != "" && !m.Guest {
			needs.add(m.Name, problem(host.Next, "%s cannot be archived: %s", m.Name, host.Skipped)...)
		}
	}
}

func (needs machineNeeds) addFromReport(report *pipeline.Report, status Status) {
	needs.add(status.Primary, slices.Concat(report.Risks, report.Health)...)
	for _, m := range report.Machines {
		// This machine may have sent its sessions since.
		sentSince := func(now Machine) bool { return now.Name == m.Name && now.LastArchive.After(report.Time) }
		if m.Archive.Warning != "" && !slices.ContainsFunc(status.Machines, sentSince) {
			needs.add(m.Name, problem("run `hubsync archive push` on "+m.Name+", or `hubsync doctor` on "+status.Primary,
				"the last nightly could not archive %s: %s", m.Name, m.Archive.Warning)...)
		}
	}
}
