package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/archive/internal/source"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/text"
	"hubsync/machines"
)

// The archive folders that a machine has unless its `sessions` lists others.
const (
	hubFolder         = "hub"
	planningFolder    = "planning"
	transcriptsFolder = "transcripts"
)

// host is a machine of the registry, with the defaults filled in.
type host struct {
	hub     *hub.Hub
	name    string
	local   bool
	target  string            // "" if there is no way to reach it
	root    string            // its checkout, if the folders derive from that
	folders map[string]string // archive folder: folder on the machine
	assumed []string          // what the registry left open, and what was made of it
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
	m := host{
		hub:     h,
		name:    machine.Name,
		local:   machine.Name == h.Machine.Name,
		target:  machine.SSH,
		folders: map[string]string{},
	}
	if m.local {
		m.target, machine.Root = "", filepath.ToSlash(h.Root)
	} else if m.target == "" {
		// A bare name is never tried on the network, where it could be anyone's.
		names := append([]string{machine.Name}, machine.Aliases...)
		if i := slices.IndexFunc(names, func(name string) bool { return machines.HasAlias(h.Env, name) }); i >= 0 {
			m.target = names[i]
			m.assumed = append(m.assumed, "it has no `ssh`, so the ssh config's alias "+m.target+" was used")
		}
	}
	switch root := sftpPath(machine.Root); {
	case machine.Sessions != nil:
		for folder, dir := range machine.Sessions {
			if dir != "" {
				m.folders[folder] = sftpPath(dir)
			}
		}
		return m
	case machine.Root != "":
		m.root = root
		m.folders[hubFolder], m.folders[planningFolder] = path.Join(root, hub.SessionsDir), path.Join(root, hub.PlanningDir)
	default:
		m.folders[hubFolder] = hub.SessionsDir
		m.assumed = append(m.assumed, "it has no `root`, so only its home folder was searched")
	}
	m.folders[transcriptsFolder] = ".claude/projects"
	return m
}

// sftpPath respells a folder as SFTP servers want it: ~/x as x, and C:\x as /C:/x.
func sftpPath(dir string) string {
	drive := strings.TrimPrefix(dir, "/")
	if len(drive) >= 2 && drive[1] == ':' && (len(drive) == 2 || drive[2] == '/' || drive[2] == '\\') {
		return path.Clean("/" + hubpath.Slashed(drive))
	}
	if strings.HasPrefix(dir, `~\`) || strings.HasPrefix(dir, `.claude\`) {
		dir = hubpath.Slashed(dir)
	}
	return path.Clean(strings.TrimPrefix(dir+"/", "~/"))
}

func (m host) folderNames() []string { return slices.Sorted(maps.Keys(m.folders)) }

// notArchived returns why the machine is left out, or nil.
func (m host) notArchived() error {
	switch {
	case len(m.folders) == 0:
		return hint.With(errors.New("its `sessions` lists no folder"), "to archive it, remove machines.%s.sessions from %s",
			m.name, hub.ConfigFile)
	case !m.local && m.target == "":
		return hint.With(errors.New("it has no `ssh`, and no alias in the ssh config"),
			"to keep its transcripts, set machines.%[1]s.ssh and machines.%[1]s.root in %s", m.name, hub.ConfigFile)
	}
	return nil
}

func (m host) connect(ctx context.Context) (source.Source, error) {
	if err := m.notArchived(); err != nil {
		return nil, err
	}
	if m.local {
		archive, _ := os.Stat(m.hub.ArchivePath()) // before the first run there is none to leave out
		return source.Local{Home: m.hub.Home, Archive: archive}, nil
	}
	config := m.hub.Config.Archive
	conn, err := machines.Dial(ctx, m.hub.Env, m.target,
		machines.DialOptions{ConnectTimeout: config.ConnectTimeout, IdleTimeout: config.IdleTimeout})
	if err != nil {
		return nil, err
	}
	return source.OverSFTP(conn)
}

// sourcePath returns where an archived file comes from, if its folder is still configured.
func (m host) sourcePath(name string) (string, bool) {
	folder, rest, _ := strings.Cut(name, "/")
	dir, ok := m.folders[folder]
	return path.Join(dir, rest), ok
}

// suspectConfig tells folders that are merely unused, which is normal, from a registry entry that is probably wrong.
func (m host) suspectConfig(src source.Source, missing []string) error {
	next := fmt.Sprintf("correct machines.%s.root or its `sessions` in %s", m.name, hub.ConfigFile)
	if m.root != "" && slices.Contains(missing, hubFolder) && slices.Contains(missing, planningFolder) {
		if _, err := src.ReadDir(m.root); errors.Is(err, fs.ErrNotExist) {
			return hint.With(fmt.Errorf("%s has no folder %s", m.name, m.root), "%s", next)
		}
	}
	// On this machine, the checkout and the home are known to be right.
	if len(missing) == len(m.folders) && !m.local {
		return hint.With(fmt.Errorf("%s has none of its session folders", m.name), "if Claude Code has run there, %s", next)
	}
	return nil
}

func (m host) unreadableFolder(folder string, err error) error {
	return hint.With(fmt.Errorf("read %s: %w", m.folders[folder], err),
		"let the user that hubsync logs in as read that folder on %s", m.name)
}
