package lesson

import (
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// failure is a failed call that may still be cured, with what has happened since.
type failure struct {
	Seen Observation
	Was  toolcall.Command `json:",omitzero"`
	Hint string           `json:",omitempty"` // see toolcall.Call
	Next string           `json:",omitempty"` // the command that a failed cd was for
	// Unproven marks what only a cure shows to be a mistake. It is not observed before that.
	Unproven bool `json:",omitempty"`

	Age   int      `json:",omitempty"` // in calls
	Steps []string `json:",omitempty"` // the commands that prepared something, as they are spelled
	// Formatted is set if one of the Steps was a formatter.
	Formatted bool `json:",omitempty"`
	// Changed is set once something else may have cured the call, such as an edit.
	Changed bool `json:",omitempty"`
}

func (f *failure) cured(fix Fix) (seen []Observation) {
	if f.Formatted && fix.Way == First {
		f.Seen.Mistake, f.Unproven = toolcall.Mistake{Kind: toolcall.Unformatted, Program: f.Was.Typed()}, true
	}
	if f.Unproven {
		seen = append(seen, f.Seen)
	}
	cure := f.Seen
	cure.Event, cure.Fix = Cured, fix
	return append(seen, cure)
}

// follow takes in a later call. The failure is settled once a call has done its job, with a fix or without.
func (f *failure) follow(call toolcall.Call) (fix Fix, settled bool) {
	m := f.Seen.Mistake
	if !worked(call) {
		return f.followFailed(call)
	}
	switch call.Op {
	case toolcall.Edit:
		f.Changed = true
		if call.File == m.Name {
			return Fix{}, true
		}
	case toolcall.Subagent:
		f.Changed = true
	}
	if fix = f.otherName(call); fix.Way != "" {
		return fix, true
	}
	for _, c := range call.Commands {
		if m.Kind == toolcall.Unformatted && c.Formats() && !isElsewhere(c, call) &&
			!c.IsHarmful() && c.Cover != toolcall.Hidden {
			return Fix{First, whole(c)}, true
		}
		fix, same := f.difference(c)
		if isElsewhere(c, call) && (fix.Way == "" || reachOf(f.Seen, fix) == ofProject) {
			continue // It may be another project's.
		}
		switch {
		case !same || c.Cover == toolcall.Hidden:
			f.note(c)
		case call.Escalated && f.isVague(), c.IsHarmful() && (!f.Was.IsHarmful() || fix.Way != Without && fix.Way != Inside):
			return Fix{}, true
		case fix.Way == "":
			return f.preparation(), true
		case f.Changed && f.isVague():
			return Fix{}, true
		default:
			return fix, true
		}
	}
	return Fix{}, false
}

// followFailed takes in a call that failed too. It may have got further, as a test does that now finds its program.
func (f *failure) followFailed(call toolcall.Call) (fix Fix, settled bool) {
	if call.Outcome != toolcall.Failed {
		return Fix{}, false
	}
	m := f.Seen.Mistake
	for _, c := range call.Commands[:min(call.At, len(call.Commands))] {
		if !isElsewhere(c, call) {
			f.note(c)
		}
	}
	ran := call.Mistake.Kind == "" || call.Doubtful ||
		call.Mistake.Kind == toolcall.NoModule || call.Mistake.Kind == toolcall.Unformatted
	if ran && (m.Kind == toolcall.NoProgram || m.Kind == toolcall.Stub) && f.Was.Head == m.Name {
		c := call.Culprit()
		if fix, same := f.difference(c); same && fix.Way == Instead && toolcall.IsInterpreter(fix.Name) {
			return fix, true
		}
	}
	if c := call.Culprit(); ran && m.Kind == toolcall.NoTask && m.IsRepeatedBy(c) && c.Dir != f.Was.Dir {
		return Fix{Inside, c.Dir}, true
	}
	return Fix{}, false
}

// isVague reports whether the error did not say what was wrong, so that only an exact retry shows what cured it.
func (f *failure) isVague() bool {
	kind := f.Seen.Mistake.Kind
	return kind == toolcall.Unforeseen || kind == toolcall.Unprepared || kind == toolcall.BadWord
}

// prepares reports whether a command installs, generates, builds or starts what others need.
func prepares(c toolcall.Command) bool {
	purpose := c.Purpose()
	// These build whatever their tests need by themselves.
	isNeedless := purpose == toolcall.Build && text.OneOf(c.Program, "go", "cargo", "dotnet", "swift")
	return (purpose == toolcall.Prepare || purpose == toolcall.Build) && !c.Installs() && !isNeedless &&
		(c.Script == "" || c.Args == 0 || c.Program == "source" || c.Sub != "") &&
		!text.OneOf(c.Shape(), "git fetch", "git pull")
}

// note takes in a command that ran between the failure and the call that worked.
func (f *failure) note(c toolcall.Command) {
	// The error asked for it, or it is another verb of the same tool of the project's own.
	isAsked := f.Hint != "" && (f.Hint == c.Typed() || f.Hint == join(c.Typed(), c.Word))
	isSibling := c.Program == f.Was.Program && c.Sub != "" && c.Sub != f.Was.Sub && c.Word == "" &&
		!toolcall.IsSharedTool(c.Program) && text.OneOf(c.Sub, "unlock", "refresh", "renew", "connect", "seed")
	switch {
	case c.Program == "set" && c.HasFlag("-a"):
		f.Steps = with(f.Steps, "set -a") // It makes the source that follows export what it sets.
	case c.Purpose() <= toolcall.Look && !isAsked, c.Typed() == f.Was.Typed() && c.Word == f.Was.Word:
	case c.IsHarmful() || c.Installs():
		f.Changed, f.Steps = true, nil
	case isAsked && c.Word != "" && strings.HasSuffix(f.Hint, " "+c.Word):
		f.Steps = with(f.Steps, withWord(c))
	case prepares(c) || isSibling || isAsked:
		if c.Formats() && !f.isVague() {
			return
		}
		f.Steps, f.Formatted = with(f.Steps, whole(c)), f.Formatted || c.Formats()
	case c.Purpose() == toolcall.Act && f.isVague():
		f.Changed = true
	}
}

// whole returns a command as it is advised.
func whole(c toolcall.Command) string {
	if c.Program == "source" {
		return "source " + c.File // Without a file this is no valid fix.
	}
	return join(c.Front, c.Spelled)
}

// withWord is whole for a command whose first argument is known to be a subcommand.
func withWord(c toolcall.Command) string {
	program := firstWord(c.Spelled)
	rest, found := strings.CutPrefix(c.Spelled, join(program, c.Sub)+" "+toolcall.AnyValue)
	if !found || c.Word == "" {
		return whole(c)
	}
	return join(c.Front, join(program, c.Sub)+" "+c.Word+rest)
}

// preparation returns what ran between the failure and the same call's success, if nothing else can have cured it.
func (f *failure) preparation() Fix {
	m := f.Seen.Mistake
	const maxSteps = 2
	if f.Changed || len(f.Steps) == 0 || len(f.Steps) > maxSteps || !teachings[m.Kind].prepared ||
		f.Steps[len(f.Steps)-1] == "set -a" {
		return Fix{}
	}
	return Fix{First, strings.Join(f.Steps, " && ")}
}
