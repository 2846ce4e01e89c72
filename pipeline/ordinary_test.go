package pipeline_test

import (
	"fmt"
	"strings"

	"hubsync/internal/hub/records"
)

// Ordinary work goes at the rates of 344 real sessions of six people, with 26,320 calls. If a rule fires on it, the
// rule is wrong: change these only to match a new count.
const (
	testFails      = 0.19 // after a green run, or none; 23% of all runs
	testFailsAgain = 0.37
	lintFails      = 0.24
	editFails      = 0.039
	readFails      = 0.014
	commandFails   = 0.059
	refusals       = 0.0057 // of all calls
	nextPage       = 0.072  // of reads follow a read of the same file
	nextEdit       = 0.33   // of edits follow an edit of the same file
	forks          = 0.02   // of sessions
)

// sessionLengths has the middle of each tenth of the sessions, in calls.
var sessionLengths = []int{6, 13, 23, 34, 46, 60, 75, 99, 145, 241}

// The code is small, so that sessions keep meeting in the same functions.
const (
	modules   = 12
	functions = 8
)

const (
	redTest = "!FAILED tests/test_part.py::test_levels - AssertionError"
	refused = "!The user doesn't want to proceed with this tool use."
)

// worker makes up one session.
type worker struct {
	*simulation
	id             string
	calls          []string
	part, function int
}

func newWorker(s *simulation, id string) *worker {
	return &worker{simulation: s, id: id, part: s.random.IntN(modules)}
}

func (w *worker) chance(p float64) bool { return w.random.Float64() < p }

func (w *worker) file() string { return fmt.Sprintf("lib/part%d.py", w.part) }

// call makes a call that may be refused, or else fail with an error. It reports whether it failed.
func (w *worker) call(call string, failing float64, errorText string) (failed bool) {
	if w.chance(refusals) {
		call += refused
	} else if w.chance(failing) {
		call, failed = call+errorText, true
	}
	w.calls = append(w.calls, call)
	return failed
}

// correct records what the hook would.
func (w *worker) correct(kind records.CorrectionType, tool string) {
	w.Correct(w.Now, 1, records.Correction{File: w.file(), Type: kind, Tool: tool, SessionID: w.id})
}

func (w *worker) edit() {
	if w.call(fmt.Sprintf("Edit %s:f%d", w.file(), w.function), editFails, "!String to replace not found in file.") {
		w.correct(records.FailedEdit, "Edit")
		w.call("Read "+w.file(), 0, "")
		w.edit()
	}
}

// work returns the calls. The weights give the real shares: 27% reads, 12% searches, 17% edits, 4% tests, 3% lint runs,
// 2% commits, and other commands and tools for the rest.
func (w *worker) work() string {
	for length := sessionLengths[w.random.IntN(len(sessionLengths))]; len(w.calls) < length; {
		switch n := w.random.IntN(89); {
		case n < 25:
			w.read()
		case n < 37:
			w.call([]string{"Grep", "Glob"}[n%2], 0, "")
		case n < 47:
			w.function = w.random.IntN(functions)
			for w.edit(); w.chance(nextEdit); {
				w.edit()
			}
		case n < 50:
			for fails := testFails; w.call("$ pytest", fails, redTest); fails = testFailsAgain {
				w.correct(records.Test, "Bash")
				w.edit()
			}
		case n < 53:
			for w.call("$ ruff check", lintFails, "!F401 imported but unused") {
				w.correct(records.Lint, "Bash")
				w.edit()
			}
		case n < 55:
			w.call("$ git commit", 0, "")
			w.part = w.random.IntN(modules)
		case n < 80:
			w.command()
		default:
			w.call([]string{"Agent", "TodoWrite", "Skill review", "WebFetch"}[n%4], 0, "")
		}
	}
	return strings.Join(w.calls, ",")
}

func (w *worker) read() {
	if w.chance(readFails) {
		w.call(fmt.Sprintf("Read lib/guess%d.py", w.random.Int()), 1, "!File does not exist.")
		return
	}
	file := fmt.Sprintf("lib/part%d.py", w.random.IntN(modules))
	for page := 0; page == 0 || w.chance(nextPage); page++ {
		w.call(fmt.Sprintf("Read %s:%d", file, page), 0, "")
	}
}

func (w *worker) command() {
	commands := []string{"git status", "git diff", "git log", "ls", "grep -r", "cat", "python -c", "gh pr view", "make"}
	command := fmt.Sprintf("$ %s %d", commands[w.random.IntN(len(commands))], len(w.calls))
	w.call(command, commandFails, "!Exit code 1")
}
