package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"hubsync/internal/fleettest"
)

const releasedPeer = "the first release"

// binaries are the builds that run.
type binaries struct {
	ours  string
	first string // the first release; "" if it is not at hand
}

func prepareBinaries(p *fleettest.Program) binaries {
	built, err := fleettest.Build(p.TempDir())
	p.Must(err)
	b := binaries{ours: install(p, built)}
	if first := os.Getenv("HUBSYNC_TEST_RELEASED"); first != "" {
		b.first = install(p, first)
	}
	return b
}

// install copies a binary. As the linker leaves it in the page cache, it starts up to a tenth slower.
func install(p *fleettest.Program, binary string) string {
	content, err := os.ReadFile(binary)
	p.Must(err)
	installed := filepath.Join(p.TempDir(), "hubsync")
	p.Must(os.WriteFile(installed, content, 0o755))
	return installed
}

// released returns a command of the first release, which this build must be no slower than.
func (s *setup) released(m *fleettest.Machine, args ...string) *exec.Cmd {
	if s.binaries.first == "" {
		s.Fatalf("needs the first release's binary; run it through `make bench`")
	}
	return m.Command(s.binaries.first, args...)
}
