// Package projectnotes carries Claude Code's own notes on a project between machines, through the hub.
//
// Each machine remembers how every note looked on both sides when they last
// agreed. That tells a change here from a change there, and a removal from an addition.
package projectnotes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"time"

	"hubsync/internal/change"
	"hubsync/internal/fetched"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/stored"
)

// Dir has a folder in the hub for each project's notes.
const Dir = hub.MemoryDir + "/projects"

const (
	version      = 1
	lockPatience = 30 * time.Second
)

// folders is what is known of each folder of notes on this machine, by its path.
type folders map[string]folder

type folder struct {
	Project string               `json:"project"`
	Agreed  map[string]agreement `json:"agreed,omitempty"` // by the note's name
	Index   string               `json:"index,omitempty"`  // the hub's version at that time
}

// agreement has the digests of a note's two versions, which differ where the hub's is redacted.
type agreement struct {
	Local  string `json:"local"`
	Shared string `json:"shared"`
}

// Follow has the notes in dir travel from now on, and brings in those that were last fetched. It runs no git.
func Follow(ctx context.Context, h *hub.Hub, project, dir string) error {
	// A session does not wait for a run that is at the same work.
	err := update(ctx, h, 0, func(known folders) error {
		if known[dir].Project != project {
			known[dir] = folder{Project: project}
		}
		plan, err := newPlan(h, folders{dir: known[dir]}, lastFetched(h), receiveOnly)
		if err != nil {
			return err
		}
		return plan.apply(known)
	})
	if errors.Is(err, lockfile.ErrLocked) {
		return nil
	}
	return err
}

// Remote is the hub's branch.
type Remote interface {
	change.Publisher
	Newest() (change.Snapshot, error)
}

// Send publishes the notes that changed here, merged with the remote's. Without any, it uses no network.
// The notices name the notes that cannot travel.
func Send(ctx context.Context, h *hub.Hub, remote Remote) ([]hint.Notice, error) {
	return exchange(ctx, h, remote, bothWays)
}

// Receive brings in the notes that changed only on the remote, as it was last fetched.
func Receive(ctx context.Context, h *hub.Hub, remote Remote) error {
	_, err := exchange(ctx, h, remote, receiveOnly)
	return err
}

func exchange(ctx context.Context, h *hub.Hub, remote Remote, way direction) (skipped []hint.Notice, err error) {
	if known, err := stored.Read[folders](stateFile(h), version); len(known) == 0 {
		return nil, err
	}
	h = withNewestConfig(h)
	err = update(ctx, h, lockPatience, func(known folders) error {
		newest, err := remote.Newest()
		if err != nil || newest.Commit == "" && way == receiveOnly {
			return err
		}
		var latest *plan
		planOn := func(snapshot change.Snapshot) (change.Set, error) {
			latest, err = newPlan(h, known, snapshot, way)
			if err != nil {
				return change.Set{}, err
			}
			return latest.set(), nil
		}
		set, err := planOn(newest)
		if err == nil && len(set.Files) > 0 {
			err = remote.Publish(ctx, planOn)
		}
		if err != nil {
			return err
		}
		skipped = latest.skipped
		return latest.apply(known)
	})
	if err != nil {
		err = fmt.Errorf("the notes on projects were not synced: %w", err)
	}
	return skipped, err
}

// withNewestConfig returns h with the projects and patterns that the hook goes by.
func withNewestConfig(h *hub.Hub) *hub.Hub {
	newest := *h
	if fetched.UseConfig(&newest) != nil {
		return h
	}
	return &newest
}

// lastFetched hides the notes that the checkout still has and the remote no longer.
func lastFetched(h *hub.Hub) fs.FS {
	if published, isWhole := fetched.FS(h).Published(); isWhole {
		return published
	}
	return h.WorkingTree()
}

func stateFile(h *hub.Hub) string { return h.SharedPrivate("notes.json") }

// update runs edit on what is known, one process at a time, and stores what it got done.
func update(ctx context.Context, h *hub.Hub, patience time.Duration, edit func(folders) error) error {
	unlock, err := lockfile.Lock(ctx, h.SharedPrivate("notes.lock"), patience)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := stored.Read[folders](stateFile(h), version)
	if err != nil {
		return err
	}
	known := folders{}
	maps.Copy(known, before)
	err = edit(known)
	if reflect.DeepEqual(known, before) {
		return err
	}
	return errors.Join(err, stored.Write(stateFile(h), version, known))
}
