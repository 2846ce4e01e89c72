package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
)

func init() {
	benchmarks = append(
		benchmarks,
		// Two months of a hub that shell hooks wrote: 8,300 corrections (12 MB) in 60
		// files, 10,000 signals in 375, and 1,200 work items, which jq does not read.
		benchmark{name: "learn/hub", peer: "`jq -c .`", target: 3, memoryMB: 150, prepare: learnHub},
		// 1 GB of transcripts from three machines over 100 days, a fifth of them
		// subagents', with one line of 25 MB. A call takes some 8 KB over three lines.
		benchmark{
			name:     "learn/all-history",
			peer:     "`jq -c .`",
			target:   10,
			memoryMB: 200,
			rounds:   2,
			prepare:  learnAllHistory,
		},
		// The same archive after another 10 MB: half in new sessions, half added to yesterday's.
		benchmark{name: "learn/next-night", peer: "its first run", target: 15, prepare: learnNextNight},
	)
}

// primary is a hub on which every run of learn starts from the same commit.
type primary struct {
	*setup
	machine *fleettest.Machine
}

func newPrimary(s *setup) primary {
	m := s.fleet("alpha").Machine("alpha")
	// The generated sessions ran in /srv/hub, which is no checkout on this machine.
	m.Write(hub.ConfigFile, "version: 1\nprimary: alpha\nprojects: {tides: {paths: [/srv/hub]}}\n")
	m.Write(".gitignore", hub.ArchiveDir+"\n")
	m.Commit("Set up the hub")
	return primary{s, m}
}

// learn returns the JSON twin of the run's report.
func (p primary) learn(m *meter, flags ...string) gjson.Result {
	p.machine.Git("reset", "--hard")
	p.machine.Git("clean", "-fd")
	p.flushDisk()
	m.run(p.machine.Hubsync(append([]string{"learn"}, flags...)...))
	twins, _ := filepath.Glob(p.machine.Path(hub.ReportsDir + "/*.json"))
	p.requireEqual("reports", len(twins), 1)
	return gjson.Parse(p.machine.Read(twins[0]))
}

// jq reads the files, and returns how many records it printed.
func (p primary) jq(m *meter, files []string) int64 {
	var lines lineCounter
	cmd := exec.Command("jq", append([]string{"-c", "."}, files...)...)
	cmd.Dir, cmd.Stdout = p.machine.Dir, &lines
	m.run(cmd)
	return int64(lines)
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}

// agreeWithPeer is requireEqual for a result of the peer's.
func (p primary) agreeWithPeer(what string, ours, theirs any) {
	if !p.alone {
		p.requireEqual(what, ours, theirs)
	}
}

func (p primary) requireEqual(what string, got, want any) {
	if got != want {
		p.Fatalf("%s: got %.200v, want %.200v", what, got, want)
	}
}

func learnHub(s *setup) contest {
	p := newPrimary(s)
	files := writeOldHub(p.machine, s.scale)
	p.machine.Commit("Add two months of work")
	var report gjson.Result
	var records int64
	return contest{
		ours: func(m *meter) { report = p.learn(m) },
		peer: func(m *meter) { records = p.jq(m, files) },
		agree: func() {
			p.agreeWithPeer("records",
				report.Get("sources.corrections.records").Int()+report.Get("sources.session-signals.records").Int(), records)
		},
	}
}

const loopsFound = `phases.0.findings.#(rule=="agent-loop")#|#`

func learnAllHistory(s *setup) contest {
	p := newPrimary(s)
	archive := writeTranscripts(p)
	var report gjson.Result
	var records int64
	return contest{
		ours: func(m *meter) { report = p.learn(m, "--all-history") },
		peer: func(m *meter) { records = p.jq(m, archive.files) },
		agree: func() {
			p.agreeWithPeer("records", report.Get("sources.raw-sessions.records").Int(), records)
			p.requireEqual("agent loops", report.Get(loopsFound).Int(), int64(archive.loops))
		},
		note: func() string { return fmt.Sprintf("%d files, %d calls", len(archive.files), archive.calls) },
	}
}

func learnNextNight(s *setup) contest {
	p := newPrimary(s)
	archive := writeTranscripts(p)
	p.learn(&meter{setup: s})
	var warm, cold gjson.Result
	return contest{
		ours: func(m *meter) {
			archive.addADay()
			warm = p.learn(m)
		},
		peer: func(m *meter) {
			s.Must(os.RemoveAll(p.machine.Hub().Private("cache")))
			cold = p.learn(m)
		},
		agree: func() {
			for _, part := range []string{"sources", "phases.#.findings"} {
				p.agreeWithPeer(part, warm.Get(part).Raw, cold.Get(part).Raw)
			}
		},
	}
}
