package notes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

const (
	registryVersion = 2
	// registryPatience is short enough for a session, since the lock is never held across the network.
	registryPatience = time.Second
)

// registry has the folders of notes on this machine that a session has asked to follow, by their path.
type registry map[string]entry

type entry struct {
	Project  string `json:"project"`
	Remote   string `json:"remote,omitempty"`   // the project's, when the folder was last followed
	Checkout string `json:"checkout,omitempty"` // which the gate is asked about
	// Stranger is another folder or repository whose notes may lie here too. It is remembered until the notes
	// are gone, since they outlast the signs of it.
	Stranger string `json:"stranger,omitempty"`

	released
}

// followedFrom returns the entry after a session of the project has started in the checkout.
func (e entry) followedFrom(dir, checkout, name, remote string) entry {
	switch {
	case !hasNotes(dir):
		e.Stranger = ""
	case e.Remote != "" && remote != "" && !project.SameRemote(e.Remote, remote):
		e.Stranger = e.Remote
	}
	if e.Project != name {
		e.released = released{}
	}
	e.Project, e.Remote, e.Checkout = name, remote, checkout
	return e
}

// checkOwner fails if the folder may hold notes on anything but the entry's project.
func checkOwner(ctx context.Context, h *hub.Hub, gate *project.Gate, dir string, e entry) error {
	// Another repository may have taken the checkout's place and the project's name since the last session.
	now := e.followedFrom(dir, e.Checkout, e.Project, h.Config.Projects[e.Project].Remote)
	for _, other := range usersOf(ctx, dir) {
		if projectOf(gate, other) != e.Project {
			now.Stranger = other
		}
	}
	var err error
	if now.Stranger != e.Stranger {
		err = editRegistry(ctx, h, func(known registry) error {
			known[dir] = now
			return nil
		})
	}
	if now.Stranger == "" {
		return err
	}
	shared := fmt.Errorf("this folder may also hold Claude Code's notes on %s, which is not %s", now.Stranger, e.Project)
	return hint.With(errors.Join(shared, err), "if both are in use, rename one; then move this folder and the "+
		"transcripts beside it away, start a session in %s, and copy back the notes that are about it", e.Project)
}

func registryFile(h *hub.Hub) string { return h.SharedPrivate("notes.json") }

// editRegistry runs edit one process at a time, and stores what it got done.
func editRegistry(ctx context.Context, h *hub.Hub, edit func(registry) error) error {
	unlock, err := files.Lock(ctx, h.SharedPrivate("notes.lock"), registryPatience)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := files.Load[registry](registryFile(h), registryVersion)
	if err != nil {
		return err
	}
	known := registry{}
	maps.Copy(known, before)
	err = edit(known)
	if len(known) == 0 || reflect.DeepEqual(known, before) {
		return err
	}
	return errors.Join(err, files.Save(registryFile(h), registryVersion, known))
}
