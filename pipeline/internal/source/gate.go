package source

import (
	"cmp"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
)

// prompt says what a transcript's first prompt was, which is how the agent step's sessions are known.
type prompt byte

const (
	noPrompt    prompt = iota
	userWords          // anything that a person types
	stepCommand        // one of the agent step's commands, which a person can type too
	stepInput          // the JSON that the agent step is given
)

func classify(typed string) prompt {
	switch {
	case strings.Contains(typed, `{"version":1,"prompt":"/`) && strings.Contains(typed, `"earlier_phases":`):
		return stepInput
	case slices.Contains([]string{"/insights", "/reflect", "/knowledge", "/improve"}, typed):
		return stepCommand
	}
	return userWords
}

// recordedProject returns the project that hubsync's hook gave the session, or "" if no hook saw it.
func (input *sessionInput) recordedProject() (name string) {
	for _, s := range input.signals {
		if s.turn != nil && s.turn.Project != "" {
			return s.turn.Project
		}
		name = project.HubName // Hooks that name no project ran only in the hub.
	}
	for _, p := range input.traces {
		name = cmp.Or(p.project, name)
	}
	return name
}

// forGate returns all that the gate needs to know of the session.
func (input *sessionInput) forGate() project.Session {
	s := project.Session{ID: input.id, Machine: input.machine, Recorded: input.recordedProject()}
	if main := input.mainTranscript(); main != nil {
		s.Dir, s.Remote, s.Started = main.Dir, main.Remote, main.Start
	} else if len(input.signals) > 0 {
		s.Started = input.signals[0].time
	} else if len(input.traces) > 0 {
		s.Started = input.traces[0].Start
	}
	return s
}

// sessionIn returns the session whose transcript a file is. It is not known for a trace or a skipped file.
func (l *loader) sessionIn(file *rawFile) (_ project.Session, known bool) {
	s := file.cursor.Session
	if input := l.inputs[s.ID]; input != nil && len(input.transcripts) > 0 {
		return input.forGate(), true
	}
	return project.Session{ID: s.ID, Machine: file.Machine, Dir: s.Dir, Remote: s.Remote, Started: s.Start}, s.ID != ""
}

// admit asks the gate about a session, and finds its project. A private session is counted and nothing else, and a
// forgotten or excluded one is not even counted. Nor is one of the agent step's.
func (l *loader) admit(input *sessionInput) bool {
	session := input.forGate()
	input.project = l.gate.Place(session)
	isShared, isVisible := l.gate.Allows(session, project.ToGit), l.gate.Allows(session, project.ToUser)
	if !isShared && !isVisible || l.isAgentStep(input) {
		return false
	}
	if isShared || l.personal {
		l.findHubRoot(input)
		return true
	}
	if main := input.mainTranscript(); main == nil || !main.Start.After(l.window.End) {
		l.log.Private++
	}
	return false
}

// findHubRoot gives a root to a hub's session whose trace has absolute paths and names no folder.
func (l *loader) findHubRoot(input *sessionInput) {
	if input.project.Root != "" || !input.project.IsHub() || len(input.traces)+len(input.transcripts) == 0 {
		return
	}
	machine, _ := l.Hub.Config.Lookup(input.machine)
	if input.machine == l.Hub.Machine.Name {
		input.project.Root = files.CleanPath(l.Hub.MainRoot)
	} else if files.IsAbsolute(machine.Root) && !strings.HasPrefix(machine.Root, "~") {
		input.project.Root = files.CleanPath(machine.Root)
	}
}

func (l *loader) isAgentStep(input *sessionInput) bool {
	main := input.mainTranscript()
	if main == nil {
		return false
	}
	// The hook records a person's session in the hub, and nothing of the agent step's.
	unrecorded := input.project.IsHub() && input.machine == l.Hub.Machine.Name && input.recordedProject() == ""
	configured := len(l.Hub.Config.Pipeline.AgentCommand) > 0
	return main.firstPrompt == stepInput || main.firstPrompt == stepCommand && unrecorded && configured
}
