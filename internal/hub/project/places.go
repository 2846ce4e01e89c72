package project

import (
	"maps"
	"path/filepath"
	"sync"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const placesVersion = 1

func placesFile(h *hub.Hub, machine string) string {
	return filepath.Join(h.ArchivePath(), ".hubsync", machine, "projects.json")
}

// Listed returns what a machine tells the primary about a session that it sends: the name of its project if it
// may enter git, and otherwise "".
func (g *Gate) Listed(s Session) string {
	if !g.Allows(s, ToGit) {
		return ""
	}
	return g.Place(s).Name
}

// NotePlaces keeps in the archive what Listed said on a machine, by session id. Only that machine can look at its
// disk, so the primary's gate goes by this. The caller holds the lock of the machine's part of the archive.
func NotePlaces(h *hub.Hub, machine string, places map[string]string) error {
	if len(places) == 0 {
		return nil
	}
	known, err := files.Load[map[string]string](placesFile(h, machine), placesVersion)
	if err != nil {
		return err
	}
	all := map[string]string{}
	maps.Copy(all, known)
	maps.Copy(all, places)
	return files.SavePrivate(placesFile(h, machine), placesVersion, all)
}

// places reads each machine's file once.
type places struct {
	hub  *hub.Hub
	read sync.Map // of a machine's name to a func() map[string]string
}

// of returns the project that a machine gave a session, and whether it said anything.
func (p *places) of(machine, id string) (name string, told bool) {
	if id == "" || p.hub.Root == "" {
		return "", false
	}
	read, _ := p.read.LoadOrStore(machine, sync.OnceValue(func() map[string]string {
		// Without the file, a session is placed by its records.
		known, _ := files.Load[map[string]string](placesFile(p.hub, machine), placesVersion)
		return known
	}))
	name, told = read.(func() map[string]string)()[id]
	return name, told
}
