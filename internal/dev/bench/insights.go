package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

func init() {
	// A newcomer's first run: 1 GB of their own transcripts, and no cache.
	benchmarks = append(benchmarks, benchmark{
		name: "insights/all-history", peer: "`jq -c .`", rounds: 2, prepare: firstInsights,
	})
}

func firstInsights(s *setup) contest {
	const historyBytes, sessionBytes = 1 << 30, 1 << 20
	p := primary{s, s.fleet("alpha").Machine("alpha")}
	projects := filepath.Join(p.machine.Home, ".claude", "projects")
	files := newCorpus(s).fill(projects, s.scale*historyBytes, sessionBytes, p.machine.Now)
	var found gjson.Result
	return contest{
		ours: func(m *meter) {
			s.Must(os.RemoveAll(p.machine.Hub().CacheDir()))
			var output strings.Builder
			cmd := p.machine.Hubsync("insights", "--all-history", "--json")
			cmd.Stdout = &output
			m.run(cmd)
			found = gjson.Parse(output.String())
		},
		peer:  func(m *meter) { m.run(p.machine.Command("jq", append([]string{"-c", "."}, files...)...)) },
		agree: func() { p.requireEqual("files read", found.Get("files").Int(), int64(len(files))) },
		note: func() string {
			return fmt.Sprintf("%d sessions, %d calls", found.Get("sessions").Int(), found.Get("calls").Int())
		},
	}
}
