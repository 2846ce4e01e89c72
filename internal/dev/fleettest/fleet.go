// Package fleettest builds throwaway fleets for tests, the demo and the
// benchmarks: a bare remote, and clones that each have a home, a name and a clock.
package fleettest

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// T is the part of testing.TB that a fleet needs.
type T interface {
	Failer
	Cleanup(func())
	TempDir() string
}

// Failer is the part of a test that can fail. A property test has it too.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Start is where every machine's clock begins: a Tuesday.
var Start = time.Date(2031, time.March, 4, 16, 15, 0, 0, time.UTC)

// Fleet is one remote and its clones. Under Dir, the remote is origin.git, and
// a machine has its checkout in NAME and its home in home/NAME.
type Fleet struct {
	t        T
	Dir      string
	Remote   string
	Machines []*Machine
	// Binary is the hubsync that Machine.Run starts. It is built on first use if empty.
	Binary string
}

// New returns a fleet of the named machines, cloned from a remote with one commit.
func New(t T, names ...string) *Fleet { return NewIn(t, t.TempDir(), names...) }

// NewIn is New in a folder of the caller's choosing. Without names the remote stays empty.
func NewIn(t T, dir string, names ...string) *Fleet {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	must(t, err)
	f := &Fleet{t: t, Dir: dir, Remote: filepath.Join(dir, "origin.git")}
	f.Origin().gitIn(dir, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", f.Remote)
	for i, name := range names {
		m := f.Clone(name)
		if i == 0 {
			m.Write("README.md", "# A hub\n")
			m.Commit("Start the hub")
			m.Git("push", "--quiet", "--set-upstream", "origin", "main")
		}
	}
	return f
}

// WithoutGit returns machines whose hubs are plain folders, for systems that have no git.
func WithoutGit(t T, names ...string) *Fleet {
	t.Helper()
	f := &Fleet{t: t, Dir: t.TempDir()}
	for _, name := range names {
		f.Machines = append(f.Machines, f.newMachine(name, filepath.Join(f.Dir, name)))
	}
	return f
}

// Clone adds a machine with a fresh clone of the remote.
func (f *Fleet) Clone(name string, cloneOptions ...string) *Machine {
	f.t.Helper()
	m := f.newMachine(name, filepath.Join(f.Dir, name))
	m.gitIn(f.Dir, append(append([]string{"clone", "--quiet", "--template="}, cloneOptions...), f.Remote, m.Dir)...)
	f.Machines = append(f.Machines, m)
	return m
}

// Machine returns the machine with the name.
func (f *Fleet) Machine(name string) *Machine {
	f.t.Helper()
	for _, m := range f.Machines {
		if m.Name == name {
			return m
		}
	}
	f.t.Fatalf("the fleet has no machine %q", name)
	return nil
}

// Origin returns the bare remote as a place to run git.
func (f *Fleet) Origin() *Machine { return f.newMachine("origin", f.Remote) }

func (f *Fleet) newMachine(name, dir string) *Machine {
	f.t.Helper()
	m := &Machine{fleet: f, Name: name, Dir: dir, Home: filepath.Join(f.Dir, "home", name), Now: Start}
	if _, err := os.Stat(m.Home); err != nil {
		m.Write(filepath.Join(m.Home, ".gitconfig"), fmt.Sprintf(
			"[user]\n\tname = %s\n\temail = owner@fleet.example\n[init]\n\tdefaultBranch = main\n", name))
		// ssh finds its config through the password database, not $HOME, so each machine names its own.
		m.Write(m.SSHConfig(), "")
	}
	return m
}

func must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
