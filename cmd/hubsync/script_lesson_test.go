package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func init() {
	storyCommands["remember"] = cmdRemember
	storyCommands["starts"] = cmdStarts
	storyCommands["tries"] = cmdTries
}

// remember VARIABLE PATH sets a variable to the value at a gjson path of stdout.
func cmdRemember(ts *testscript.TestScript, _ bool, args []string) {
	value := gjson.Get(ts.ReadFile("stdout"), args[1]).String()
	if value == "" {
		ts.Fatalf("stdout has nothing at %s", args[1])
	}
	ts.Setenv(args[0], value)
}

// starts SESSION puts in stdout what the hook answers when a session starts in the current folder. It starts as
// after a compaction, which is told the same and leaves no sync running.
func cmdStarts(ts *testscript.TestScript, _ bool, args []string) {
	askHook(ts, arguments{"hook_event_name": "SessionStart", "session_id": args[0], "source": "compact"})
}

// tries COMMAND puts in stdout what the hook answers before a shell call in the current folder.
func cmdTries(ts *testscript.TestScript, _ bool, args []string) {
	askHook(ts, arguments{
		"hook_event_name": "PreToolUse", "session_id": "trying", "tool_name": "Bash", "tool_use_id": args[0],
		"tool_input": arguments{"command": args[0]},
	})
}

func askHook(ts *testscript.TestScript, payload arguments) {
	payload["cwd"] = ts.MkAbs(".")
	input, err := json.Marshal(payload)
	ts.Check(err)
	cmd := exec.Command("hubsync", "hook")
	cmd.Dir, cmd.Stdin = ts.MkAbs("."), bytes.NewReader(input)
	for _, name := range []string{"HOME", "USERPROFILE", "PATH", "TZ", "HUBSYNC_MACHINE", "HUBSYNC_NOW"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	output, err := cmd.Output()
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), string(output))
}
