// Package notes has Claude Code's own notes on a project follow their owner between machines.
// It knows where the notes lie and whose they are. Package followed carries them.
package notes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// Dir has a folder in the hub for each project's notes.
const Dir = hub.MemoryDir + "/projects"

// Follow has the notes of the checkout at root travel from now on, if the gate allows that, and brings in those
// that were last fetched. It runs no git, and does not wait for a run that is at the same work.
func Follow(ctx context.Context, h *hub.Hub, root string) error {
	name := projectOf(project.NewGate(h.Env, h), root)
	if name == "" {
		return nil
	}
	dir := FolderOf(h.Env, root)
	err := editRegistry(ctx, h, func(known registry) error {
		known[dir] = known[dir].followedFrom(dir, mainCheckout(root), name, h.Config.Projects[name].Remote)
		return nil
	})
	if err == nil {
		err = followed.Receive(ctx, h, choose(ctx, dir), 0)
	}
	if errors.Is(err, files.ErrLocked) {
		return nil
	}
	return err
}

// Send publishes the notes that changed here, merged with the hub's. Without any, it uses no network.
func Send(ctx context.Context, h *hub.Hub, remote state.Publisher) (followed.Report, error) {
	if !files.Exists(registryFile(h)) {
		return followed.Report{}, nil
	}
	report, err := followed.Send(ctx, h, remote, choose(ctx, ""))
	return report, notSynced(err)
}

// Receive brings in the notes that changed only in the hub, as it was last fetched.
func Receive(ctx context.Context, h *hub.Hub) error {
	if !files.Exists(registryFile(h)) {
		return nil
	}
	return notSynced(followed.Receive(ctx, h, choose(ctx, ""), followed.Patience))
}

// Preview returns what Send would publish and hold.
func Preview(ctx context.Context, h *hub.Hub) (followed.Report, error) {
	if !files.Exists(registryFile(h)) {
		return followed.Report{}, nil
	}
	return followed.Preview(ctx, h, choose(ctx, ""))
}

func notSynced(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the notes on projects were not synced: %w", err)
}

// choose asks the gate anew about every known folder, or about only that one, which is for a session and runs no git.
func choose(ctx context.Context, only string) followed.Choose {
	return func(h *hub.Hub) (folders []followed.Folder, err error) {
		gate := project.NewGate(h.Env, h)
		err = editRegistry(ctx, h, func(known registry) error {
			for _, dir := range slices.Sorted(maps.Keys(known)) {
				if only != "" && dir != only {
					continue
				}
				folder := folderFor(h, dir, known[dir].Project)
				e, err := known[dir].upgraded(h, gate, folder)
				if err != nil {
					return err
				}
				isListed := e.Checkout != "" && projectOf(gate, e.Checkout) == e.Project
				if isListed && only == "" {
					e = e.withRemote(ctx, dir, h.Config.Projects[e.Project].Remote)
				}
				known[dir] = e
				if isListed {
					folder.Check = func() error { return checkOwner(ctx, h, gate, dir, e) }
					folders = append(folders, folder)
				}
			}
			return nil
		})
		return folders, err
	}
}

// projectOf returns the project whose notes may travel from a checkout, or "".
func projectOf(gate *project.Gate, checkout string) string {
	if session := (project.Session{Dir: checkout}); gate.Allows(session, project.ToNotes) {
		return gate.Place(session).Name
	}
	return ""
}

func folderFor(h *hub.Hub, dir, name string) followed.Folder {
	return followed.Folder{
		Dir: dir, HubDir: Dir + "/" + h.Config.Projects[name].StoredAs(name),
		Includes: isNote, Accept: keepOriginal, Merge: merge, Holds: holdHome(h, name),
	}
}

func isNote(name string) bool { return path.Ext(name) == ".md" }

// keepOriginal keeps a note that an earlier release published in redacted form from replacing the text here.
func keepOriginal(_ string, here, incoming followed.File) error {
	redactions := func(file followed.File) int { return strings.Count(file.Content, redact.Placeholder) }
	if here.Exists && redactions(incoming) > redactions(here) {
		return hint.With(errors.New("the hub's version has "+redact.Placeholder+" in it, and does not replace this one"),
			"to take the hub's version, move this file out of its folder")
	}
	return nil
}
