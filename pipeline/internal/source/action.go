package source

import (
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
	"hubsync/internal/transcript"
)

// knownCalls remembers what was made of calls. Sessions run the same tests again and again, and parsing is slow.
type knownCalls map[placedCall]*knownCall

const maxKnownCalls, maxKnownBytes = 1 << 10, 1 << 9

type placedCall struct {
	tool, command, path, skill string
	dir                        string
}

type knownCall struct {
	mistake.Parsed
	quiet Action // if it went well, and its output told nothing
}

func (known knownCalls) of(call *transcript.Call) *knownCall {
	key := placedCall{call.Tool, call.Command, call.Path, call.Skill, call.Dir}
	found := known[key]
	if found != nil {
		return found
	}
	found = &knownCall{quiet: actionOf(call, "", ""), Parsed: mistake.Parse(mistake.Call{
		Tool: call.Tool, Command: call.Command, File: call.Path, Name: call.Skill, Dir: call.Dir,
	})}
	found.quiet.Detail = found.Observe("", false).Pack()
	if len(known) == maxKnownCalls {
		clear(known)
	}
	if len(call.Command) < maxKnownBytes {
		known[key] = found
	}
	return found
}

func actionOf(call *transcript.Call, class, output string) Action {
	step, _ := call.Step(hubpath.Place{Cwd: call.Dir}, class, output)
	return Action{Step: step, Op: call.Op}
}

// finished returns the action of a call, given its result.
func (d *digester) finished(e *transcript.Event) Action {
	failed := e.Outcome == transcript.Failed
	if !failed && e.Call.Op != toolcall.Shell {
		return actionOf(e.Call, string(e.Outcome), "")
	}
	known := d.known.of(e.Call)
	action, output := known.quiet, ""
	switch {
	case failed:
		output = e.Ends(transcript.OutputEndBytes)
		action = actionOf(e.Call, toolcall.FailureClass(output), output)
	// What a refused call answers is not the command's doing.
	case e.Outcome != transcript.Succeeded:
		action = actionOf(e.Call, string(e.Outcome), "")
	// Only among several commands can one fail unnoticed.
	case strings.ContainsAny(e.Call.Command, "|;&\n"):
		output = e.Ends(transcript.OutputEndBytes)
	default:
		return action
	}
	seen := known.Observe(output, failed)
	if !d.personal {
		seen.Quote = ""
	}
	action.Detail = seen.Pack()
	return action
}
