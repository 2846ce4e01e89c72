package source

import (
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
	"hubsync/internal/transcript"
)

// detail returns what the digest keeps of a finished call, beside its step. output is the
// ends of what a shell call or a failure printed. With words, it may keep private text.
func detail(result *transcript.Event, output string, _ bool) string {
	call := result.Call
	if call.Op != toolcall.Shell && result.Outcome != transcript.Failed {
		return ""
	}
	return mistake.Observe(mistake.Call{
		Tool: call.Tool, Command: call.Command, File: call.Path, Name: call.Skill, Dir: call.Dir,
		Output: output, Failed: result.Outcome == transcript.Failed,
	}).Pack()
}

// asides returns what the digest keeps of any event. Their Time and Source are filled in later.
func asides(e *transcript.Event, _ bool) []Aside {
	if e.Kind != transcript.KindHook {
		return nil
	}
	return []Aside{{Kind: "hook", Text: e.Hook.Name, Failed: e.Hook.Failed, Took: e.Hook.Took}}
}
