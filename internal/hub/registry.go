package hub

import (
	"fmt"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Machine is one entry of the registry.
type Machine struct {
	Name    string   `yaml:"-"`
	Aliases []string `yaml:"aliases,omitempty,flow"`
	SSH     string   `yaml:"ssh,omitempty"`  // an ssh config alias, or user@host:port
	Root    string   `yaml:"root,omitempty"` // its checkout
	// Email is its user's git e-mail, by which `join` tells the owner's machines from guests.
	Email string `yaml:"email,omitempty"`
	// Guest marks another person's machine. It shares the records and learned lessons of listed projects, and no more.
	Guest    bool              `yaml:"guest,omitempty"`
	Sessions map[string]string `yaml:"sessions,omitempty"`
	// ExtraSessions adds folders to the defaults or to Sessions, where Sessions replaces the defaults.
	ExtraSessions map[string]string `yaml:"extra_sessions,omitempty"`
	Contributes   []string          `yaml:"contributes,omitempty,flow"`
}

// Lookup finds a machine by name or alias, without regard to case or domain.
// For a host outside the registry it returns a default contributor and false.
func (c Config) Lookup(host string) (Machine, bool) {
	fleet := c.Fleet()
	i := slices.IndexFunc(fleet, func(m Machine) bool { return m.answersTo(host) })
	if i < 0 {
		return Machine{}.named(ShortName(host)), false
	}
	return fleet[i], true
}

// Fleet returns every machine by name, the primary included.
func (c Config) Fleet() []Machine {
	var fleet []Machine
	for _, name := range slices.Sorted(maps.Keys(c.Machines)) {
		fleet = append(fleet, c.Machines[name].named(name))
	}
	if c.Primary != "" && !slices.ContainsFunc(fleet, c.IsPrimary) {
		fleet = slices.Insert(fleet, 0, Machine{}.named(ShortName(c.Primary)))
	}
	return fleet
}

// IsPrimary reports whether m is the machine that runs the pipeline.
func (c Config) IsPrimary(m Machine) bool { return c.Primary != "" && m.answersTo(c.Primary) }

// ShortName returns a host name in lower case, without its domain, and fit to be part of a file name.
func ShortName(host string) string {
	host = strings.TrimSpace(host)
	if net.ParseIP(host) == nil {
		host, _, _ = strings.Cut(host, ".")
	}
	name := strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return unicode.ToLower(r)
		}
		return '-'
	}, host)
	if name == "" {
		return "unnamed"
	}
	return name
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r)
}

// isPlainName reports whether name can stand as a folder name on every system.
func isPlainName(name string) bool {
	return name != "" && !strings.ContainsAny(name[:1], ".-") &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
}

func (m Machine) answersTo(host string) bool {
	host = ShortName(host)
	return ShortName(m.Name) == host ||
		slices.ContainsFunc(m.Aliases, func(alias string) bool { return ShortName(alias) == host })
}

func (m Machine) named(name string) Machine {
	m.Name = name
	if m.Contributes == nil {
		m.Contributes = ContributableNames()
	}
	return m
}

// ContributableNames are the values that `contributes` may list.
func ContributableNames() []string {
	var names []string
	for _, folder := range ContributedPaths() {
		names = append(names, path.Base(folder))
	}
	return names
}

func (c Config) validateRegistry() error {
	owners := map[string]string{}
	for _, m := range c.Fleet() {
		if err := m.Validate(); err != nil {
			return fmt.Errorf("machines.%s: %w", m.Name, err)
		}
		for _, host := range append([]string{m.Name}, m.Aliases...) {
			if owner, taken := owners[ShortName(host)]; taken && owner != m.Name {
				return fmt.Errorf("machines: %s and %s both answer to %q", owner, m.Name, ShortName(host))
			}
			owners[ShortName(host)] = m.Name
		}
	}
	return nil
}

// Validate fails for an entry that the config would refuse.
func (m Machine) Validate() error {
	folders := slices.Concat(slices.Sorted(maps.Keys(m.Sessions)), slices.Sorted(maps.Keys(m.ExtraSessions)))
	for _, name := range append(folders, m.Name) {
		if !isPlainName(name) {
			return fmt.Errorf("%q names a folder, so it may hold only letters, digits, dots, dashes and underscores", name)
		}
	}
	if looksLikeOption(m.SSH) || strings.ContainsFunc(m.SSH, unicode.IsSpace) {
		return fmt.Errorf("ssh is %q, which is neither an ssh config alias nor user@host:port", m.SSH)
	}
	for _, folder := range m.Contributes {
		if !slices.Contains(ContributableNames(), folder) {
			return fmt.Errorf("contributes lists %q, which is none of %s", folder, strings.Join(ContributableNames(), ", "))
		}
	}
	return nil
}
