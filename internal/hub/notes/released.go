package notes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// released is what version 1 of the registry knew of a folder, whose notes it published in redacted form.
type released struct {
	Agreed map[string]digests `json:"agreed,omitempty"` // by the note's name
	Index  string             `json:"index,omitempty"`  // the hub's version at that time
}

// digests are those of a note's two versions when they last agreed. They differ where the hub's was redacted.
type digests struct {
	Local  string `json:"local"`
	Shared string `json:"shared"`
}

// upgraded finds the checkout of an entry of version 1, and hands what it knew of each note to package followed.
func (e entry) upgraded(h *hub.Hub, gate *project.Gate, folder followed.Folder) (entry, error) {
	if e.Checkout == "" {
		for _, checkout := range foldersNamed(filepath.Base(filepath.Dir(folder.Dir))) {
			if projectOf(gate, checkout) == e.Project {
				e.Checkout, e.Remote = checkout, h.Config.Projects[e.Project].Remote
			}
		}
	}
	if len(e.Agreed) == 0 {
		return e, nil
	}
	published, isWhole := state.Fetched(h).Published()
	if !isWhole {
		return e, nil
	}
	bases := map[string]followed.File{}
	for name, agreed := range e.Agreed {
		here, hereErr := fs.ReadFile(os.DirFS(folder.Dir), name)
		there, thereErr := fs.ReadFile(published, folder.HubDir+"/"+name)
		wasRedacted := agreed.Local != agreed.Shared
		switch {
		case thereErr == nil && digest(string(there)) == agreed.Shared:
			bases[name] = followed.File{Exists: true, Content: string(there)}
		case hereErr == nil && digest(string(here)) == agreed.Local && !wasRedacted:
			bases[name] = followed.File{Exists: true, Content: string(here)}
		case name == indexName:
			bases[name] = followed.File{Exists: true, Content: e.Index}
		}
	}
	e.released = released{}
	return e, folder.StartFrom(h, bases)
}

// holdHome keeps back the notes that name the home folder, until the user has agreed that they travel unchanged.
func holdHome(h *hub.Hub, project string) func(followed.File) error {
	if agreed := h.Membership.Consent; agreed == nil || !agreed.Projects[project].HidesHome {
		return nil
	}
	return func(note followed.File) error {
		if !strings.Contains(files.Slashed(note.Content), files.Slashed(h.Home)) {
			return nil
		}
		return hint.With(errors.New("it names your home folder, which hubsync no longer shortens to ~ in git"),
			"write ~ there yourself, or run `hubsync project add --memory` in %s to publish it as it is", project)
	}
}
