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
	ours    string
	first   string            // the first release; "" if it is not at hand
	sources map[string]string // what each is a copy of
}

func prepareBinaries(p *fleettest.Program) binaries {
	built, err := fleettest.Build(p.TempDir())
	p.Must(err)
	b := binaries{ours: filepath.Join(p.TempDir(), "hubsync")}
	b.sources = map[string]string{b.ours: built}
	if first := os.Getenv("HUBSYNC_TEST_RELEASED"); first != "" {
		b.first = filepath.Join(p.TempDir(), "hubsync")
		b.sources[b.first] = first
	}
	b.install(p)
	return b
}

// install copies the binaries afresh, so that they start alike. One that lies in the page cache
// as the linker wrote it, or as it was read back from the disk, takes up to a millisecond longer.
func (b binaries) install(p *fleettest.Program) {
	for installed, source := range b.sources {
		content, err := os.ReadFile(source)
		p.Must(err)
		p.Must(os.RemoveAll(installed))
		p.Must(os.WriteFile(installed, content, 0o755))
	}
}

// released returns a command of the first release, which this build must be no slower than.
func (s *setup) released(m *fleettest.Machine, args ...string) *exec.Cmd {
	if s.binaries.first == "" {
		s.Fatalf("needs the first release's binary; run it through `make bench`")
	}
	return m.Command(s.binaries.first, args...)
}
