// Package project says which project a session belongs to, and so whether anything learned from it may enter git.
package project

import (
	"maps"
	"path"
	"slices"
	"sync"

	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/ondisk"
)

// HubName is the project of the hub's own sessions. It is the same on every machine, whatever the checkout is called.
const HubName = "hub"

// Project is where a session belongs.
type Project struct {
	// Name is HubName, a key of `projects`, or for a private session the name of its repository's main folder.
	Name string
	// Root is the top of the session's checkout or worktree, with forward slashes. It is "" if unknown.
	Root string
	// Shared is true for the hub and its listed projects. Nothing of any other session may be published.
	Shared bool
}

// IsHub reports whether the session ran in the hub.
func (p Project) IsHub() bool { return p.Shared && p.Name == HubName }

// File names a file as it may be published: relative to the project, or else by its base name.
// A relative file starts at cwd, or at the root if cwd is "".
func (p Project) File(cwd, file string) string {
	at := hubpath.Place{Cwd: cwd}
	if p.Root != "" {
		at.Roots = []string{p.Root}
	}
	return hubpath.Publishable(at.Relative(file))
}

// Session is what is known of where a session ran. Any field may be empty.
type Session struct {
	Machine  string // "" for this one
	Dir      string // where it started, as its machine spells it
	Remote   string // the git remote, for an agent that records it
	Recorded string // the project that hubsync's hook recorded for it
}

// Gate places sessions. It never runs git, so a hook can afford it, and it is safe for concurrent use.
type Gate struct {
	env    hub.Env
	hub    *hub.Hub
	homes  func() map[string]string
	placed sync.Map // of Session to Project
}

// NewGate returns the gate of a hub. With a nil hub, every session is private.
func NewGate(env hub.Env, h *hub.Hub) *Gate {
	if h == nil {
		h = &hub.Hub{Env: env}
	}
	return &Gate{env: env, hub: h, homes: sync.OnceValue(func() map[string]string { return readHomes(h) })}
}

// Place returns the session's project: the one that its hook recorded, else the one that its folder lies in.
func (g *Gate) Place(s Session) Project {
	if known, ok := g.placed.Load(s); ok {
		return known.(Project)
	}
	placed := g.place(s)
	g.placed.Store(s, placed)
	return placed
}

func (g *Gate) place(s Session) Project {
	machine := g.machine(s.Machine)
	at := g.checkoutOf(machine, s)
	if root, inside := g.hubRoot(machine, at); inside && (s.Recorded == "" || s.Recorded == HubName) {
		return Project{Name: HubName, Root: root, Shared: true}
	}
	if _, listed := g.hub.Config.Projects[s.Recorded]; listed || s.Recorded == HubName {
		return g.listed(s.Recorded, machine, at)
	}
	if name := g.listing(machine, at); name != "" {
		return g.listed(name, machine, at)
	}
	return Project{Name: at.name, Root: at.root}
}

// origin is the machine that a session ran on.
type origin struct {
	hub.Machine
	here bool
	home string // "" if unknown
}

func (g *Gate) machine(name string) origin {
	self, _ := g.hub.Config.Lookup(g.env.Hostname)
	machine, _ := g.hub.Config.Lookup(name)
	if name == "" || machine.Name == self.Name {
		return origin{Machine: self, here: true, home: g.env.Home}
	}
	return origin{Machine: machine, home: g.homes()[machine.Name]}
}

func (g *Gate) checkoutOf(machine origin, s Session) checkout {
	if s.Dir == "" {
		return checkout{}
	}
	at, found := checkout{}, false
	if machine.here {
		at, found = findCheckout(s.Dir)
	}
	if !found {
		at = guessCheckout(s.Dir)
	}
	if s.Remote != "" {
		at.remotes = append(at.remotes, s.Remote)
	}
	return at
}

// hubRoot returns the top of the hub's checkout or worktree that a session ran in.
func (g *Gate) hubRoot(machine origin, at checkout) (root string, inside bool) {
	if g.hub.Root == "" || at.dir == "" {
		return "", false
	}
	if at.gitDir != "" && g.hub.CommonDir != "" {
		// Another repository is no part of the hub, even if it was cloned below the hub's root.
		return at.root, ondisk.Same(at.gitDir, g.hub.CommonDir) || g.isOtherClone(at)
	}
	roots := []string{expandHome(machine.Root, machine.homeOf(at.dir))}
	if machine.here {
		roots = append(roots, g.hub.Root)
	}
	for _, root := range roots {
		if root == "" || !hubpath.Holds(root, at.dir) {
			continue
		}
		if at.main != "" && hubpath.Holds(root, at.main) {
			return at.root, true
		}
		return hubpath.Clean(root), true
	}
	return "", false
}

// isOtherClone asks for the config file too, because a joined hub shares its remote with a code repository.
func (g *Gate) isOtherClone(at checkout) bool {
	return ondisk.Exists(path.Join(at.root, hub.ConfigFile)) && slices.ContainsFunc(remotesIn(g.hub.CommonDir), at.clones)
}

// listing returns the listed project that has the checkout's remote, else the one whose paths fit it most closely.
func (g *Gate) listing(machine origin, at checkout) (best string) {
	closest := -1
	for _, name := range slices.Sorted(maps.Keys(g.hub.Config.Projects)) {
		listed := g.hub.Config.Projects[name]
		if at.clones(listed.Remote) {
			return name
		}
		for _, glob := range listed.Paths {
			base, matches := at.matches(glob, machine.homeOf(at.dir))
			if matches && len(base) > closest {
				best, closest = name, len(base)
			}
		}
	}
	return best
}

// listed finds a better root for a session that started in a subfolder, where the disk cannot be asked.
func (g *Gate) listed(name string, machine origin, at checkout) Project {
	placed := Project{Name: name, Root: at.root, Shared: true}
	if !at.rootIsGuess {
		return placed
	}
	home := machine.homeOf(at.dir)
	for _, glob := range g.hub.Config.Projects[name].Paths {
		// A base such as /home would put the user's name into every file's.
		if base, matches := matchFolder(glob, at.dir, home); matches && base != "" && !hubpath.Holds(base, home) {
			placed.Root = base
		}
	}
	return placed
}
