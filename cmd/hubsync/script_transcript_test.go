package main

import (
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hubsync/internal/dev/fleettest"
)

func init() { storyCommands["transcript"] = cmdTranscript }

// transcript ID[/SUBAGENT] DIR ROW... adds to a session of Claude Code's in the current home folder, at the current
// time. A row is '> PROMPT', '$ COMMAND => OUTPUT', which takes two lines, the same with ! for a command that
// fails, or a reply. \n is a newline, \e an escape.
func cmdTranscript(ts *testscript.TestScript, _ bool, args []string) {
	now, err := time.Parse(time.RFC3339, ts.Getenv("HUBSYNC_NOW"))
	ts.Check(err)
	session := fleettest.NewTranscript(scriptT{ts}, ts.Getenv("HOME"), args[0], args[1], now)
	for _, row := range args[2:] {
		row = strings.NewReplacer(`\n`, "\n", `\e`, "\x1b").Replace(row)
		switch mark, text, _ := strings.Cut(row, " "); mark {
		case ">":
			session.Prompt(text)
		case "$":
			command, output, _ := strings.Cut(text, " => ")
			session.Run(command, output)
		case "!":
			command, output, _ := strings.Cut(text, " => ")
			session.Fail(command, "Exit code 1\n"+output)
		default:
			session.Reply(row)
		}
	}
}
