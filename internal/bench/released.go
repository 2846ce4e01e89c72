package main

import (
	"os"
	"os/exec"

	"hubsync/internal/fleettest"
)

const releasedPeer = "the first release"

// released returns a command of the first release, which this build must be no slower than.
func (s *setup) released(m *fleettest.Machine, args ...string) *exec.Cmd {
	binary := os.Getenv("HUBSYNC_TEST_RELEASED")
	if binary == "" {
		s.Fatalf("needs the first release's binary; run it through `make bench`")
	}
	return m.Command(binary, args...)
}
