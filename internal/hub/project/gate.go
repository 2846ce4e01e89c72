package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Destination is somewhere that a session's data may go.
type Destination struct {
	kind    destinationKind
	machine string // who asks, for ToMachine
	from    string // the Key of the project that the model works in, for ToModel
	all     bool
}

type destinationKind int

const (
	toUser destinationKind = iota
	toGit
	toNotes
	toArchive
	toWork
	toMachine
	toModel
)

var (
	// ToUser is this machine's own use: its index, caches and lessons, and what its commands print.
	ToUser = Destination{kind: toUser}
	// ToGit is the hub, for records, learned lessons and findings.
	ToGit = Destination{kind: toGit}
	// ToNotes is the hub, for the agent's own notes on the session's project. It holds for loading them too.
	ToNotes = Destination{kind: toNotes}
	// ToArchive is the primary's archive, for transcripts.
	ToArchive = Destination{kind: toArchive}
	// ToWork is the primary's archive, for the unfinished work in the session's checkout.
	ToWork = Destination{kind: toWork}
)

// ToMachine is the answer to a query or a fetch by the machine of that name.
func ToMachine(name string) Destination { return Destination{kind: toMachine, machine: name} }

// ToModel is the answer to a model that works in the project from, over MCP. It reaches that project and the
// listed ones, and other private projects only with all.
func ToModel(from Project, all bool) Destination {
	return Destination{kind: toModel, from: from.Key, all: all}
}

// Allows reports whether a session's data may go there. It says no when it cannot tell. Nothing else in hubsync
// decides this.
func (g *Gate) Allows(s Session, to Destination) bool {
	if g.isForgotten(s.ID) || g.isExcluded(s, to) || s.OtherProfile && to.kind != toUser {
		return false
	}
	from := g.machine(s.Machine)
	if !from.here && g.places.excludes(from.Name, s.ID) {
		return false
	}
	isOwners := !from.Guest && !g.hub.IsGuest()
	// Until this machine agrees to a new primary, its own sessions stay here.
	mayTravel := isOwners && (!from.here || g.hub.CheckPrimary() == nil)
	switch to.kind {
	case toUser:
		return from.here || isOwners
	case toGit:
		return g.Place(s).Shared
	case toNotes:
		placed := g.Place(s)
		return isOwners && placed.Shared && g.hub.Config.Projects[placed.Name].Memory && !g.isOneOfMany(s, placed)
	case toArchive:
		return mayTravel
	case toWork:
		return mayTravel && g.Place(s).Shared && (!from.here || !g.hub.Config.Archive.SkipWork)
	case toMachine:
		asker, listed := g.hub.Config.Lookup(to.machine)
		return mayTravel && listed && !asker.Guest
	case toModel:
		placed := g.Place(s)
		return (from.here || isOwners) && (to.all || placed.Shared || placed.Key != "" && placed.Key == to.from)
	}
	return false
}

// isOneOfMany reports whether only a pattern such as ~/code/** lists the checkout. Its neighbours' notes must not mix.
func (g *Gate) isOneOfMany(s Session, placed Project) bool {
	machine, listed := g.machine(s.Machine), g.hub.Config.Projects[placed.Name]
	at := checkoutOf(machine, s)
	return !g.clones(at, listed.Remote) && slices.ContainsFunc(machine.pathsOf(listed), func(glob string) bool {
		_, coversParent := machine.match(glob, path.Dir(cmp.Or(at.main, placed.Root)), machine.homeOf(at.dir))
		return coversParent
	})
}

// Waits returns a notice if a session of this machine is private only until the machine agrees to its project.
func (g *Gate) Waits(s Session) *hint.Notice {
	if len(g.hub.Waiting) == 0 || g.Place(s).Shared {
		return nil
	}
	agreed := *g.hub
	agreed.Config = agreed.Requested
	ifAgreed := NewGate(agreed.Env, &agreed)
	if !ifAgreed.Allows(s, ToGit) {
		return nil
	}
	return &hint.Notice{
		Message: "the hub lists this project as " + ifAgreed.Place(s).Name + ", and this machine has not agreed to share it",
		Next:    "to agree, run `hubsync project add` here",
	}
}

// Err returns why the gate turns every session away, or nil. A caller that shows nothing for that reason says so.
func (g *Gate) Err() error {
	_, err := g.forgotten()
	return err
}

func (g *Gate) isForgotten(id string) bool {
	set, err := g.forgotten()
	return err != nil || set.Has(id)
}

func (g *Gate) isExcluded(s Session, to Destination) bool {
	globs := g.hub.Config.Archive.Exclude
	if len(globs) == 0 {
		return false
	}
	if s.Dir == "" {
		// A record names no folder. The machine that published it has asked its own gate.
		return s.Recorded == "" || to.kind != toGit
	}
	return g.answer(s).excluded
}

// excludes reports whether one of the globs fits the session's folder, or the repository that it is a worktree of.
func (o origin) excludes(globs []string, at checkout) bool {
	for _, glob := range globs {
		for _, dir := range []string{at.dir, at.typed, at.main} {
			home, pattern := cmp.Or(o.home, usualHome(dir)), glob
			if home == "" && expandHome(glob, "") == "" {
				// Any folder above may be the home that the glob starts from.
				pattern = path.Join("**", strings.TrimPrefix(glob, "~"))
			}
			if _, matches := o.match(pattern, dir, home); matches {
				return true
			}
		}
	}
	return false
}

// listedOn returns the projects that count for a machine's sessions. For this machine those are only the ones
// that it has agreed to. Each other machine answers for itself.
func (g *Gate) listedOn(machine origin) map[string]hub.Project {
	if machine.here {
		return g.hub.Config.Projects
	}
	return g.hub.Requested.Projects
}
