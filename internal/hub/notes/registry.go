package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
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
	Project string `json:"project"`
	Remote  string `json:"remote,omitempty"` // of the repository that the notes are about
	// Commit is one that the repository had under that remote. A repository that was only renamed still has it.
	Commit   string `json:"commit,omitempty"`
	Checkout string `json:"checkout,omitempty"` // which the gate is asked about
	// Stranger is another folder whose notes may lie here too. It is remembered until the notes
	// are gone, since they outlast the signs of it.
	Stranger string `json:"stranger,omitempty"`

	released
}

// followedFrom returns the entry after a session of the project has started in the checkout.
func (e entry) followedFrom(dir, checkout, name, remote string) entry {
	if !hasNotes(dir) {
		e.Stranger = ""
		if e.hasOtherRemote(remote) {
			e.Remote, e.Commit = "", ""
		}
	}
	if e.Project != name {
		e.released = released{}
	}
	e.Project, e.Remote, e.Checkout = name, cmp.Or(e.Remote, remote), checkout
	return e
}

func (e entry) hasOtherRemote(remote string) bool {
	return e.Remote != "" && remote != "" && !project.SameRemote(e.Remote, remote)
}

// withRemote returns the entry once git has been asked whether the checkout is still the same repository.
// The first commit would not tell: a private repository shares it with the public one that it grew from.
func (e entry) withRemote(ctx context.Context, dir, remote string) entry {
	e = e.followedFrom(dir, e.Checkout, e.Project, remote)
	commit := func(revision string) string {
		// git fails for a commit that it lacks, and before the first one.
		name, _ := git.Repo{Dir: e.Checkout}.Run(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
		return name
	}
	if remote == "" || e.hasOtherRemote(remote) && (e.Commit == "" || commit(e.Commit) == "") {
		return e
	}
	e.Remote, e.Commit = remote, cmp.Or(commit("HEAD"), e.Commit)
	return e
}

// checkOwner fails if the folder may hold notes on anything but the entry's project.
func checkOwner(ctx context.Context, h *hub.Hub, gate *project.Gate, dir string, e entry) error {
	now := e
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
	// Another repository may have taken the checkout's place and the project's name.
	if e.hasOtherRemote(h.Config.Projects[e.Project].Remote) {
		now.Stranger = cmp.Or(now.Stranger, e.Remote)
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
