package main

import (
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func init() { storyCommands["restrict"] = cmdRestrict }

// restrict NAME puts the key line from `join --json`, which is on stdout, before all others on a machine's SSH server.
// The server takes the first line that has a key.
func cmdRestrict(ts *testscript.TestScript, _ bool, args []string) {
	line := gjson.Get(ts.ReadFile("stdout"), "authorized_key").Str
	if line == "" {
		ts.Fatalf("join printed no key line")
	}
	storyOf(ts).servers[args[0]].AcceptFirst(line + "\n")
}
