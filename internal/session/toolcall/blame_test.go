package toolcall

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheErrorNamesTheProgramThatFailed(t *testing.T) {
	for _, tt := range [][3]string{
		{"rm -rf build && make", "make: *** [all] Error 2", "make"},
		{"rm -rf build && make", "rm: cannot remove 'build': Permission denied", "rm"},
		{"python run.py", "bash: line 1: python: command not found", "python"},
		{"python run.py", "(eval):1: command not found: python", "python"},
		{"python run.py", "sh: 1: python: not found", "python"},
		{"python run.py", "The term 'python' is not recognized as a name of a cmdlet", "python"},
		{"python run.py", "Traceback (most recent call last):", "run.py"},
		{"git commit -m x", "husky - pre-commit script failed (code 1)", "pre-commit lint"},
		{"git commit -m x", "husky ok\nfatal: failed to write commit object", "git commit"},
		{"cd src && go test ./...", "bash: line 1: cd: src: No such file or directory", "cd"},
		{"git fetch && helm upgrade x | tail", "Error: no release", "helm"},
		{"go test ./... | grep '--- FAIL'", "grep: unrecognized option\nusage: grep [-a]", "grep"},
		{"git stash && go test ./...", "fatal: a test's own log\nFAIL\tlib", "go test"},
	} {
		step := shellStep(tt[0], "Exit code 1\n"+tt[1])
		require.Equal(t, tt[2], strings.TrimSpace(step.Run+" "+string(step.Kind)), tt)
	}
}

func TestAFailingCheckBehindAPipeIsSeen(t *testing.T) {
	hides := func(command, output string) bool {
		return Call{Op: Shell, Command: command}.HidesFailure(func() string { return output })
	}
	for command, output := range map[string]string{
		"pytest -q | tail -1":               "=== 2 failed, 5 passed in 1s ===",
		"go build ./... 2>&1 | head":        "# example.com/lib\nlib/a.go:3:2: undefined: x",
		"cargo test 2>&1 | tail":            "test result: FAILED. 1 passed; 1 failed",
		"npx tsc --noEmit; echo done":       "a.ts(1,2): error TS2304: Cannot find name 'x'.\ndone",
		"npm run lint | tail":               "\x1b[31m✖ 3 problems (1 error, 2 warnings)\x1b[0m",
		"secrets run -- npm test | tail -3": "Tests:  1 failed, 9 total",
		"make | tail":                       "make: *** [all] Error 1",
	} {
		require.True(t, hides(command, output), command)
	}
	for command, output := range map[string]string{
		"pytest -q | tail -1":           "7 passed in 1s",
		"cargo test | tail":             "test result: ok. 4 passed; 0 failed",
		"npm test | tail":               "error: Database is down\n[queue] Task 3 failed: on purpose\n 9 pass\n 0 fail",
		"npm run lint | tail":           "✖ 2 problems (0 errors, 2 warnings)",
		"cat test.log | tail":           "--- FAIL: TestTide",
		"gh run view --log | grep test": "2 failed, 5 passed",
		"pytest":                        "2 failed, as the exit status would have said",
	} {
		require.False(t, hides(command, output), command)
	}
}

func TestAStoppedCallIsNoFailure(t *testing.T) {
	for text, want := range map[string]string{
		"The user doesn't want to proceed with this tool use.":           Rejected,
		"<tool_use_error>Sibling tool call errored</tool_use_error>":     Cancelled,
		"PreToolUse:Bash hook error: not on Fridays":                     Blocked,
		"Exit code 137\n[Request interrupted by user for tool use]":      Interrupted,
		"Exit code 1\nError: you lack permission to use this repository": "exit-status",
		"Exit code 1\ngh: Could not resolve to a Repository":             "not-found",
		"Exit code 6\ncurl: Could not resolve host: example.com":         "network",
		"Exit code 2\nerror: unrecognized subcommand 'x'":                "unknown-subcommand",
	} {
		require.Equal(t, want, ErrorClass(text), text)
		require.Equal(t, Stopped(text) == "", IsFailure(want), text)
	}
}
