package history

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
)

// maxPastSessions is how many of this machine's sessions are asked where a project is.
const maxPastSessions = 200

// checkout returns the folder in which the session goes on, with links resolved as the agents do.
func (p *preparer) checkout(ctx context.Context, session Session) (string, error) {
	if p.Dir != "" {
		if !files.IsDir(p.Dir) {
			return "", hint.With(fmt.Errorf("%s is not a folder", p.Dir), "give --dir a checkout of %s", session.Project)
		}
		return files.Resolve(p.Dir)
	}
	if session.Machine == p.machine && isFolderHere(session.Folder) {
		return files.Resolve(session.Folder)
	}
	gate := project.NewGate(p.Env, p.Hub)
	for _, dir := range p.candidates(ctx, session) {
		here := gate.Place(project.Session{Dir: dir})
		if here.Shared && project.IsNamesake(session.Project) {
			continue // a private session would go on where its records are published
		}
		if isFolderHere(dir) && here.Root != "" && strings.EqualFold(here.Name, path.Base(session.Project)) {
			there := gate.Place(project.Session{Machine: session.Machine, Dir: session.Folder, Recorded: session.Project})
			return files.Resolve(sameSubfolder(filepath.FromSlash(here.Root), there.Root, session.Folder))
		}
	}
	// Another name for its checkout is all that tells an unlisted project from a stranger.
	here := gate.Place(project.Session{Dir: p.Cwd})
	if !here.Shared && here.Root != "" && files.Exists(filepath.Join(here.Root, ".git")) {
		p.warn(fmt.Sprintf("no checkout named %s is known here, so the session goes on in %s", session.Project, p.Cwd),
			"for another folder, use --dir")
		return files.Resolve(p.Cwd)
	}
	return "", hint.With(fmt.Errorf("no checkout of %s is known on this machine", session.Project),
		"run this in a clone of it, or name a folder: hubsync sessions resume %s --dir DIR", session.ID)
}

// candidates lists the folders that may be the project's, the likeliest first.
func (p *preparer) candidates(ctx context.Context, session Session) []string {
	dirs := []string{p.Cwd}
	if p.Hub != nil {
		dirs = append(dirs, p.Hub.MainRoot)
		for _, glob := range p.Hub.Config.Projects[session.Project].Paths {
			base, _ := doublestar.SplitPattern(files.CleanPath(glob) + "/**")
			if rest, inHome := strings.CutPrefix(base, "~/"); inHome {
				base = filepath.Join(p.Env.Home, rest)
			}
			dirs = append(dirs, filepath.FromSlash(base))
		}
	}
	only := index.Filter{Projects: []string{session.Project}, Machines: []string{p.machine}, Local: true}
	// Find has just used the index, so an error is unlikely, and costs only these guesses.
	past, _ := p.History.List(ctx, Request{Filter: only, Limit: maxPastSessions})
	for _, s := range past.Sessions {
		dirs = append(dirs, s.Folder)
	}
	return append(dirs, session.Folder)
}

// sameSubfolder returns the folder below root that dir is below otherRoot, if there is one, or else root.
func sameSubfolder(root, otherRoot, dir string) string {
	if !files.Holds(otherRoot, dir) {
		return root
	}
	below := filepath.Join(root, files.Place{Roots: []string{otherRoot}}.Relative(dir))
	if files.IsDir(below) {
		return below
	}
	return root
}

func isFolderHere(dir string) bool { return filepath.IsAbs(dir) && files.IsDir(dir) }
