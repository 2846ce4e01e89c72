package lesson

import (
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// Lesson is something that went wrong in several sessions, with what to do about it. It holds names and no
// sentences: those are made when it is told, so that not even a changed file can put words before a model.
type Lesson struct {
	// Rule, Subject and the first of Projects are those of the lesson's finding.
	Rule     string   `json:"rule"`
	Subject  string   `json:"subject"`
	Projects []string `json:"projects"`

	Mistakes []toolcall.Mistake `json:"mistakes,omitempty"` // the most frequent first
	Checks   []string           `json:"checks,omitempty"`   // commands that fail until the remedy has run
	Refused  string             `json:"refused,omitempty"`  // a command that the user keeps refusing
	Remedy   toolcall.Remedy    `json:"remedy,omitzero"`
	// Rewriter is the program that answers in place of the one that is typed.
	Rewriter string `json:"rewriter,omitempty"`
	// Uses are the commands and files that give a session the chance to go wrong. With none, every session has it.
	Uses []string `json:"uses,omitempty"`

	Machines []string `json:"machines"` // where it went wrong
	// Local marks a lesson that would be untrue on other machines.
	Local    bool      `json:"local,omitempty"`
	Sessions int       `json:"sessions"`
	LastSeen time.Time `json:"last_seen"`
	Expires  time.Time `json:"expires"`
}

// Names returns every name that a sentence of the lesson may hold.
func (l Lesson) Names() []string {
	names := slices.Concat([]string{l.Subject, l.Refused, l.Remedy.Name, l.Rewriter}, l.Checks, l.Uses)
	for _, m := range l.Mistakes {
		names = append(names, m.Program, m.Name)
	}
	return names
}

func (l Lesson) isValid() bool {
	isNoPhrase := func(name string) bool { return name != "" && !toolcall.IsPhrase(name) }
	return !slices.ContainsFunc(l.Mistakes, func(m toolcall.Mistake) bool { return !m.IsValid() }) &&
		!slices.ContainsFunc(l.Checks, isNoPhrase) && !isNoPhrase(l.Refused) && !isNoPhrase(l.Rewriter)
}

// maxListed is how many checks or missing things one sentence names.
const maxListed = 3

// Title is the start of Problem, short enough for a work item.
func (l Lesson) Title() string {
	if len(l.Checks) > 0 {
		l.Checks, l.Mistakes = l.Checks[:1], nil
	}
	l.Mistakes = l.Mistakes[:min(len(l.Mistakes), 1)]
	return l.Problem()
}

// Problem says what goes wrong, as a sentence without its full stop.
func (l Lesson) Problem() string {
	switch {
	case l.Refused != "":
		return "The user keeps refusing " + toolcall.Code(l.Refused)
	case len(l.Checks) > 0:
		problem := listed(l.Checks, "or") + " fails until " + toolcall.Code(l.Remedy.Name) + " has run"
		if missing := l.missing(); len(missing) > 0 {
			problem += ", for lack of " + listed(missing, "or")
		}
		return problem
	case len(l.Mistakes) == 0:
		return ""
	}
	first := l.Mistakes[0]
	problem := first.Problem()
	if l.Rewriter != "" {
		problem += " when a hook or an alias hands it to " + toolcall.Code(l.Rewriter)
	}
	var others []string
	for _, m := range l.Mistakes[1:] {
		if m.Kind == first.Kind && m.Topic() != first.Topic() && !slices.Contains(others, m.Topic()) {
			others = append(others, m.Topic())
		}
	}
	if len(others) > 0 {
		problem += " (the same goes for " + listed(others, "and") + ")"
	}
	return problem
}

func (l Lesson) missing() (names []string) {
	for _, m := range l.Mistakes {
		if m.Kind == toolcall.NoModule || m.Kind == toolcall.NoProgram {
			names = append(names, m.Name)
		}
	}
	return names
}

func listed(names []string, conjunction string) string {
	var marked []string
	for _, name := range names[:min(len(names), maxListed)] {
		marked = append(marked, toolcall.Code(name))
	}
	last := len(marked) - 1
	if last == 0 {
		return marked[0]
	}
	return strings.Join(marked[:last], ", ") + " " + conjunction + " " + marked[last]
}

// Advice says what a session should do, or is "" if nothing is known to help.
func (l Lesson) Advice() string {
	switch {
	case l.Refused != "":
		return "Do not run " + toolcall.Code(l.Refused) + " unless the user asks for it."
	case len(l.Checks) > 0 && l.Remedy.IsValid() && len(l.missing()) > 0 && !strings.HasPrefix(l.Remedy.Name, "source "):
		return "In a new clone or worktree, run " + toolcall.Code(l.Remedy.Name) + " before " + listed(l.Checks, "or") + "."
	case len(l.Checks) > 0 && l.Remedy.IsValid():
		return "Run " + toolcall.Code(l.Remedy.Name) + " before " + listed(l.Checks, "or") + "."
	case len(l.Mistakes) == 0 || len(l.Checks) > 0:
		return ""
	case l.Rewriter != "" && !l.Remedy.IsValid():
		return "Use one of the agent's own tools for it, or call " + toolcall.Code(l.Mistakes[0].Program) +
			" by its full path."
	}
	return l.Mistakes[0].Advice(l.Remedy)
}

// Sentence returns the lesson as a session is told it. It is "" for one that has no remedy or holds more than names.
func (l Lesson) Sentence() string {
	if !l.isValid() || l.Advice() == "" {
		return ""
	}
	return l.Problem() + " (" + text.Count(l.Sessions, "session") + "). " + l.Advice()
}

// Explains reports whether the lesson is about what went wrong in a call.
func (l Lesson) Explains(call toolcall.Call, failed bool) bool {
	if slices.Contains(l.Mistakes, call.Mistake) {
		return true
	}
	isCheck := func(c toolcall.Command) bool { return slices.Contains(l.Checks, c.Typed()) }
	isRemedy := func(c toolcall.Command) bool { return c.Typed() == l.Remedy.Name }
	return failed && slices.ContainsFunc(call.Commands, isCheck) && !slices.ContainsFunc(call.Commands, isRemedy)
}
