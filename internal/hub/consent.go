package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
)

// Consent is the part of the shared config that decides what this machine sends and to whom, as the user last
// accepted it here. Whoever can push to the hub can make a machine send less, but never more or elsewhere.
type Consent struct {
	Remote     string             `json:"remote,omitempty"`
	Branch     string             `json:"branch,omitempty"`
	ArchiveDir string             `json:"archive_dir,omitempty"`
	Primary    Address            `json:"primary"`
	Projects   map[string]Listing `json:"projects,omitempty"`

	// These are this machine's keys in the registry. Nil Sessions stand for the default folders.
	Sessions      map[string]string `json:"sessions"`
	ExtraSessions map[string]string `json:"extra_sessions,omitempty"`
	Contributes   []string          `json:"contributes"`

	// Announced are the guests that the user has been told of.
	Announced []string `json:"announced,omitempty"`

	// These grow whenever the shared config adds to them, and shrink only when the user agrees.
	Guests   []string `json:"guests,omitempty"`
	Exclude  []string `json:"exclude,omitempty"`
	Patterns []string `json:"patterns,omitempty"`
	SkipWork bool     `json:"skip_work,omitempty"`
}

// Address is a machine and the way to it.
type Address struct {
	Name string `json:"name"`
	SSH  string `json:"ssh,omitempty"`
}

// Listing is a project as it applies to this machine.
type Listing struct {
	Remote string   `json:"remote,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Memory bool     `json:"memory,omitempty"`
	// HidesHome is set if the user last agreed under a release that wrote ~ for the home folder in published notes.
	HidesHome bool `json:"hides_home,omitempty"`
}

// agreeStep is the next step for every change that waits.
const agreeStep = "to agree, run `hubsync join` on this machine"

func (h *Hub) consentTo(shared Config) Consent {
	shared = h.Membership.PathOwners.migrate(shared, Config{})
	self, _ := shared.Lookup(h.Hostname)
	c := Consent{
		Remote: shared.Remote, Branch: shared.Branch, ArchiveDir: shared.Archive.Dir,
		Primary: primaryOf(shared), Projects: map[string]Listing{},
		Sessions: self.Sessions, ExtraSessions: self.ExtraSessions, Contributes: self.Contributes,
	}
	for name, p := range shared.Projects {
		c.Projects[name] = Listing{Remote: p.Remote, Paths: p.pathsOn(self), Memory: p.Memory}
	}
	c.keepRestrictions(shared)
	c.Announced = slices.Clone(c.Guests)
	return c
}

func primaryOf(config Config) Address {
	primary, _ := config.Lookup(config.Primary)
	return Address{Name: primary.Name, SSH: primary.SSH}
}

func (c *Consent) setProject(name string, from Consent) {
	if c.Projects == nil {
		c.Projects = map[string]Listing{}
	}
	maps.DeleteFunc(c.Projects, func(other string, _ Listing) bool { return strings.EqualFold(other, name) })
	if listing, listed := from.Projects[name]; listed {
		c.Projects[name] = listing
	}
}

// keepRestrictions notes the config's guests, exclusions and patterns, so that taking one out later needs consent.
func (c *Consent) keepRestrictions(shared Config) (grown bool) {
	before := len(c.Guests) + len(c.Exclude) + len(c.Patterns)
	for _, m := range shared.Fleet() {
		if m.Guest {
			c.Guests = joined(c.Guests, []string{m.Name})
		}
	}
	c.Exclude = joined(c.Exclude, shared.Archive.Exclude)
	c.Patterns = joined(c.Patterns, shared.Redact.Patterns)
	grown = shared.Archive.SkipWork && !c.SkipWork
	c.SkipWork = c.SkipWork || grown
	return grown || len(c.Guests)+len(c.Exclude)+len(c.Patterns) > before
}

// CheckPrimary fails while the config names a primary, or an address of it, that this machine has not agreed to.
// Until then nothing may be sent there, not even a query.
func (h *Hub) CheckPrimary() error { return h.primaryWaits }

// HasOtherMachines reports whether this machine is the owner's, and not their only one.
func (h *Hub) HasOtherMachines() bool { return h.Configured && h.Config.hasCompany(h.Machine) }

func (c Config) hasCompany(self Machine) bool {
	return !self.Guest && slices.ContainsFunc(c.Fleet(), func(m Machine) bool { return !m.Guest && m.Name != self.Name })
}

// narrowing cuts a config down to what the machine has agreed to, or has said itself in its local config.
type narrowing struct {
	Config
	agreed  Consent
	local   Config
	self    Machine
	waiting []hint.Notice
}

// narrow sets Config to the part of Requested that this machine obeys, and Waiting to the rest.
func (h *Hub) narrow() {
	h.Requested = h.Membership.PathOwners.migrate(h.Requested, h.local)
	n := narrowing{Config: h.Requested, local: h.local}
	n.self, _ = n.Lookup(h.Hostname)
	n.Machines, n.Projects = maps.Clone(n.Machines), maps.Clone(n.Projects)
	for name, p := range n.Projects {
		p.Paths = p.pathsOn(n.self)
		n.Projects[name] = p
	}
	h.primaryWaits = nil
	switch {
	case h.Membership.Consent == nil:
	case n.Primary == "":
		// The shared config is gone or broken, and what it kept back stays back.
		n.agreed = *h.Membership.Consent
		n.narrowOwnEntry()
		n.announceGuests()
		n.keepGuests()
		n.keepRules(h.shared)
		n.waiting = nil
	default:
		n.agreed = *h.Membership.Consent
		h.primaryWaits = n.checkPrimary()
		n.waiting = hint.NoticesOf(h.primaryWaits)
		n.keep("remote", &n.Remote, cmp.Or(n.local.Remote, n.agreed.Remote, defaultConfig().Remote))
		n.keep("branch", &n.Branch, cmp.Or(n.local.Branch, n.agreed.Branch, n.Branch))
		if n.IsPrimary(n.self) {
			n.keep("archive.dir", &n.Archive.Dir, cmp.Or(n.local.Archive.Dir, n.agreed.ArchiveDir, ArchiveDir))
		}
		n.narrowProjects()
		n.narrowOwnEntry()
		n.announceGuests()
		n.keepGuests()
		n.keepRules(h.shared)
	}
	h.Config, h.Waiting = n.Config, n.waiting
}

func (n *narrowing) wait(format string, args ...any) {
	n.waiting = append(n.waiting, hint.Notice{
		Message: "the hub's config " + fmt.Sprintf(format, args...) + ", which this machine has not agreed to",
		Next:    agreeStep,
	})
}

func (n *narrowing) keep(key string, value *string, agreed string) {
	if *value != agreed {
		n.wait("sets %s to %q", key, *value)
		*value = agreed
	}
}

func (n *narrowing) checkPrimary() error {
	asked, agreed := primaryOf(n.Config), n.agreed.Primary
	own, _ := n.local.Lookup(asked.Name)
	isOwnChoice := n.local.Primary != "" && ShortName(n.local.Primary) != ShortName(agreed.Name)
	sameWay := asked.SSH == agreed.SSH || own.SSH != "" || n.IsPrimary(n.self)
	if asked.Name == agreed.Name && sameWay || isOwnChoice || n.self.Guest {
		return nil
	}
	message := "the hub's config makes " + asked.Name + " the primary"
	if asked.SSH != "" {
		message += ", at " + asked.SSH
	}
	return hint.With(errors.New(message+", and no session leaves this machine until it agrees"), agreeStep)
}

func (n *narrowing) narrowProjects() {
	for _, name := range slices.Sorted(maps.Keys(n.Projects)) {
		p, own := n.Projects[name], n.local.Projects[name]
		agreed, known := n.agreed.Projects[name]
		ownPaths := own.pathsOn(n.self)
		if !known || agreed.Remote != p.Remote {
			agreed = Listing{}
			if own.Remote == "" && (p.Remote != "" || len(ownPaths) == 0) {
				delete(n.Projects, name)
				// A folder that another machine has listed for itself asks nothing of this one.
				if p.Remote != "" || len(p.Paths) > 0 {
					n.wait("lists the project %s (%s)", name, cmp.Or(p.Remote, strings.Join(p.Paths, ", ")))
				}
				continue
			}
		}
		if p.Memory && !agreed.Memory && !own.Memory {
			p.Memory = false
			n.wait("shares Claude Code's notes on %s", name)
		}
		p.Paths = n.within(p.Paths, slices.Concat(agreed.Paths, ownPaths), "adds %s to the project "+name)
		n.Projects[name] = p
	}
}

// within returns those of the values that are allowed, and says that the others wait.
func (n *narrowing) within(values, allowed []string, format string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		waits := !slices.Contains(allowed, value)
		if waits {
			n.wait(format, value)
		}
		return waits
	})
}

func (n *narrowing) narrowOwnEntry() {
	before := len(n.waiting)
	m := n.self
	own, _ := n.local.Lookup(m.Name)
	if n.local.Machines[own.Name].Contributes == nil {
		m.Contributes = n.within(m.Contributes, n.agreed.Contributes, "has this machine publish its %s")
	}
	if m.Sessions == nil && n.agreed.Sessions != nil {
		m.Sessions = n.agreed.Sessions
		n.wait("archives all of this machine's usual session folders")
	}
	m.Sessions = n.agreedFolders(m.Sessions, n.agreed.Sessions, own.Sessions)
	m.ExtraSessions = n.agreedFolders(m.ExtraSessions, n.agreed.ExtraSessions, own.ExtraSessions)
	if len(n.waiting) > before {
		n.setMachine(m)
	}
}

func (n *narrowing) agreedFolders(asked, agreed, own map[string]string) map[string]string {
	folders := maps.Clone(asked)
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if dir := asked[name]; dir != agreed[name] && dir != own[name] {
			delete(folders, name)
			n.wait("archives this machine's folder %s", dir)
		}
	}
	return folders
}

// announceGuests tells the owner of a guest that has joined. Nothing waits for that, but the guest reads the hub.
func (n *narrowing) announceGuests() {
	for _, m := range n.Fleet() {
		if m.Guest && !n.self.Guest && !slices.Contains(n.agreed.Announced, m.Name) {
			n.waiting = append(n.waiting, hint.Notice{
				Message: m.Name + " has joined as a guest, and can read the hub",
				Next:    "if you expected that, run `hubsync join` here; if not, take away its access to the repository",
			})
		}
	}
}

func (n *narrowing) keepGuests() {
	for _, name := range n.agreed.Guests {
		// A guest that was retired has no entry, and still may not pass for one of the owner's machines.
		m, listed := n.Lookup(name)
		if m.Guest || !listed && m.Name != n.self.Name {
			continue
		}
		m.Guest = true
		n.setMachine(m)
		n.wait("no longer calls %s a guest", m.Name)
	}
}

func (n *narrowing) setMachine(m Machine) {
	if n.Machines == nil {
		n.Machines = map[string]Machine{}
	}
	n.Machines[m.Name] = m
}

func (n *narrowing) keepRules(shared Config) {
	n.within(n.agreed.Exclude, n.Archive.Exclude, "no longer excludes %s")
	n.Archive.Exclude = joined(n.Archive.Exclude, n.agreed.Exclude)
	// A pattern may spell out what it hides, and sessions are told these notices.
	stated := slices.Concat(shared.Redact.Patterns, n.local.Redact.Patterns)
	if slices.ContainsFunc(n.agreed.Patterns, func(pattern string) bool { return !slices.Contains(stated, pattern) }) {
		n.wait("drops one of redact.patterns")
	}
	n.Redact.Patterns = joined(n.Redact.Patterns, n.agreed.Patterns)
	if n.agreed.SkipWork && !n.Archive.SkipWork && n.hasCompany(n.self) {
		n.wait("lets listed projects' unpushed commits and uncommitted files travel with their sessions")
	}
	n.Archive.SkipWork = n.Archive.SkipWork || n.agreed.SkipWork
}
