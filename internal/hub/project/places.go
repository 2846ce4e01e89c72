package project

import (
	"maps"
	"path/filepath"
	"sync"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const placesVersion = 1

// The archive has these files for each machine.
const (
	projectsFile = "projects.json" // what Listed said, by session id
	excludedFile = "excluded.json" // the digests of the sessions that the machine keeps back
)

func placesFile(h *hub.Hub, machine, name string) string {
	return filepath.Join(h.ArchivePath(), ".hubsync", machine, name)
}

// Listed returns what a machine tells the primary about a session that it sends: the name of its project if it
// may enter git. Otherwise it is "", or a name such as acme/app if another repository is listed as app.
func (g *Gate) Listed(s Session) string {
	if !g.Allows(s, ToGit) {
		return g.answer(s).namesake
	}
	return g.Place(s).Name
}

// NotePlaces keeps in the archive what Listed said on a machine, by session id, and the digests of the sessions that
// it excludes. Only that machine can look at its disk and its local config, so the primary's gate goes by this.
// The caller holds the lock of the machine's part of the archive.
func NotePlaces(h *hub.Hub, machine string, places map[string]string, excluded ...string) error {
	err := update(placesFile(h, machine, excludedFile), func(all map[string]bool) {
		for id := range places {
			delete(all, ForgottenDigest(id))
		}
		for _, digest := range excluded {
			all[digest] = true
		}
	})
	if err != nil {
		return err
	}
	return update(placesFile(h, machine, projectsFile), func(all map[string]string) { maps.Copy(all, places) })
}

// update writes the file only if change has changed anything.
func update[Value comparable](file string, change func(map[string]Value)) error {
	known, err := files.Load[map[string]Value](file, placesVersion)
	all := map[string]Value{}
	maps.Copy(all, known)
	if change(all); err != nil || maps.Equal(all, known) {
		return err
	}
	return files.SavePrivate(file, placesVersion, all)
}

// places reads each machine's files once.
type places struct {
	hub  *hub.Hub
	read sync.Map // of a machine's name to a func() told
}

// told is what one machine has said of its sessions.
type told struct {
	projects map[string]string
	excluded map[string]bool
}

func (p *places) toldBy(machine string) told {
	if p.hub.Root == "" {
		return told{}
	}
	read, _ := p.read.LoadOrStore(machine, sync.OnceValue(func() (t told) {
		// Without the files, a session is placed by its records.
		t.projects, _ = files.Load[map[string]string](placesFile(p.hub, machine, projectsFile), placesVersion)
		t.excluded, _ = files.Load[map[string]bool](placesFile(p.hub, machine, excludedFile), placesVersion)
		return t
	}))
	return read.(func() told)()
}

// of returns the project that a machine gave a session, and whether it said anything.
func (p *places) of(machine, id string) (name string, said bool) {
	if id == "" {
		return "", false
	}
	name, said = p.toldBy(machine).projects[id]
	return name, said
}

// excludes reports whether a machine has come to exclude a session of its own, which the archive may have already.
func (p *places) excludes(machine, id string) bool {
	excluded := p.toldBy(machine).excluded
	return len(excluded) > 0 && excluded[ForgottenDigest(id)]
}
