package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
)

const (
	archivePeer     = "rsync -az"
	slowRoundTrip   = 40 * time.Millisecond
	archiveMemoryMB = 150
)

func init() {
	// The rows against rsync copy 2,000 transcripts, 300 MB in 20 folders, from
	// OpenSSH on loopback. The 40ms rows go through a relay that delays each way by half of that.
	for _, row := range []struct {
		name    string
		target  float64
		rounds  int
		prepare func(*setup, time.Duration) contest
	}{{"cold", 1.3, 5, coldArchive}, {"unchanged", 2, 9, unchangedArchive}, {"grown", 2, 9, grownArchive}} {
		benchmarks = append(benchmarks,
			benchmark{name: "archive/" + row.name, peer: archivePeer, target: row.target, rounds: row.rounds,
				prepare: func(s *setup) contest { return row.prepare(s, 0) }},
			benchmark{name: "archive/" + row.name + "-40ms", peer: archivePeer, target: 1, rounds: row.rounds,
				prepare: func(s *setup) contest { return row.prepare(s, slowRoundTrip) }})
	}
	// These two are limits in themselves, and do not scale.
	benchmarks = append(benchmarks,
		benchmark{name: "archive/100000-files", memoryMB: archiveMemoryMB, rounds: 1, prepare: manySmallFiles},
		benchmark{name: "archive/2GB-file", memoryMB: archiveMemoryMB, rounds: 1, prepare: oneLargeFile})
}

// archiveRace is a primary that copies another machine's transcripts, with hubsync and with rsync.
type archiveRace struct {
	*setup
	primary           *fleettest.Machine
	source            string
	oursDir, rsyncDir string
	files             []string
	lines             [][]byte
	random            *rand.Rand
}

func newArchiveRace(s *setup, roundTrip time.Duration) *archiveRace {
	f := s.fleet("alpha", "beta")
	primary, other := f.Machine("alpha"), f.Machine("beta")
	server := other.ServeOpenSSH()
	server.Authorize(primary)
	if roundTrip > 0 {
		server.SetLink(fleettest.Link{RoundTrip: roundTrip})
	}
	primary.Write(hub.ConfigFile,
		fmt.Sprintf("version: 1\nprimary: alpha\nmachines:\n  beta: {ssh: beta, root: %q}\n", other.Dir))
	r := &archiveRace{
		setup:    s,
		primary:  primary,
		random:   rand.New(rand.NewPCG(1, 2)),
		source:   filepath.Join(other.Home, ".claude", "projects"),
		oursDir:  primary.Path(hub.ArchiveDir),
		rsyncDir: filepath.Join(f.Dir, "rsync"),
	}
	r.inventLines()
	return r
}

// inventLines makes stock lines of prose. Drawn at random and given ids, they compress about four to one, as transcripts do.
func (r *archiveRace) inventLines() {
	words := make([]string, 4000)
	for i := range words {
		word := make([]byte, 2+r.random.IntN(9))
		for j := range word {
			word[j] = byte('a' + r.random.IntN(26))
		}
		words[i] = string(word)
	}
	common := rand.NewZipf(r.random, 1.3, 2, uint64(len(words)-1))
	for range 50_000 {
		var line []byte
		for range 20 + r.random.IntN(200) {
			line = append(append(line, words[common.Uint64()]...), ' ')
		}
		r.lines = append(r.lines, line)
	}
}

// grow appends about so many bytes of records to a transcript.
func (r *archiveRace) grow(file string, size int) {
	for size > 0 {
		var records bytes.Buffer
		for records.Len() < min(size, 16<<20) {
			fmt.Fprintf(&records,
				`{"type":"assistant","isSidechain":false,"userType":"external","cwd":"/srv/hub","gitBranch":"main","uuid":"%016x%016x","message":{"role":"assistant","content":[{"type":"text","text":"%s"}]}}`+"\n",
				r.random.Uint64(), r.random.Uint64(), r.lines[r.random.IntN(len(r.lines))])
		}
		r.primary.Append(file, records.String())
		size -= records.Len()
	}
}

// write makes transcripts that were last changed yesterday.
func (r *archiveRace) write(files, folders int, size func() int) {
	yesterday := time.Now().Add(-24 * time.Hour)
	for i := range files {
		file := filepath.Join(r.source, fmt.Sprintf("-srv-project-%d", i%folders),
			fmt.Sprintf("%016x%016x.jsonl", r.random.Uint64(), i))
		r.grow(file, size())
		r.Must(os.Chtimes(file, yesterday, yesterday))
		r.files = append(r.files, file)
	}
	r.flushDisk()
}

func (r *archiveRace) writeTranscripts() {
	r.write(2000*r.scale, 20*r.scale, func() int { return 1 + int(r.random.ExpFloat64()*150_000) })
}

func (r *archiveRace) pull() *exec.Cmd { return r.primary.Hubsync("archive", "pull", "beta") }

func (r *archiveRace) rsync() *exec.Cmd {
	return r.primary.Command("rsync", "-az", "-e", "ssh -F "+r.primary.SSHConfig(), "beta:"+r.source+"/", r.rsyncDir)
}

func (r *archiveRace) empty(dir string) {
	r.Must(os.RemoveAll(dir))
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

func coldArchive(s *setup, roundTrip time.Duration) contest {
	r := newArchiveRace(s, roundTrip)
	r.writeTranscripts()
	return contest{
		ours:  func(m *meter) { r.empty(r.oursDir); m.run(r.pull()) },
		peer:  func(m *meter) { r.empty(r.rsyncDir); m.run(r.rsync()) },
		agree: r.bothAgree,
	}
}

func warmArchiveRace(s *setup, roundTrip time.Duration) *archiveRace {
	r := newArchiveRace(s, roundTrip)
	r.writeTranscripts()
	r.primary.Must(r.pull())
	if !s.alone {
		r.primary.Must(r.rsync())
	}
	r.flushDisk()
	return r
}

func unchangedArchive(s *setup, roundTrip time.Duration) contest {
	r := warmArchiveRace(s, roundTrip)
	return contest{
		ours:  func(m *meter) { m.run(r.pull()) },
		peer:  func(m *meter) { m.run(r.rsync()) },
		agree: r.bothAgree,
	}
}

// grownArchive adds 20 kB to each of 20 transcripts before a round.
func grownArchive(s *setup, roundTrip time.Duration) contest {
	r := warmArchiveRace(s, roundTrip)
	return contest{
		ours: func(m *meter) {
			for _, file := range r.files[:20*r.scale] {
				r.grow(file, 20_000)
			}
			r.flushDisk()
			m.run(r.pull())
		},
		peer:  func(m *meter) { m.run(r.rsync()) },
		agree: r.bothAgree,
	}
}

// coldThenGrown is a first pull and a second one after a file has grown, timed together.
func (r *archiveRace) coldThenGrown() contest {
	return contest{
		ours: func(m *meter) {
			r.empty(r.oursDir)
			m.run(r.pull())
			r.grow(r.files[0], 20_000)
			m.run(r.pull())
		},
		agree: func() { r.same() },
	}
}

// manySmallFiles has 100,000 one-record files in a single folder, which is the worst case for a listing.
func manySmallFiles(s *setup) contest {
	r := newArchiveRace(s, 0)
	r.write(100_000, 1, func() int { return 1 })
	return r.coldThenGrown()
}

func oneLargeFile(s *setup) contest {
	r := newArchiveRace(s, 0)
	r.write(1, 1, func() int { return 2 << 30 })
	return r.coldThenGrown()
}
