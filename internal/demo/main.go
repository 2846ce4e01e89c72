// Command demo builds a three-machine fleet in a temporary folder and takes the real binary once around the loop.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/fleettest"
)

func main() {
	if err := fleettest.Run(demonstrate); err != nil {
		fmt.Fprintln(os.Stderr, "the demo failed:", err)
		os.Exit(1)
	}
}

func demonstrate(p *fleettest.Program) {
	binary, err := fleettest.Build(p.TempDir())
	p.Must(err)
	f := fleettest.New(p, "alpha", "beta", "gamma")
	f.Binary = binary
	alpha, contributors := f.Machines[0], f.Machines[1:]
	for _, m := range f.Machines {
		useScratchCrontab(p, m, filepath.Dir(binary))
	}

	heading("alpha sets up the hub, and beta and gamma join it")
	alpha.Write("lib/tide.py", "def height(t):\n    return 0\n")
	alpha.Write("tests/test_tide.py", "from lib.tide import height\n")
	show(p, alpha, "init")
	alpha.Commit("Set up hubsync")
	alpha.MustRun("push")
	alpha.MustRun("schedule", "install")
	for _, m := range contributors {
		m.MustRun("pull")
		m.MustRun("init")
		m.Commit("Join the fleet")
		m.MustRun("push")
		m.ServeSSH().Authorize(alpha)
	}

	heading("Three weeks of sessions, in which lib/tide.py needs more and more attempts")
	for week, attempts := range []int{6, 8, 11} {
		for _, m := range contributors {
			m.Now = fleettest.Start.AddDate(0, 0, 7*week)
			fmt.Printf("%s, week %d: %d edits and failing test runs go through `hubsync hook`\n", m.Name, week+1, attempts)
			work(p, m, attempts)
		}
	}

	heading("Each machine publishes its records, and keeps its unfinished work to itself")
	for _, m := range contributors {
		m.Write("notes.txt", "not ready to share\n")
		show(p, m, "push")
	}

	heading("At night, alpha archives their sessions and learns from them")
	alpha.Now = fleettest.Start.AddDate(0, 0, 15)
	show(p, alpha, "nightly")

	heading("In the morning, any machine has the report and the items")
	reader := contributors[0]
	reader.Now = alpha.Now
	reader.MustRun("pull")
	show(p, reader, "report")
	show(p, reader, "wrk", "show", gjson.Get(reader.MustRun("wrk", "list", "--json"), "items.0.id").String())
	show(p, reader, "status")
	fmt.Println("\nThe fleet was temporary, and is gone.")
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

// show runs hubsync as if it were typed on the machine.
func show(p *fleettest.Program, m *fleettest.Machine, args ...string) {
	fmt.Printf("\n%s$ hubsync %s\n", m.Name, strings.Join(args, " "))
	cmd := m.Hubsync(args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	p.Must(cmd.Run())
}

// useScratchCrontab puts a stand-in on the fleet's PATH, because the real crontab ignores $HOME.
func useScratchCrontab(p *fleettest.Program, m *fleettest.Machine, binDir string) {
	m.Write(filepath.Join(m.Home, "crontab"), "")
	script := "#!/bin/sh\nif [ \"$1\" = -l ]; then cat \"$HOME/crontab\"; else cat >\"$HOME/crontab\"; fi\n"
	p.Must(os.WriteFile(filepath.Join(binDir, "crontab"), []byte(script), 0o755))
}
