// Command demo sets up two machines in a temporary folder, and follows one mistake from its first sighting to its end.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/dev/fleettest"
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
	f := fleettest.New(p, "desk", "laptop")
	f.Binary = binary
	desk, laptop := f.Machines[0], f.Machines[1]
	for _, m := range f.Machines {
		moveCheckout(p, m, "tides")
	}

	heading("A desk machine and a laptop join, each with one command in its clone of the project")
	desk.ServeSSH().Authorize(laptop)
	desk.InstallHubsync()
	show(desk, "This machine", "join", "--branch", "hubsync", "--ssh", "desk", "--no-schedule")
	show(laptop, "This machine", "join", "--no-schedule")

	heading("Four sessions on the laptop make the same mistake")
	for _, task := range tasks[:4] {
		stumble(newSession(p, laptop, task))
	}
	show(laptop, "", "insights")

	heading("The laptop's sessions go to the desk, whose nightly run files a work item")
	laptop.MustRun("lesson", "list") // These sessions ran no hook, which would have learned from them.
	laptop.MustRun("push")
	laptop.MustRun("archive", "push")
	desk.Now = laptop.Now
	desk.MustRun("nightly")
	show(desk, "", "wrk", "list")

	heading("A session on the desk makes that mistake for the first time, and the hook tells the model")
	told := hookAfterFailure(p, desk)
	if told == "" {
		p.Fatalf("the hook told the model nothing")
	}
	fmt.Println(indent(told))

	heading("The item is closed. Ten sessions later, the nightly says whether that helped")
	desk.MustRun("wrk", "done", "WRK-001")
	for _, task := range tasks[4:] {
		succeed(newSession(p, desk, task))
	}
	desk.InstallHubsync()
	desk.MustRun("nightly")
	show(desk, "Verdict", "report")

	heading("From the laptop, find a session that ran on the desk, and see what all of them cost")
	laptop.Now = desk.Now
	show(laptop, "", "sessions", "search", "daylight", "saving")
	show(laptop, "", "cost", "--by", "machine")
	fmt.Println("\nBoth machines were temporary, and are gone.")
}

// moveCheckout gives the clone the project's name, which is the same on both machines.
func moveCheckout(p *fleettest.Program, m *fleettest.Machine, name string) {
	moved := filepath.Join(m.Home, name)
	p.Must(os.Rename(m.Dir, moved))
	m.Dir = moved
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

// show runs hubsync as if it were typed on the machine, and prints the lines of its output that hold about.
func show(m *fleettest.Machine, about string, args ...string) {
	fmt.Printf("%s$ hubsync %s\n", m.Name, shellquote.Join(args...))
	lines := slices.DeleteFunc(strings.Split(m.MustRun(args...), "\n"), func(line string) bool {
		return line == "" || !strings.Contains(line, about)
	})
	fmt.Println(indent(strings.Join(lines, "\n")))
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
