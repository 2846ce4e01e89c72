package main

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func init() {
	benchmarks = append(benchmarks,
		// Two months of a hub that shell hooks wrote: 8,300 corrections (12 MB) in 60
		// files, 10,000 signals in 375, and 1,200 work items.
		benchmark{name: "learn/hub", rounds: 9, prepare: learnHub},
		// 1 GB of transcripts from three machines over 100 days, a fifth of them
		// subagents', with one line of 25 MB. A call takes some 8 KB over three lines.
		benchmark{name: "learn/all-history", prepare: learnAllHistory},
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
func (p primary) learn(m *meter, cmd *exec.Cmd) gjson.Result {
	p.machine.Git("reset", "--hard")
	p.machine.Git("clean", "-fd")
	p.flushDisk()
	m.run(cmd)
	twins, _ := filepath.Glob(p.machine.Path(hub.ReportsDir + "/*.json"))
	p.requireEqual("reports", len(twins), 1)
	return gjson.Parse(p.machine.Read(twins[0]))
}

func (p primary) requireEqual(what string, got, want any) {
	if got != want {
		p.Fatalf("%s: got %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func learnHub(s *setup) contest {
	p := newPrimary(s)
	writeOldHub(p.machine, s.scale)
	p.machine.Commit("Add two months of work")
	var report gjson.Result
	return contest{
		ours: func(m *meter) { report = p.learn(m, p.machine.Hubsync("learn")) },
		agree: func() {
			for _, count := range []string{"sources.corrections.records", "sources.session-signals.records"} {
				p.requireEqual(count+" were read", report.Get(count).Int() > 0, true)
			}
		},
	}
}

func learnAllHistory(s *setup) contest {
	// In a large history a random command also comes five times in a row, which is a loop but was not planted.
	const loops = `phases.0.findings.#(rule=="agent-loop")#|#(summary%"*stuck.md*")#|#`
	p := newPrimary(s)
	archive := writeTranscripts(p)
	var report gjson.Result
	return contest{
		ours:  func(m *meter) { report = p.learn(m, p.machine.Hubsync("learn", "--all-history")) },
		agree: func() { p.requireEqual("agent loops", report.Get(loops).Int(), int64(archive.loops)) },
		note:  func() string { return fmt.Sprintf("%d files, %d calls", len(archive.files), archive.calls) },
	}
}
