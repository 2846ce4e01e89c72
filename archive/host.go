package archive

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/machines"
)

// host is a machine of the registry, with the defaults filled in.
type host struct {
	hub     *hub.Hub
	machine hub.Machine
	name    string
	local   bool
	target  string // "" if there is no way to reach it
	folders []source.Folder
	assumed []string // what the registry left open, and what was made of it
}

// ErrUnknownMachine means that a name given by the caller is not in the registry.
var ErrUnknownMachine = errors.New("no such machine")

func unknownMachine(h *hub.Hub, name string) error {
	var known []string
	for _, machine := range h.Config.Fleet() {
		known = append(known, machine.Name)
	}
	return hint.With(fmt.Errorf("%w: %s", ErrUnknownMachine, name), "name one of %s, or add it to %s",
		text.List(known, 20), hub.ConfigFile)
}

// hostsNamed returns the whole fleet if no names are given.
func hostsNamed(h *hub.Hub, names []string) ([]host, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		machine, registered := h.Config.Lookup(name)
		if !registered {
			return nil, unknownMachine(h, name)
		}
		wanted[machine.Name] = true
	}
	var hosts []host
	for _, machine := range h.Config.Fleet() {
		if len(names) == 0 || wanted[machine.Name] {
			hosts = append(hosts, hostOf(h, machine))
		}
	}
	return hosts, nil
}

func hostOf(h *hub.Hub, machine hub.Machine) host {
	m := host{hub: h, machine: machine, name: machine.Name, local: machine.Name == h.Machine.Name, target: machine.SSH}
	if m.local {
		m.target = ""
		m.machine.Root = filepath.ToSlash(h.MainRoot)
	} else if m.target == "" {
		// A bare name is never tried on the network, where it could be anyone's.
		names := append([]string{machine.Name}, machine.Aliases...)
		if i := slices.IndexFunc(names, func(name string) bool { return machines.HasAlias(h.Env, name) }); i >= 0 {
			m.target = names[i]
			m.assumed = append(m.assumed, "it has no `ssh`, so the ssh config's alias "+m.target+" was used")
		}
	}
	if m.machine.Sessions == nil && m.machine.Root == "" {
		m.assumed = append(m.assumed, "it has no `root`, so only its home folder was searched")
	}
	m.folders = source.FoldersOf(m.machine, nil)
	return m
}

// leftOut returns why the machine is not to be archived at all, or nil.
func (m host) leftOut() error {
	if isGuest(m.hub, m.machine) {
		return guestError(m.name)
	}
	if len(m.folders) > 0 {
		return nil
	}
	return hint.With(errors.New("its `sessions` lists no folder"),
		"to archive it, remove machines.%s.sessions from %s", m.name, hub.ConfigFile)
}

// cannotPull returns why the machine is not pulled from, or nil.
func (m host) cannotPull() error {
	if m.leftOut() != nil || m.local || m.target != "" {
		return m.leftOut()
	}
	return hint.With(errors.New("it has no `ssh`, and no alias in the ssh config"),
		"to keep its transcripts, set machines.%[1]s.ssh and machines.%[1]s.root in %s, or run `hubsync archive push` there",
		m.name, hub.ConfigFile)
}

func (m host) dial(ctx context.Context) (*machines.Conn, error) {
	config := m.hub.Config.Archive
	return machines.Dial(ctx, m.hub.Env, m.target,
		machines.DialOptions{ConnectTimeout: config.ConnectTimeout, IdleTimeout: config.IdleTimeout})
}
