// Package project says which project a session belongs to, and where its data may go.
package project

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// HubName is the project of the hub's own sessions. It is the same on every machine, whatever the checkout is called.
const HubName = "hub"

// Project is where a session belongs.
type Project struct {
	// Name is HubName, a key of `projects`, or for a private session the name of its repository's main folder.
	Name string
	// Key tells projects apart, which Name does not: a private repository may be called like a listed one.
	// It comes from the remote, or else from the folder, and is "" if neither is known. It is never published.
	Key string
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
	at := files.Place{Cwd: cwd}
	if p.Root != "" {
		at.Roots = []string{p.Root}
	}
	return files.Publishable(at.Relative(file))
}

// Session is what is known of a session. Any field may be empty.
type Session struct {
	ID       string // the agent's id; for a subagent, that of the session which started it
	Machine  string // "" for this one
	Dir      string // where it started, as its machine spells it
	Home     string // its machine's home folder, if the caller knows it
	Remote   string // the git remote, for an agent that records it
	Recorded string // the project that hubsync's hook recorded for it
	Started  time.Time
	// OtherProfile is set if it was found in a second home of its agent, which the user has not asked to share.
	OtherProfile bool
}

// Gate places sessions, and says where their data may go. It never runs git, so a hook can afford it, and it is
// safe for concurrent use. It remembers its answers, so a server makes a new one for each request.
type Gate struct {
	hub       *hub.Hub
	homes     func() map[string]string
	forgotten func() (Forgotten, error)
	places    places
	aliases   aliases
	listings  listings
	answers   sync.Map // of question to answer
}

// question is a session without what sets it apart from the others in its folder.
type question struct {
	Session
	private  bool   // its machine has said so
	namesake string // see answer
}

// answer is what a session's folder says about it.
type answer struct {
	Project
	excluded bool
	path     string // see checkout.longName
	// namesake is a name such as acme/app for a private repository that is called like a listed one.
	namesake string
}

// NewGate returns the gate of a hub. With a nil hub, every session is private.
func NewGate(env hub.Env, h *hub.Hub) *Gate {
	if h == nil {
		h = &hub.Hub{Env: env}
	}
	return &Gate{
		hub:       h,
		homes:     sync.OnceValue(func() map[string]string { return readHomes(h) }),
		forgotten: sync.OnceValues(func() (Forgotten, error) { return ReadForgotten(env) }),
		places:    places{hub: h},
		aliases:   aliases{env: env},
	}
}

// Place returns the session's project. Whether anything of it may leave is for Allows to say.
func (g *Gate) Place(s Session) Project { return g.answer(s).Project }

func (g *Gate) answer(s Session) answer {
	machine := g.machine(s.Machine)
	if g.listedOn(machine)[s.Recorded].WasAnotherAt(s.Started) {
		s.Recorded = ""
	}
	q := question{Session: s}
	if !machine.here {
		machine.home = cmp.Or(s.Home, machine.home)
		if name, told := g.places.of(machine.Name, s.ID); told && s.Recorded == "" {
			if q.private = name == "" || IsNamesake(name); q.private {
				q.namesake = name
			} else {
				q.Recorded = name
			}
		}
	}
	q.ID, q.Started = "", time.Time{}
	if known, ok := g.answers.Load(q); ok {
		return known.(answer)
	}
	at := checkoutOf(machine, s)
	a := answer{Project: g.place(q.Session, machine, at), excluded: machine.excludes(g.hub.Config.Archive.Exclude, at)}
	a.Shared = a.Shared && !q.private
	a.Key, a.path = g.keyOf(a.Project, machine, at), at.longName()
	a.namesake = q.namesake
	if listed := g.hub.Requested.Projects[a.Name]; !a.Shared && listed.Remote != "" && !g.mayBe(listed, at) {
		a.namesake = path.Base(path.Dir(a.path)) + "/" + a.Name
	}
	g.answers.Store(q, a)
	return a
}

// place believes the disk first, then what the session's own machine recorded, and last that machine's paths.
func (g *Gate) place(s Session, machine origin, at checkout) Project {
	projects := g.listedOn(machine)
	if _, listed := projects[s.Recorded]; listed && g.mayBe(projects[s.Recorded], at) {
		return g.listed(s.Recorded, machine, at)
	}
	root, inHub := g.hubRoot(machine, at)
	switch {
	case inHub && (s.Recorded == "" || s.Recorded == HubName):
		// Below the top of another machine's hub, a session that no hook saw may be another repository's.
		isSure := machine.here || s.Recorded == HubName || at.dir == root
		return Project{Name: HubName, Root: root, Shared: isSure}
	case s.Recorded == HubName:
		return g.listed(HubName, machine, at)
	}
	if name, isSure := g.listing(machine, at); name != "" {
		placed := g.listed(name, machine, at)
		placed.Shared = isSure
		return placed
	}
	return Project{Name: at.name, Root: at.root}
}

// mayBe is false for a checkout whose remotes show that it is another repository, as when a name was used twice.
func (g *Gate) mayBe(listed hub.Project, at checkout) bool {
	return len(at.remotes) == 0 || g.clones(at, listed.Remote)
}

func (g *Gate) clones(at checkout, remote string) bool {
	return slices.ContainsFunc(at.remotes, func(own string) bool { return g.aliases.sameRemote(own, remote) })
}

func (g *Gate) keyOf(placed Project, machine origin, at checkout) string {
	folder := cmp.Or(at.main, placed.Root, at.dir)
	switch listed := g.listedOn(machine)[placed.Name]; {
	case placed.IsHub():
		return HubName
	case placed.Shared && listed.Remote != "":
		return KeyOf(listed.Remote)
	case len(at.remotes) > 0:
		return KeyOf(at.remotes[0])
	case folder == "":
		return ""
	}
	return "folder:" + machine.Name + ":" + folder
}

// origin is the machine that a session ran on.
type origin struct {
	hub.Machine
	here bool
	home string // "" if unknown
}

func (g *Gate) machine(name string) origin {
	self, _ := g.hub.Config.Lookup(cmp.Or(g.hub.Machine.Name, g.hub.Hostname))
	machine, _ := g.hub.Config.Lookup(name)
	if name == "" || machine.Name == self.Name {
		return origin{Machine: self, here: true, home: g.hub.Home}
	}
	return origin{Machine: machine, home: g.homes()[machine.Name]}
}

func checkoutOf(machine origin, s Session) checkout {
	if s.Dir == "" {
		return checkout{}
	}
	at, found, dir := checkout{}, false, s.Dir
	if machine.here {
		dir = resolveLinks(dir)
		at, found = findCheckout(dir)
	}
	if !found {
		at = guessCheckout(dir)
	}
	at.typed = files.CleanPath(s.Dir)
	// The agent saw this remote when the session ran, and the folder may hold another repository by now.
	if s.Remote != "" && !slices.ContainsFunc(at.remotes, func(own string) bool { return SameRemote(own, s.Remote) }) {
		at.remotes = []string{s.Remote}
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
		return at.root, files.Same(at.gitDir, g.hub.CommonDir) || g.isOtherClone(at)
	}
	roots := []string{expandHome(machine.Root, machine.homeOf(at.dir))}
	if machine.here {
		roots = append(roots, g.hub.Root)
	}
	for _, root := range roots {
		if root == "" || !files.Holds(root, at.dir) {
			continue
		}
		if at.main != "" && files.Holds(root, at.main) {
			return at.root, true
		}
		return files.CleanPath(root), true
	}
	return "", false
}

// isOtherClone asks for the config file too, because a joined hub shares its remote with a code repository.
func (g *Gate) isOtherClone(at checkout) bool {
	return files.Exists(path.Join(at.root, hub.ConfigFile)) &&
		slices.ContainsFunc(remotesIn(g.hub.CommonDir), func(remote string) bool { return g.clones(at, remote) })
}

// listing returns the listed project that a session seems to belong to, and whether that is sure.
// A folder with a remote belongs to that remote's project or to none. Any other goes by its own machine's paths.
func (g *Gate) listing(machine origin, at checkout) (best string, isSure bool) {
	closest, projects := -1, g.listedOn(machine)
	for _, remote := range at.remotes {
		for _, name := range g.withRepository(machine, remote) {
			if listed := projects[name]; g.aliases.sameRemote(remote, listed.Remote) {
				// Another machine shows that it has agreed by recording the session, or by listing a folder of its own.
				return name, machine.here || len(listed.FoldersOn(machine.Machine)) > 0
			}
		}
	}
	if len(at.remotes) > 0 {
		return "", false
	}
	for _, name := range g.around(machine, at) {
		listed := projects[name]
		for _, glob := range machine.pathsOf(listed) {
			if base, matches := machine.matchCheckout(glob, at); matches && len(base) > closest {
				isOwn := machine.here || slices.Contains(listed.FoldersOn(machine.Machine), glob)
				best, closest, isSure = name, len(base), isOwn && g.pathTells(machine, at, listed, base)
			}
		}
	}
	return best, isSure
}

// pathTells reports whether lying below base, which the project lists, proves that a session is the project's.
func (g *Gate) pathTells(machine origin, at checkout, listed hub.Project, base string) bool {
	switch {
	case !machine.here:
		// That disk cannot be asked whether another repository lies in a subfolder.
		return files.Holds(at.dir, base) || at.main != "" && files.Holds(at.main, base)
	case listed.Remote == "":
		return true
	case at.gitDir != "":
		return false // a repository that lacks the project's remote
	}
	// The folder is gone or is no checkout, so the listed one must show that the path is this machine's.
	if there, found := findCheckout(filepath.FromSlash(base)); found {
		return g.clones(there, listed.Remote)
	}
	return !files.Exists(at.dir) && len(listed.FoldersOn(machine.Machine)) > 0
}

// pathsOf returns the project's globs that are the machine's, or that name no machine.
func (o origin) pathsOf(listed hub.Project) []string {
	return slices.Concat(listed.FoldersOn(o.Machine), listed.Paths)
}

// listed finds a better root for a session that started in a subfolder, where the disk cannot be asked.
func (g *Gate) listed(name string, machine origin, at checkout) Project {
	placed := Project{Name: name, Root: at.root, Shared: true}
	if !at.rootIsGuess {
		return placed
	}
	home, listed := machine.homeOf(at.dir), g.listedOn(machine)[name]
	for _, glob := range machine.pathsOf(listed) {
		// A base such as /home would put the user's name into every file's.
		if base, matches := machine.match(glob, at.dir, home); matches && base != "" && !files.Holds(base, home) {
			placed.Root = base
		}
	}
	return placed
}
