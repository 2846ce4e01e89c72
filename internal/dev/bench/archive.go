package main

import (
	"bytes"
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

const (
	archivePeer   = "rsync -az"
	slowRoundTrip = 40 * time.Millisecond

	archiveBytes    = 300 << 20
	transcriptBytes = 150 << 10
)

// route is how transcripts get from one machine's OpenSSH to the other, on loopback.
type route struct {
	link     fleettest.Link // unless it is the zero value, a relay that delays and limits each way
	bothEnds bool           // the far end has hubsync; without it a pull uses SFTP
	push     bool
}

func init() {
	slow := fleettest.Link{RoundTrip: slowRoundTrip, BitsPerSecond: 50e6}
	for _, row := range []struct {
		name    string
		rounds  int
		route   route
		prepare func(*archiveRace) contest
	}{
		{"50Mbit-pull", 5, route{link: slow, bothEnds: true}, (*archiveRace).cold},
		{"50Mbit-push", 5, route{link: slow, bothEnds: true, push: true}, (*archiveRace).cold},
		{"50Mbit-sftp", 2, route{link: slow}, (*archiveRace).cold},
		{"50Mbit-unchanged", 5, route{link: slow, bothEnds: true}, (*archiveRace).unchanged},
		{"50Mbit-grown", 5, route{link: slow, bothEnds: true}, (*archiveRace).grown},
		{"loopback-hubsync", 5, route{bothEnds: true}, (*archiveRace).cold},
		{"loopback-sftp", 5, route{}, (*archiveRace).cold},
	} {
		benchmarks = append(benchmarks, benchmark{
			name: "archive/" + row.name, peer: archivePeer, rounds: row.rounds,
			prepare: func(s *setup) contest { return row.prepare(newArchiveRace(s, row.route).filled()) },
		})
	}
	// These two are limits in themselves, and do not scale.
	benchmarks = append(benchmarks,
		benchmark{name: "archive/100000-files", rounds: 1, prepare: manySmallFiles},
		benchmark{name: "archive/2GB-file", rounds: 1, prepare: oneLargeFile})
}

// archiveRace brings another machine's transcripts to the primary, with hubsync and with its peer.
type archiveRace struct {
	*corpus
	route
	primary, other    *fleettest.Machine
	server            *fleettest.Server
	source            string
	oursDir, rsyncDir string
	files             []string
}

func newArchiveRace(s *setup, way route) *archiveRace {
	f := s.fleet("alpha", "beta")
	r := &archiveRace{corpus: newCorpus(s), route: way, primary: f.Machine("alpha"), other: f.Machine("beta")}
	r.source = filepath.Join(r.other.Home, ".claude", "projects")
	r.oursDir, r.rsyncDir = r.primary.Path(hub.ArchiveDir), filepath.Join(f.Dir, "rsync")
	caller, callee := r.primary, r.other
	if way.push {
		caller, callee = callee, caller
	}
	r.server = callee.ServeOpenSSH()
	r.server.Authorize(caller)
	if way.link != (fleettest.Link{}) {
		r.server.SetLink(way.link)
	}
	if way.bothEnds {
		callee.InstallHubsync()
	}
	for _, m := range f.Machines {
		m.Write(hub.ConfigFile, fmt.Sprintf("version: 1\nprimary: alpha\nmachines:\n  alpha: {ssh: alpha, root: %q}\n"+
			"  beta: {ssh: beta, root: %q}\n", r.primary.Dir, r.other.Dir))
	}
	return r
}

// filled writes about 2,000 transcripts in 20 folders, or half as many for a link that limits the speed.
func (r *archiveRace) filled() *archiveRace {
	size := archiveBytes * r.scale
	if r.link.BitsPerSecond > 0 {
		size /= 2
	}
	r.files = r.fill(r.source, size, transcriptBytes, time.Now())
	r.flushDisk()
	return r
}

// grow appends about so many bytes of rows to a transcript.
func (r *archiveRace) grow(file string, size int) {
	for size > 0 {
		rows := r.rows(r.uuid(), "/srv/hub", time.Now(), min(size, 16<<20))
		r.other.Append(file, string(rows))
		size -= len(rows)
	}
}

func (r *archiveRace) hubsync() *exec.Cmd {
	if r.push {
		return r.other.Hubsync("archive", "push")
	}
	return r.primary.Hubsync("archive", "pull", "beta")
}

func (r *archiveRace) rsync() *exec.Cmd {
	if r.push {
		return r.other.Command("rsync", "-az", "-e", "ssh -F "+r.other.SSHConfig(), r.source+"/", "alpha:"+r.rsyncDir)
	}
	return r.primary.Command("rsync", "-az", "-e", "ssh -F "+r.primary.SSHConfig(), "beta:"+r.source+"/", r.rsyncDir)
}

// empty removes a copy, and what hubsync remembers of its archive.
func (r *archiveRace) empty(dir string) {
	r.Must(os.RemoveAll(dir))
	r.Must(os.RemoveAll(r.primary.Hub().DataDir()))
	r.flushDisk()
}

// same fails the benchmark unless hubsync's copy, and any other, has the source's bytes.
func (r *archiveRace) same(others ...string) {
	for _, dir := range append(others, filepath.Join(r.oursDir, "beta", "transcripts")) {
		if diff := r.primary.Wait(r.primary.Command("diff", "-rq", r.source, dir)); diff.Code != 0 {
			first, _, _ := strings.Cut(cmp.Or(diff.Stdout, diff.Stderr), "\n")
			r.Fatalf("the copy differs: %s", first)
		}
	}
}

func (r *archiveRace) bothAgree() {
	if r.alone {
		r.same()
	} else {
		r.same(r.rsyncDir)
	}
}

func (r *archiveRace) cold() contest {
	var ours, theirs int64
	side := func(dir string, command func() *exec.Cmd, carried *int64) func(*meter) {
		return func(m *meter) {
			r.empty(dir)
			before := r.server.Sent() + r.server.Received()
			m.run(command())
			*carried = r.server.Sent() + r.server.Received() - before
		}
	}
	c := contest{ours: side(r.oursDir, r.hubsync, &ours), peer: side(r.rsyncDir, r.rsync, &theirs), agree: r.bothAgree}
	if r.link.BitsPerSecond > 0 {
		c.note = func() string {
			return fmt.Sprintf("%.1f MB on the link / %.1f MB", float64(ours)/1e6, float64(theirs)/1e6)
		}
	}
	return c
}

func (r *archiveRace) unchanged() contest {
	r.primary.Must(r.hubsync())
	if !r.alone {
		r.primary.Must(r.rsync())
	}
	r.flushDisk()
	return contest{
		ours:  func(m *meter) { m.run(r.hubsync()) },
		peer:  func(m *meter) { m.run(r.rsync()) },
		agree: r.bothAgree,
	}
}

// grown adds 20 kB to each of 20 transcripts before a round.
func (r *archiveRace) grown() contest {
	c := r.unchanged()
	c.ours = func(m *meter) {
		for _, file := range r.files[:20*r.scale] {
			r.grow(file, 20_000)
		}
		r.flushDisk()
		m.run(r.hubsync())
	}
	return c
}

// coldThenGrown is a first pull and a second one after a file has grown, timed together.
func (r *archiveRace) coldThenGrown() contest {
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, file := range r.files {
		r.Must(os.Chtimes(file, yesterday, yesterday))
	}
	return contest{
		ours: func(m *meter) {
			r.empty(r.oursDir)
			m.run(r.hubsync())
			r.grow(r.files[0], 20_000)
			m.run(r.hubsync())
		},
		agree: func() { r.same() },
	}
}

func (r *archiveRace) newFile() string {
	r.files = append(r.files, filepath.Join(r.source, "-srv-hub", r.uuid()+".jsonl"))
	return r.files[len(r.files)-1]
}

// manySmallFiles has 100,000 one-row files in a single folder, which is the worst case for a listing.
func manySmallFiles(s *setup) contest {
	r := newArchiveRace(s, route{})
	row, _, _ := bytes.Cut(r.rows(r.uuid(), "/srv/hub", time.Now(), 1), []byte("\n"))
	for range 100_000 {
		r.other.Write(r.newFile(), string(row)+"\n")
	}
	return r.coldThenGrown()
}

func oneLargeFile(s *setup) contest {
	r := newArchiveRace(s, route{})
	r.grow(r.newFile(), 2<<30)
	return r.coldThenGrown()
}
