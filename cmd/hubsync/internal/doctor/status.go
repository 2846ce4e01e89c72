package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/hooks/profile"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/retention"
	"hubsync/pipeline"
)

// This file gathers the state of the fleet from what this machine already knows, without the network.

// Status is the fleet as seen from one checkout.
type Status struct {
	Machine  string    `json:"machine"`
	Primary  string    `json:"primary"`
	Branch   string    `json:"branch"`
	Root     string    `json:"root"`               // of the hub on this machine
	LastSync time.Time `json:"last_sync,omitzero"` // what is said of other machines is as old as this

	Machines  []Machine          `json:"machines"`
	Nightly   *Nightly           `json:"nightly"` // null if none has run
	Waiting   Waiting            `json:"waiting"`
	Held      []state.Held       `json:"held"`
	Conflicts []gitsync.Conflict `json:"conflicts"`
	Problems  []hint.Notice      `json:"problems"`
	// Unagreed is the changes of the hub's config that wait for `join` on this machine.
	Unagreed []hint.Notice `json:"unagreed"`
}

// Machine is when one machine was last heard from.
type Machine struct {
	Name        string    `json:"name"`
	Guest       bool      `json:"guest,omitempty"`
	LastPush    time.Time `json:"last_push,omitzero"`
	LastArchive time.Time `json:"last_archive,omitzero"`
	Archive     string    `json:"archive,omitempty"` // how the latest attempt ended: ok, failed or skipped
}

// Nightly is the newest report.
type Nightly struct {
	Time         time.Time `json:"time"`
	Report       string    `json:"report"`
	FailedPhases []int     `json:"failed_phases"`
	Created      int       `json:"created"`
	Warnings     int       `json:"warnings"` // failing health checks included
}

// Waiting is what the next push would publish.
type Waiting struct {
	Records int            `json:"records"`
	Files   []gitsync.File `json:"files"`
	Items   []string       `json:"items"`
	Commits []string       `json:"commits"`
}

// GatherStatus never fails: a part that cannot be read becomes one of the problems.
func GatherStatus(ctx context.Context, h *hub.Hub) Status {
	_, configErr := fleet.FollowConfig(ctx, h)
	s := Status{
		Machine: h.Machine.Name, Primary: h.Config.Primary, Branch: h.Config.Remote + "/" + h.Config.Branch,
		Root: h.Root, Unagreed: append([]hint.Notice{}, h.Waiting...),
		Machines: []Machine{}, Held: []state.Held{}, Conflicts: []gitsync.Conflict{}, Problems: []hint.Notice{},
		Waiting: Waiting{Files: []gitsync.File{}, Items: []string{}, Commits: []string{}},
	}
	s.note(configErr)
	state := fleet.OpenNewest(ctx, h)
	s.note(checkConfig(h, state))
	report := s.addNightly(h, state)
	s.note(s.addMachines(ctx, h, state, report))
	if expiring := retention.Warning(h); expiring != nil {
		s.Problems = append(s.Problems, *expiring)
	}
	s.Problems = append(s.Problems, archive.WithheldWork(h)...)
	s.note(s.addSync(h))
	s.note(s.addWaitingState(ctx, h))
	ofNotes, err := notes.Preview(ctx, h)
	s.note(err)
	followed, err := profile.StatusOf(ctx, h)
	s.note(err)
	s.Held = append(append(s.Held, ofNotes.Held...), followed.Held...)
	s.Waiting.Files = append(s.Waiting.Files, fleet.FilesOf(ofNotes.Outgoing, followed.ToPublish())...)
	s.Unagreed = append(s.Unagreed, followed.Notices()...)

	items, err := workqueue.Preview(h)
	s.note(err)
	for _, item := range items {
		s.Waiting.Items = append(s.Waiting.Items, item.ID)
	}
	conflicts, err := gitsync.Conflicts(h)
	s.note(err)
	s.Conflicts = append(s.Conflicts, conflicts...)
	return s
}

// checkConfig catches a set-up that was never committed or pushed, which works on this machine alone.
func checkConfig(h *hub.Hub, state *fleet.Newest) error {
	if err := h.RequireConfig(); err != nil {
		return err
	}
	if !state.IsPublished(hub.ConfigFile) {
		return hint.With(
			fmt.Errorf("%s is not on %s/%s yet, so no other machine can join", hub.ConfigFile, h.Config.Remote, h.Config.Branch),
			"commit the files that `hubsync init` changed, then run `hubsync push`")
	}
	return nil
}

func (s *Status) note(err error) {
	if err != nil {
		s.Problems = append(s.Problems, hint.NoticeOf(err))
	}
}

// addNightly returns hubsync's newest report, or nil.
func (s *Status) addNightly(h *hub.Hub, newest *fleet.Newest) *pipeline.Report {
	latest, setAside, _ := newest.Report() // having none is shown as "never"
	s.Problems = slices.Concat(s.Problems, setAside, state.OverdueNightly(h, newest))
	report := latest.Learned
	if report == nil {
		// A report that a script wrote has only its name to go by.
		if day, isDated := records.DateInName(latest.Path); isDated {
			s.Nightly = &Nightly{Time: day, Report: latest.Path, FailedPhases: []int{}}
		}
		return nil
	}
	s.Nightly = &Nightly{
		Time: report.Time, Report: report.Path, FailedPhases: []int{},
		Created: len(report.Created), Warnings: len(report.Warnings) + len(report.Health),
	}
	for _, phase := range report.Phases {
		if phase.Status == "FAILED" {
			s.Nightly.FailedPhases = append(s.Nightly.FailedPhases, phase.Phase)
		}
	}
	if !newest.IsPublished(report.Path) {
		s.note(hint.With(errors.New("the newest report has not reached "+s.Branch),
			"see `hubsync report` for a cause, then run `hubsync push`"))
	}
	return report
}

func (s *Status) addMachines(ctx context.Context, h *hub.Hub, state *fleet.Newest, report *pipeline.Report) error {
	pushes, err := state.LastPushes(ctx)
	fleet := h.Config.Fleet()
	if _, listed := h.Config.Lookup(h.Hostname); !listed {
		fleet = append(fleet, h.Machine)
	}
	archives := s.archives(ctx, h, report)
	for _, m := range fleet {
		entry := archives[m.Name]
		entry.Name, entry.Guest, entry.LastPush = m.Name, m.Guest, pushes[m.Name]
		s.Machines = append(s.Machines, entry)
	}
	return err
}

// archives asks the archive itself on the primary. Other machines have the newest report, and their own last copy.
func (s *Status) archives(ctx context.Context, h *hub.Hub, report *pipeline.Report) map[string]Machine {
	known := map[string]Machine{}
	if !h.IsPrimary() {
		if report != nil {
			for _, m := range report.Machines {
				known[m.Name] = Machine{LastArchive: m.Archive.LastSuccess, Archive: m.Archive.Outcome}
			}
		}
		if archived := retention.LastArchived(h.Env); archived.After(known[h.Machine.Name].LastArchive) {
			known[h.Machine.Name] = Machine{LastArchive: archived, Archive: string(archive.OK)}
		}
		return known
	}
	statuses, err := archive.Statuses(h)
	s.note(cmp.Or(archive.Reachable(ctx, h), err))
	for _, host := range statuses {
		var m Machine
		switch {
		case host.Skipped != "":
			m.Archive = string(archive.Skipped)
		case host.Error != "":
			m.Archive = string(archive.Failed)
		case host.LastSuccess != nil:
			m.Archive = string(archive.OK)
		}
		if host.LastSuccess != nil {
			m.LastArchive = *host.LastSuccess
		}
		s.Problems = append(s.Problems, archiveProblems(host)...)
		known[host.Machine] = m
	}
	return known
}

func archiveProblems(host archive.Status) (found problems) {
	if host.Error != "" {
		found = problem(host.Next, "archiving %s failed: %s", host.Machine, host.Error)
	}
	if host.Warning != nil {
		found = append(found, *host.Warning)
	}
	return found
}

func (s *Status) addSync(h *hub.Hub) error {
	last, err := state.ReadSyncStatus(h)
	s.LastSync = last.LastSuccess
	s.Problems = append(s.Problems, last.Problems()...)
	return err
}

func (s *Status) addWaitingState(ctx context.Context, h *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	preview, err := syncer.Push(ctx, gitsync.PushOptions{DryRun: true})
	if err != nil {
		return err
	}
	s.Waiting.Files, s.Waiting.Commits, s.Held = preview.Published, preview.Replayed, preview.Held
	for _, file := range preview.Published {
		s.Waiting.Records += file.Added
	}
	return nil
}
