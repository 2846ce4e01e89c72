package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"hubsync/internal/git"
)

// releasedCommit is the release that this build must be no slower than.
const releasedCommit = "1eeaeef"

// released returns that release's binary: the one that HUBSYNC_RELEASED names, or else one built from git's history.
func (s *setup) released() string {
	if binary := os.Getenv("HUBSYNC_RELEASED"); binary != "" {
		return binary
	}
	dir := s.TempDir()
	sources, binary := filepath.Join(dir, "sources.tar"), filepath.Join(dir, "hubsync")
	_, err := git.Repo{Dir: "."}.Run(context.Background(), "archive", "--output", sources, releasedCommit)
	s.Must(err)
	s.Must(exec.Command("tar", "-xf", sources, "-C", dir).Run())
	build := exec.Command("go", "build", "-trimpath", "-o", binary, "./cmd/hubsync")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	s.Must(build.Run())
	return binary
}
