package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

const historyBytes = 500 << 20

func init() {
	benchmarks = append(benchmarks, benchmark{name: "sessions/first-index", rounds: 1, prepare: firstIndex})
	// Each time includes the start of the process and the check that the index is up to date.
	for _, row := range []struct {
		name, query string
	}{
		{"rare-word", "Hamming"},
		{"phrase", `"permission denied"`},
		{"common-word", "error"},
		{"commonest-word", "the"},
		{"path", "internal/ssa/rewrite.go"},
	} {
		benchmarks = append(benchmarks, benchmark{
			name: "sessions/search-" + row.name, peer: "`rg -ciF`", rounds: 21,
			prepare: func(s *setup) contest { return searchHistory(s, row.query) },
		})
	}
	benchmarks = append(benchmarks,
		benchmark{name: "sessions/cost", peer: "ccusage 20.0.24", prepare: costHistory})
}

// history is a machine without a hub, with sessions of about 1 MB each.
type history struct {
	*corpus
	machine  *fleettest.Machine
	projects string
}

// sharedHistory is written once for all the rows that read it.
var sharedHistory *history

func historyFor(s *setup) *history {
	if sharedHistory == nil {
		lasting := *s
		lasting.Program = s.whole
		m := lasting.fleet("alpha").Machine("alpha")
		h := &history{newCorpus(s), m, filepath.Join(m.Home, ".claude", "projects")}
		h.fill(h.projects, historyBytes*s.scale, 1<<20, m.Now)
		s.flushDisk()
		sharedHistory = h
	}
	return sharedHistory
}

func (h *history) cache() string { return h.machine.Hub().CacheDir() }

// output runs a command under the meter, and returns what it printed.
func (m *meter) output(cmd *exec.Cmd) string {
	var out bytes.Buffer
	cmd.Stdout = &out
	m.run(cmd)
	return out.String()
}

func firstIndex(s *setup) contest {
	h := historyFor(s)
	var listed string
	return contest{
		ours: func(m *meter) {
			s.Must(os.RemoveAll(h.cache()))
			listed = m.output(h.machine.Hubsync("sessions", "list", "--json"))
		},
		agree: func() {
			if total := int(gjson.Get(listed, "total").Int()); total != h.sessions {
				s.Fatalf("%d sessions are listed, of %d", total, h.sessions)
			}
		},
		note: func() string {
			share := float64(folderBytes(s, h.cache())) / float64(folderBytes(s, h.projects))
			return fmt.Sprintf("%.1f%% of the raw size", 100*share)
		},
	}
}

func folderBytes(s *setup, dir string) (size int64) {
	s.Must(filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	return size
}

// searchHistory has ripgrep count the matches in each file, which is the least that ranking sessions takes.
func searchHistory(s *setup, query string) contest {
	h := historyFor(s)
	h.machine.MustRun("sessions", "list")
	var ours, theirs string
	return contest{
		ours: func(m *meter) { ours = m.output(h.machine.Hubsync("sessions", "search", "--json", query)) },
		peer: func(m *meter) {
			theirs = m.output(h.machine.Command("rg", "-ciF", strings.Trim(query, `"`), h.projects))
		},
		// ripgrep also finds parts of words, and what the client records of a result beside what the model saw.
		agree: func() {
			found := gjson.Get(ours, "sessions").Array()
			lacksSnippet := func(session gjson.Result) bool { return !session.Get("hits.0.marks.0").Exists() }
			confirmed := func(session gjson.Result) bool { return strings.Contains(theirs, session.Get("id").Str) }
			if len(found) == 0 || slices.ContainsFunc(found, lacksSnippet) || !s.alone && !confirmed(found[0]) {
				s.Fatalf("the results for %s are not ripgrep's:\n%.2000s", query, ours)
			}
		},
		note: func() string { return fmt.Sprintf("in %s of %d sessions", gjson.Get(ours, "total"), h.sessions) },
	}
}

func costHistory(s *setup) contest {
	ccusage := os.Getenv("HUBSYNC_BENCH_CCUSAGE")
	if ccusage == "" && !s.alone {
		s.Fatalf("needs ccusage; run it through `make bench`")
	}
	h := historyFor(s)
	h.machine.MustRun("sessions", "list")
	var ours, theirs string
	return contest{
		ours: func(m *meter) { ours = m.output(h.machine.Hubsync("cost", "--json")) },
		peer: func(m *meter) {
			theirs = m.output(h.machine.Command(ccusage,
				"claude", "daily", "--json", "--offline", "--mode", "calculate", "--timezone", "UTC"))
		},
		agree: func() {
			if output := gjson.Get(ours, "total.output_tokens").Int(); output != h.outputTokens {
				s.Fatalf("%d output tokens are counted, of %d", output, h.outputTokens)
			}
			usd, theirUSD := gjson.Get(ours, "total.usd").Float(), gjson.Get(theirs, "totals.totalCost").Float()
			if !s.alone && math.Abs(usd-theirUSD) > 0.01 {
				s.Fatalf("the cost is %.2f, and ccusage says %.2f", usd, theirUSD)
			}
		},
	}
}
