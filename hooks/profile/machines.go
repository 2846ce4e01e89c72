package profile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
)

// This file lets each machine tell the others which of the hub's versions it has taken. It publishes digests of
// those alone, so nothing is said of a file that is held.

// taken is a machine's file in the hub. It is there while that machine has the profile on.
type taken struct {
	Version int      `json:"version"`
	Digests []string `json:"digests"`
}

func takenFile(machine string) string { return hub.ProfileDir + "/machines/" + machine + ".json" }

func digestOf(c followed.Change) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s\x00%s", c.HubDir, c.Name, c.To.Content))
	return fmt.Sprintf("%x", sum[:6])
}

func digestsOf(changes []followed.Change) []string {
	digests := []string{}
	for _, change := range changes {
		digests = append(digests, digestOf(change))
	}
	slices.Sort(digests)
	return digests
}

// TellFleet publishes what this machine has after a sync, or that it has turned the profile off.
// It reports whether there was anything new to tell. If not, it uses no network.
func TellFleet(ctx context.Context, h *hub.Hub, remote state.Publisher, status Status) (told bool, err error) {
	file := state.Change{Path: takenFile(h.Machine.Name), Remove: !status.On}
	isPublished, digests := state.Fetched(h).IsPublished(file.Path), digestsOf(status.report.Bases)
	// The hub's copy is not compared, since one of the user's redact patterns may have altered it.
	last, err := files.Load[[]string](reportedFile(h), storedVersion)
	if err != nil || status.Stopped != nil || isPublished == status.On && (!status.On || slices.Equal(last, digests)) {
		return false, err
	}
	content, err := json.Marshal(taken{storedVersion, digests})
	if err != nil {
		return false, err
	}
	file.Content = slices.Concat(content, []byte("\n"))
	err = remote.Publish(ctx, func(state.Snapshot) (state.Changes, error) {
		return state.Changes{Subject: "chore: the profile on " + h.Machine.Name, Files: []state.Change{file}}, nil
	})
	if err != nil {
		return false, notSynced(err)
	}
	return true, files.Save(reportedFile(h), storedVersion, digests)
}

// Machine is how another of the owner's machines differed from the hub at its last push.
type Machine struct {
	Name string `json:"name"`
	On   bool   `json:"on"`
	// Lacks names the files and rules whose newest version it has not taken.
	Lacks []string `json:"lacks"`
	// Outdated counts the versions that it has and the hub no longer does.
	Outdated int `json:"outdated"`
}

// Machines compares the owner's other machines with the hub.
func (s Status) Machines(h *hub.Hub) ([]Machine, error) {
	machines, inHub := []Machine{}, digestsOf(s.report.InHub)
	published, _ := state.Fetched(h).Published()
	for _, other := range h.Config.Fleet() {
		if other.Guest || other.Name == h.Machine.Name {
			continue
		}
		var has taken
		content, err := files.ReadFile(published, takenFile(other.Name), state.MaxFetchedBytes)
		m := Machine{Name: other.Name, On: err == nil && json.Unmarshal(content, &has) == nil, Lacks: []string{}}
		if err := files.CheckVersion(takenFile(other.Name), has.Version, storedVersion); err != nil {
			return nil, err
		}
		if m.On && s.On && s.Stopped == nil {
			for _, change := range s.report.InHub {
				if !slices.Contains(has.Digests, digestOf(change)) {
					m.Lacks = append(m.Lacks, change.Path)
				}
			}
			m.Outdated = len(slices.DeleteFunc(has.Digests, func(d string) bool { return slices.Contains(inHub, d) }))
		}
		machines = append(machines, m)
	}
	return machines, nil
}
