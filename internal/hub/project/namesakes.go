package project

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
)

// Names gives private projects that share a name a longer one each, such as acme/app and home/app.
// It is safe for concurrent use.
type Names struct {
	gate   *Gate
	places []Session
	given  sync.Map // of a Project's Key to its name
}

// Names returns the names for a history whose sessions started in these places.
func (g *Gate) Names(places []Session) *Names { return &Names{gate: g, places: places} }

// Of returns the name under which a session's project is listed. It always ends in the Project's Name.
func (n *Names) Of(s Session) string {
	own := n.gate.answer(s)
	if own.Shared || own.path == "" || own.namesake != "" {
		return cmp.Or(own.namesake, own.Name)
	}
	name, given := n.given.Load(own.Key)
	if !given {
		name = shortestName(own, n.namesakes(s, own))
		n.given.Store(own.Key, name)
	}
	return name.(string)
}

// IsNamesake reports whether a name is one of those longer ones, and so is sure to be a private project's.
func IsNamesake(name string) bool { return strings.Contains(name, "/") }

// namesakes looks at one machine only: a folder of the same name on another is most likely the same project.
func (n *Names) namesakes(s Session, own answer) (paths []string) {
	machine := n.gate.machine(s.Machine).Name
	for _, place := range n.places {
		// Placing a folder looks at the disk, so most are ruled out by their path.
		if !strings.Contains(place.Dir, own.Name) || n.gate.machine(place.Machine).Name != machine {
			continue
		}
		// A session of the same folder may lack the remote that another agent has recorded.
		if other := n.gate.answer(place); other.Name == own.Name && other.Key != own.Key && other.path != "" &&
			other.path != own.path && other.Root != own.Root {
			paths = append(paths, other.path)
		}
	}
	return paths
}

func shortestName(own answer, namesakes []string) string {
	name, above := own.Name, path.Dir(own.path)
	isTaken := func(other string) bool { return strings.HasSuffix(other, "/"+name) }
	for slices.ContainsFunc(namesakes, isTaken) && above != path.Dir(above) {
		name, above = path.Base(above)+"/"+name, path.Dir(above)
	}
	return name
}

// longName is a path that ends in the checkout's name, and tells it from others: by its remote's owner, or else by the
// folders above it. It is "" for a worktree whose repository is not known.
func (c checkout) longName() string {
	if len(c.remotes) > 0 {
		return path.Join(path.Dir(remoteKey(c.remotes[0])), c.name)
	}
	folder := cmp.Or(c.main, c.root)
	if path.Base(folder) != c.name || strings.Contains(folder, "worktrees/") {
		return ""
	}
	return folder
}
