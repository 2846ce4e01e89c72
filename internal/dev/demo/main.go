// Command demo sets up two machines in a temporary folder, and carries on at one with what was begun at the other.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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
	desk.ServeSSH().Authorize(laptop)
	desk.InstallHubsync()
	hubURL := filepath.Join(f.Dir, "hub.git")
	desk.Git("init", "--quiet", "--bare", hubURL)
	t := terminal{strings.NewReplacer(desk.Home, "~", laptop.Home, "~", hubURL, "/srv/hub.git")}

	heading("Before any set-up, hubsync finds what keeps going wrong in the laptop's past sessions")
	for _, task := range pastTasks {
		stumble(p, laptop, task)
	}
	t.show(laptop, `^Read|Fix:|check`, "insights")

	heading("The desk joins, and moves its hub to an empty private repository. The laptop joins that")
	desk.Now = laptop.Now
	desk.InstallHubsync()
	t.show(desk, "^The hub stays", "join", "--no-schedule")
	t.show(desk, "This machine", "join", hubURL, "--ssh", "desk", "--no-schedule")
	t.show(laptop, "This machine", "join", hubURL, "--no-schedule")

	heading("On the laptop you share your set-up, write a rule, and leave a task half done")
	laptop.Write(filepath.Join(laptop.Home, ".claude", "CLAUDE.md"), "Answer briefly.\n")
	t.show(laptop, `^ +add`, "profile", "on")
	t.show(laptop, ".", "lesson", "add", "Add packages with npm here.", "--forbid", "yarn add")
	laptop.Write("spring.ts", "export function isSpringTide(day: Date) {}\n")
	finishTurn(p, laptop, "Warn of spring tides")
	laptop.MustRun("push")
	laptop.MustRun("archive", "push")

	heading("At the desk you carry on with that session, its uncommitted file and your set-up")
	desk.MustRun("pull")
	t.show(desk, `^ +add`, "profile", "on")
	t.show(desk, ".", "sessions", "resume", "--last", "--print")
	fmt.Println("desk$ git -C ~/tides.worktrees/main-resumed status --short")
	fmt.Println(indent(desk.Git("-C", desk.Dir+".worktrees/main-resumed", "status", "--short")))

	heading("A new session at the desk is told your rule and what the laptop learned, and its `yarn add` is refused")
	start := tell(p, desk, event{Name: "SessionStart"})
	fmt.Println(indent(start.Get("hookSpecificOutput.additionalContext").Str))
	call := tell(p, desk, event{Name: "PreToolUse", Tool: "Bash", Input: &shellCall{"yarn add dayjs"}})
	fmt.Println(indent(call.Get("hookSpecificOutput.permissionDecision").Str + ": " +
		call.Get("hookSpecificOutput.permissionDecisionReason").Str))

	heading("Every machine's sessions are one search away")
	t.show(desk, ".", "sessions", "search", "daylight", "saving")
	t.show(desk, ".", "cost", "--by", "machine")
	fmt.Println("\nBoth machines were temporary, and are gone.")
}

// moveCheckout gives the clone the project's name, which is the same on both machines.
func moveCheckout(p *fleettest.Program, m *fleettest.Machine, name string) {
	moved := filepath.Join(m.Home, name)
	p.Must(os.Rename(m.Dir, moved))
	m.Dir = moved
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

// terminal prints commands and their output, with short names for the temporary folders.
type terminal struct{ shorten *strings.Replacer }

// show runs hubsync as if it were typed on the machine, and prints the lines of its output that match a pattern.
func (t terminal) show(m *fleettest.Machine, pattern string, args ...string) {
	fmt.Printf("%s$ hubsync %s\n", m.Name, t.shorten.Replace(shellquote.Join(args...)))
	wanted := regexp.MustCompile(pattern)
	for line := range strings.SplitSeq(m.MustRun(args...), "\n") {
		if wanted.MatchString(line) {
			fmt.Println(indent(t.shorten.Replace(line)))
		}
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
