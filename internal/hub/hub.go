// Package hub finds a hub's checkout and reads its configuration.
package hub

import (
	"errors"
	"fmt"
	"path/filepath"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// Hub is one checkout of the hub, as seen from one machine.
type Hub struct {
	Env
	Root      string // absolute
	MainRoot  string // the clone's main checkout; Root itself, unless that is a linked worktree
	GitDir    string // this worktree's git directory; "" outside a repository
	CommonDir string // the git directory that all worktrees share

	// Config is what this machine obeys: Requested, less whatever would make it send more, or elsewhere,
	// than it has agreed to. Waiting describes that rest. Whoever edits or lists the config reads Requested.
	Config     Config
	Requested  Config
	Waiting    []hint.Notice
	Membership Membership

	Configured bool          // whether a config file exists
	Warnings   []hint.Notice // about the config
	Machine    Machine       // this machine; it need not be in the registry

	shared, local Config // each file on its own, without defaults
	primaryWaits  error
	isProvisional bool // its consent is a hook's guess, which must not be stored
	onlyReads     bool // it was opened by OpenFolder

	// NoGit keeps the config from being completed by asking git, which a hook has no time for.
	NoGit bool
	// InHook leaves the first record of this clone's consent, which needs git, to the next command.
	InHook bool
	// branchAssumed marks Config.Branch as a guess: no config names it, and git was not asked.
	branchAssumed bool
	remoteHead    struct{ remote, branch string } // what git said of the remote's default branch
}

// Open finds the hub at or above dir and loads its configuration.
func Open(dir string, env Env) (*Hub, error) {
	h, err := Locate(dir, env)
	if err != nil {
		return nil, err
	}
	if err := h.LoadConfig(); err != nil {
		return nil, err
	}
	return h, nil
}

// Locate finds the hub at or above dir and gives it the default configuration.
// It does not run git, because every hook call pays for it.
func Locate(dir string, env Env) (*Hub, error) {
	start, err := files.Resolve(dir)
	if err != nil {
		return nil, hint.With(fmt.Errorf("open the hub: %w", err), "name an existing checkout with -C DIR")
	}
	for root := start; ; root = filepath.Dir(root) {
		if isCheckout(root) {
			h := &Hub{Env: env, Root: root}
			h.GitDir, h.CommonDir = GitDirs(root)
			h.MainRoot = mainRoot(root, h.GitDir, h.CommonDir)
			// LoadConfig reports a record that cannot be read.
			if m, _ := h.readMembership(); m.Name != "" {
				h.SetName(m.Name)
			}
			h.use(defaultConfig())
			return h, nil
		}
		if root == filepath.Dir(root) {
			return nil, notARepository(start)
		}
	}
}

func isCheckout(dir string) bool {
	return files.Exists(filepath.Join(dir, ".git")) || files.Exists(filepath.Join(dir, ConfigFile))
}

// RequireRepository fails for a hub that is only a folder with a config file.
func (h *Hub) RequireRepository() error {
	if h.GitDir == "" {
		return notARepository(h.Root)
	}
	return nil
}

// RequireConfig fails for a hub that has not been through `hubsync init`.
func (h *Hub) RequireConfig() error {
	if !h.Configured {
		return hint.With(errors.New("this hub has no "+ConfigFile),
			"run `hubsync join` to set up this machine; if this repository itself is to be the hub, "+
				"run `hubsync init`, or `hubsync pull` if another machine already has")
	}
	return nil
}

var errNoRepository = errors.New("not in a git repository")

func notARepository(dir string) error {
	return hint.With(fmt.Errorf("%s is %w", dir, errNoRepository),
		"run hubsync inside a clone of the hub, or name one with -C DIR; "+
			"to set up this machine, run `hubsync join`")
}

// IsPrimary reports whether this machine is the one that runs the pipeline.
func (h *Hub) IsPrimary() bool { return h.Config.IsPrimary(h.Machine) }

// Path turns a hub-relative path into one for the operating system.
func (h *Hub) Path(relative string) string {
	return filepath.Join(h.Root, filepath.FromSlash(relative))
}

// Private returns a path in this checkout's own storage, which git never sees.
// What is kept there must be versioned and, but for the outbox, bounded and safe to delete.
func (h *Hub) Private(name ...string) string { return h.storage(h.GitDir, name) }

// SharedPrivate is Private for what all worktrees of the repository share, such as locks.
func (h *Hub) SharedPrivate(name ...string) string { return h.storage(h.CommonDir, name) }

func (h *Hub) storage(gitDir string, name []string) string {
	if gitDir == "" {
		return filepath.Join(h.Path(StateDir), ".hubsync", filepath.Join(name...))
	}
	return filepath.Join(gitDir, "hubsync", filepath.Join(name...))
}
