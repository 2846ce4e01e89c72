package source

import (
	"strings"

	"hubsync/internal/mistake"
	"hubsync/internal/transcript"
)

// The kinds of Aside.
const (
	// AsideHook is a run of a hook. Its text is the event, a space, and the hook's program if that is known.
	AsideHook = "hook"
	// AsideRequest is a short text that the user typed. Only Personal has these.
	AsideRequest = "request"
)

// maxRequestBytes is more than anyone types again and again. What is longer is pasted, or a front end's.
const maxRequestBytes = 300

// asideOf returns what the digest keeps of any event, if anything. Its Time and Source are filled in later.
func asideOf(e *transcript.Event, words bool) (_ Aside, found bool) {
	typed := ""
	switch {
	case e.Kind == transcript.KindHook && mistake.IsName(e.Hook.Name):
		text := e.Hook.Name + " " + hookProgram(e.Hook.Command)
		return Aside{Kind: AsideHook, Text: text, Failed: e.Hook.Failed, Took: e.Hook.Took}, true
	case !words || e.Subagent != "":
	case e.Kind == transcript.KindPrompt:
		typed = e.Typed()
	case e.Kind == transcript.KindResult && e.Outcome == transcript.Rejected:
		_, typed, _ = strings.Cut(e.Text(), "user said:\n")
	}
	if typed == "" || len(typed) > maxRequestBytes || strings.HasPrefix(typed, "/") {
		return Aside{}, false
	}
	return Aside{Kind: AsideRequest, Text: strings.Clone(typed)}, true
}

// hookProgram returns "" for a hook that the client records by its status message, such as "Checking types...".
func hookProgram(command string) string {
	first, _, _ := strings.Cut(command, " ")
	if first != strings.ToLower(first) && !strings.ContainsAny(first, `/\=.`) {
		return ""
	}
	return mistake.Shape(command)
}
