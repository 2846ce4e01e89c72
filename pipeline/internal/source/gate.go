package source

import (
	"cmp"
	"slices"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/project"
	"hubsync/internal/transcript"
)

// opening says what a transcript's first prompt was, which is how the agent step's sessions are known.
type opening byte

const (
	unopened    opening = iota
	ordinary            // a person's words
	stepCommand         // one of the agent step's commands, which a person can type too
	stepInput           // the JSON that the agent step is given
)

func openingOf(prompt string) opening {
	switch {
	case strings.Contains(prompt, `{"version":1,"prompt":"/`) && strings.Contains(prompt, `"earlier_phases":`):
		return stepInput
	case slices.Contains([]string{"/insights", "/reflect", "/knowledge", "/improve"}, prompt):
		return stepCommand
	}
	return ordinary
}

// recorded returns the project that hubsync's hook gave the session, or "" if no hook saw it.
func (a *accounts) recorded() (name string) {
	for _, s := range a.signals {
		if s.turn != nil && s.project != "" {
			return s.project
		}
		name = project.HubName // hooks that name no project ran only there
	}
	for _, s := range a.streams {
		name = cmp.Or(s.Project, name)
	}
	return name
}

// place finds the session's machine and project.
func (l *loader) place(a *accounts) {
	if at := slices.IndexFunc(a.signals, func(s *signal) bool { return s.turn != nil && s.machine != "" }); at >= 0 {
		a.machine = a.signals[at].machine
	}
	known := project.Session{Machine: a.machine, Recorded: a.recorded()}
	if main := a.transcript(); main != nil {
		known.Dir, known.Remote = main.Dir, main.Remote
	}
	a.project = l.gate.Place(known)
	// An old trace has whole paths and no folder.
	if a.project.Root == "" && a.project.IsHub() && len(a.streams) > 0 {
		machine, _ := l.Hub.Config.Lookup(a.machine)
		if a.machine == l.Hub.Machine.Name {
			a.project.Root = hubpath.Clean(l.Hub.MainRoot)
		} else if hubpath.IsAbsolute(machine.Root) && !strings.HasPrefix(machine.Root, "~") {
			a.project.Root = hubpath.Clean(machine.Root)
		}
	}
}

// admits is the privacy gate. A session that it turns away is counted, and nothing else.
func (l *loader) admits(a *accounts) bool {
	var count *int
	switch {
	case slices.Contains(l.forgotten, a.id):
		return false
	case l.isAgentStep(a):
		count = &l.log.AgentSteps
	case !a.project.Shared && !l.personal:
		count = &l.log.Private
	default:
		return true
	}
	if l.isInSpan(a) {
		*count++
	}
	return false
}

func (l *loader) isAgentStep(a *accounts) bool {
	main := a.transcript()
	if main == nil {
		return false
	}
	// The hook records a person's session in the hub, and nothing of the agent step's.
	unrecorded := a.project.IsHub() && a.machine == l.Hub.Machine.Name && a.recorded() == ""
	configured := len(l.Hub.Config.Pipeline.AgentCommand) > 0
	return main.Opening == stepInput || main.Opening == stepCommand && unrecorded && configured
}

func (l *loader) isInSpan(a *accounts) bool {
	return len(a.signals) > 0 || slices.ContainsFunc(a.streams, func(s *stream) bool {
		return s.Start <= l.span.now.UnixMilli()
	})
}

// nameOf names a damaged file, and reports whether the lines of that damage may be told too.
func (l *loader) nameOf(file transcript.File, d *digest) (name string, shared bool) {
	s := d.Cursor.Session
	switch {
	case l.personal:
		return file.Path, true
	case s.Dir == "":
		return shownName(file), true
	}
	placed := l.gate.Place(project.Session{Machine: file.Machine, Dir: s.Dir, Remote: s.Remote})
	if a := l.sessions[s.ID]; a != nil {
		placed = a.project
	}
	if !placed.Shared {
		return "a private session on " + file.Machine, false
	}
	return shownName(file), true
}
