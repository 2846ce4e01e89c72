package main

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// history is a machine without a hub, and its sessions.
type history struct {
	machine  *fleettest.Machine
	projects string
	files    []string
}

func newHistory(s *setup) *history {
	m := s.fleet("alpha").Machine("alpha")
	return &history{machine: m, projects: filepath.Join(m.Home, ".claude", "projects")}
}

// sharedHistory is written once for all the rows that read it.
var sharedHistory *history

func historyFor(s *setup) *history {
	if sharedHistory == nil {
		lasting := *s
		lasting.Program = s.whole
		h := newHistory(&lasting)
		h.files = s.writeSessions(h.projects, s.scale*500<<20, h.machine.Now)
		s.flushDisk()
		sharedHistory = h
	}
	return sharedHistory
}

func (h *history) cache() string { return h.machine.Hub().CacheDir() }

// Generated sessions have long outputs and few calls. The samples have twice the calls in the same bytes.
func insightsOfGenerated(s *setup) contest {
	h := newHistory(s)
	h.files = newCorpus(s).fill(h.projects, s.scale*250<<20, h.machine.Now)
	return h.insights(s)
}

func insightsOfSamples(s *setup) contest {
	h := newHistory(s)
	h.files = s.writeSessions(h.projects, s.scale*250<<20, h.machine.Now)
	return h.insights(s)
}

func (h *history) insights(s *setup) contest {
	s.flushDisk()
	var found gjson.Result
	return contest{
		ours: func(m *meter) {
			found = gjson.Parse(m.output(h.machine.Hubsync("insights", "--all-history", "--json")))
		},
		peer: func(m *meter) { m.run(h.machine.Command("jq", append([]string{"-c", "."}, h.files...)...)) },
		agree: func() {
			if read := int(found.Get("files").Int()); read != len(h.files) {
				s.Fatalf("%d files were read, of %d", read, len(h.files))
			}
		},
		note: func() string { return fmt.Sprintf("%s sessions, %s calls", found.Get("sessions"), found.Get("calls")) },
	}
}

func firstIndex(s *setup) contest {
	h := historyFor(s)
	var cost string
	return contest{
		ours: func(m *meter) {
			s.Must(os.RemoveAll(h.cache()))
			cost = m.output(h.machine.Hubsync("cost", "--json"))
		},
		agree: func() {
			const sum = "total.output_tokens"
			first, again := gjson.Get(cost, sum).Int(), gjson.Get(h.machine.MustRun("cost", "--json"), sum).Int()
			if first == 0 || first != again {
				s.Fatalf("the first run counted %d tokens, and the second %d", first, again)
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

// search has ripgrep count the matches in each file, which is the least that ranking sessions takes.
func search(word string) func(*setup) contest {
	return func(s *setup) contest {
		h := historyFor(s)
		h.machine.MustRun("cost") // which waits for the whole index
		var ours, theirs string
		return contest{
			ours: func(m *meter) { ours = m.output(h.machine.Hubsync("sessions", "search", "--json", word)) },
			peer: func(m *meter) { theirs = m.output(h.machine.Command("rg", "-ciF", word, h.projects)) },
			// ripgrep also finds parts of words, and what the client records of a result beside what the model saw.
			agree: func() {
				found := gjson.Get(ours, "sessions").Array()
				lacksSnippet := func(session gjson.Result) bool { return !session.Get("hits.0.marks.0").Exists() }
				confirmed := func(session gjson.Result) bool { return strings.Contains(theirs, session.Get("id").Str) }
				if len(found) == 0 || slices.ContainsFunc(found, lacksSnippet) || !s.alone && !confirmed(found[0]) {
					s.Fatalf("the results for %s are not ripgrep's:\n%.2000s", word, ours)
				}
			},
			note: func() string { return fmt.Sprintf("`%s`, in %s sessions", word, gjson.Get(ours, "total")) },
		}
	}
}

func costOfHistory(s *setup) contest {
	ccusage := os.Getenv("HUBSYNC_BENCH_CCUSAGE")
	if ccusage == "" && !s.alone {
		s.Fatalf("needs ccusage; run it through `make bench`")
	}
	h := historyFor(s)
	h.machine.MustRun("cost")
	var ours, theirs float64
	return contest{
		ours: func(m *meter) { ours = gjson.Get(m.output(h.machine.Hubsync("cost", "--json")), "total.usd").Float() },
		peer: func(m *meter) {
			theirs = gjson.Get(m.output(h.machine.Command(ccusage, "claude", "daily", "--json", "--offline",
				"--mode", "calculate", "--timezone", "UTC")), "totals.totalCost").Float()
		},
		agree: func() {
			if ours == 0 || !s.alone && math.Abs(ours-theirs) > theirs/1000 {
				s.Fatalf("the cost is %.2f, and ccusage says %.2f", ours, theirs)
			}
		},
		note: func() string { return fmt.Sprintf("$%.2f / $%.2f", ours, theirs) },
	}
}
