package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// coldArchive brings another machine's sessions to the primary, over OpenSSH and a relay that delays and limits.
func coldArchive(s *setup) contest {
	f := s.fleet("alpha", "beta")
	primary, other := f.Machine("alpha"), f.Machine("beta")
	for _, m := range f.Machines {
		m.Write(hub.ConfigFile, fmt.Sprintf("version: 1\nprimary: alpha\nmachines:\n  alpha: {ssh: alpha, root: %q}\n"+
			"  beta: {ssh: beta, root: %q}\n", primary.Dir, other.Dir))
	}
	server := other.ServeOpenSSH()
	server.Authorize(primary)
	server.SetLink(fleettest.Link{RoundTrip: 40 * time.Millisecond, BitsPerSecond: 50e6})
	other.InstallHubsync()
	source := filepath.Join(other.Home, ".claude", "projects")
	s.writeSessions(source, s.scale*150<<20, time.Now())

	side := func(dir, copied string, command func() *exec.Cmd, carried *int64) func(*meter) {
		return func(m *meter) {
			s.Must(os.RemoveAll(dir))
			s.Must(os.RemoveAll(primary.Hub().DataDir()))
			s.flushDisk()
			before := server.Sent() + server.Received()
			m.run(command())
			*carried = server.Sent() + server.Received() - before
			if diff := primary.Wait(primary.Command("diff", "-rq", source, filepath.Join(dir, copied))); diff.Code != 0 {
				first, _, _ := strings.Cut(cmp.Or(diff.Stdout, diff.Stderr), "\n")
				s.Fatalf("the copy differs: %s", first)
			}
		}
	}
	var ours, theirs int64
	rsyncDir := filepath.Join(f.Dir, "rsync")
	pull := func() *exec.Cmd { return primary.Hubsync("archive", "pull", "beta") }
	rsync := func() *exec.Cmd {
		return primary.Command("rsync", "-az", "-e", "ssh -F "+primary.SSHConfig(), "beta:"+source+"/", rsyncDir)
	}
	return contest{
		ours:  side(primary.Path(hub.ArchiveDir), "beta/transcripts", pull, &ours),
		peer:  side(rsyncDir, "", rsync, &theirs),
		agree: func() {},
		note: func() string {
			return fmt.Sprintf("%.1f MB on the link / %.1f MB", float64(ours)/1e6, float64(theirs)/1e6)
		},
	}
}
