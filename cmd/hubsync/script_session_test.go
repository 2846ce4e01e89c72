package main

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { storyCommands["turn"] = cmdTurn }

// turn SESSION[/SUBAGENT] PROMPT CALL... plays one turn through the real hook. A call
// is 'Read FILE', 'Edit FILE:FUNCTION' or '$ COMMAND', and one that ends in ! fails.
// A prompt that starts with /plan is made in plan mode.
func cmdTurn(ts *testscript.TestScript, _ bool, args []string) {
	type fields = map[string]any
	m := storyOf(ts).current
	session, agent, _ := strings.Cut(args[0], "/")
	common := fields{"session_id": session, "agent_id": agent, "cwd": m.Dir, "permission_mode": "default"}
	if strings.HasPrefix(args[1], "/plan") {
		common["permission_mode"] = "plan"
	}
	send := func(event string, own fields) {
		payload := maps.Clone(common)
		maps.Copy(payload, own)
		payload["hook_event_name"] = event
		input, err := json.Marshal(payload)
		ts.Check(err)
		m.Hook(input)
	}

	send("UserPromptSubmit", fields{"prompt": args[1], "agent_id": ""})
	for _, call := range args[2:] {
		call, failed := strings.CutSuffix(call, "!")
		tool, target, _ := strings.Cut(call, " ")
		file, function, _ := strings.Cut(target, ":")
		input := fields{"file_path": m.Path(file), "old_string": "def " + function + "():"}
		if tool == "$" {
			tool, input = "Bash", fields{"command": target}
		}
		payload := fields{"tool_name": tool, "tool_input": input}
		if failed {
			payload["error"] = "Exit code 1"
			send("PostToolUseFailure", payload)
		} else {
			send("PostToolUse", payload)
		}
	}
	send("Stop", fields{"agent_id": ""})
}
