// Command bench runs hubsync and the tool it replaces in turn on the same
// work, checks that their results agree, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"

	"hubsync/internal/dev/fleettest"
)

// benchmarks are the rows of the table.
var benchmarks = []benchmark{
	{"insights/all-history", "`jq -c .`", 2, insightsOfGenerated},
	{"insights/samples", "`jq -c .`", 2, insightsOfSamples},
	{"sessions/first-index", "", 1, firstIndex},
	{"sessions/search-rare", "`rg -ciF`", 21, search("deadlock")},
	{"sessions/search-common", "`rg -ciF`", 21, search("error")},
	{"sessions/cost", "ccusage", 5, costOfHistory},
	{"hook/turn", "bash and jq", 5, hookTurn},
	{"push/ssh", "git by hand", 9, pushAfterOthers},
	{"archive/50Mbit", "`rsync -az`", 3, coldArchive},
	{"growth/projects", "a tenth", 5, againstATenth(1000, manyProjects)},
	{"growth/show", "a tenth", 5, againstATenth(150<<20, firstScreen)},
	{"growth/wrk-new", "a tenth", 5, againstATenth(5000, newItem)},
}

// A benchmark is one row: some work, and a peer that does it too.
type benchmark struct {
	name    string // area/case, for -run
	peer    string // "" for a row that measures hubsync alone
	rounds  int    // timed rounds, after one that warms up and measures memory
	prepare func(*setup) contest
}

// setup is what a benchmark builds its data with. Everything is cleaned up after its row.
type setup struct {
	*fleettest.Program
	whole  *fleettest.Program // cleans up after the last row
	binary string             // the hubsync under test
	scale  int                // 1, or 10 for ten times the size
	alone  bool               // the peer does not run, so there is no result of its to agree with
}

// fleet returns a fleet that runs the binary under test.
func (s *setup) fleet(names ...string) *fleettest.Fleet {
	f := fleettest.New(s, names...)
	f.Binary = s.binary
	return f
}

// flushDisk keeps either side from paying for what was written before its turn.
func (s *setup) flushDisk() { s.Must(exec.Command("sync").Run()) }

// A contest is prepared work. Each side gets ready for its round, then hands its commands to the meter.
type contest struct {
	ours, peer func(*meter)
	agree      func()        // after each round, fails the setup unless both sides did the work
	note       func() string // anything else that was measured; may be nil
}

func main() {
	pattern := flag.String("run", "", "run only the benchmarks whose name matches this regular expression")
	scale := flag.Int("scale", 1, "multiply the size of the data")
	rounds := flag.Int("rounds", 0, "timed rounds of each benchmark, instead of its own number")
	alone := flag.Bool("alone", false, "run hubsync without its peer, to see how its time and memory grow with -scale")
	flag.Parse()

	allRan := true
	err := fleettest.Run(func(p *fleettest.Program) {
		wanted, err := regexp.Compile(*pattern)
		p.Must(err)
		built, err := fleettest.Build(p.TempDir())
		p.Must(err)
		fmt.Printf("%s/%s, %d cores, %s, scale %d\n\n%s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(),
			*scale, tableHeader)
		for _, b := range benchmarks {
			if !wanted.MatchString(b.name) {
				continue
			}
			if *rounds > 0 {
				b.rounds = *rounds
			}
			err := fleettest.Run(func(row *fleettest.Program) {
				fmt.Println(b.measure(&setup{row, p, built, *scale, *alone}))
			})
			if err != nil {
				allRan = false
				fmt.Fprintf(os.Stderr, "%s: %v\n", b.name, err)
			}
		}
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if err != nil || !allRan {
		os.Exit(1)
	}
}
