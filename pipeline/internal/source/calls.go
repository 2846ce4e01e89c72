package source

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// detail is what the rules need of a toolcall.Call besides its step. Whole calls would take several times the
// memory, and hold command lines. Sessions repeat the same few commands many thousand times, so each is held once.
type detail struct {
	commands []unique.Handle[toolcall.Command]
	seen     []lesson.Observation // failures and cures, whose origin the step tells
	did      []lesson.Success
	quote    string
}

// Quote returns the line of the call's error. Only Personal keeps it.
func (s *Step) Quote() string {
	if s.detail == nil {
		return ""
	}
	return s.detail.quote
}

// Commands returns those of a shell call, if a transcript tells of it.
func (s *Step) Commands() []toolcall.Command {
	if s.detail == nil {
		return nil
	}
	return pie.Map(s.detail.commands, unique.Handle[toolcall.Command].Value)
}

// HasCommand reports whether one of the call's commands is typed this way, arguments aside.
func (s *Step) HasCommand(typed string) bool {
	return slices.ContainsFunc(s.Commands(), func(command toolcall.Command) bool {
		return strings.Contains(typed, command.Program) && command.Typed() == typed
	})
}

// Made reports whether the call made one of some mistakes.
func (s *Step) Made(mistakes []toolcall.Mistake) bool {
	return s.detail != nil && slices.ContainsFunc(s.detail.seen, func(o lesson.Observation) bool {
		return o.Event == lesson.Failed && slices.Contains(mistakes, o.Mistake)
	})
}

// IsExplained reports whether the learner knows what the call got wrong, and not merely that it failed.
func (s *Step) IsExplained() bool {
	return s.detail != nil && slices.ContainsFunc(s.detail.seen, func(o lesson.Observation) bool {
		return o.Event == lesson.Cured ||
			o.Event == lesson.Failed && o.Mistake.Kind != toolcall.Unforeseen && o.Mistake.Kind != toolcall.BadWord
	})
}

// Concerning returns a function that reports whether a call had the chance to go wrong as a lesson says.
func Concerning(l lesson.Learned) func(*Step) bool {
	judged := map[unique.Handle[toolcall.Command]]bool{}
	isConcerned := func(command unique.Handle[toolcall.Command]) bool {
		concerned, known := judged[command]
		if !known {
			concerned = l.Concerns(toolcall.Call{Commands: []toolcall.Command{command.Value()}})
			judged[command] = concerned
		}
		return concerned
	}
	return func(s *Step) bool {
		if s.Op != toolcall.Shell {
			return l.Concerns(toolcall.Call{Path: s.File, Skill: s.Skill})
		}
		return s.detail != nil && slices.ContainsFunc(s.detail.commands, isConcerned)
	}
}

// scope gives each session the scope under which the hook learns too, so that a lesson has one id everywhere. A
// session without a transcript gets the observations that its machine has published.
func (l *loader) scope(sessions []*Session) {
	projects, published := map[string]project.Project{}, map[string][]lesson.Observation{}
	for _, s := range sessions {
		projects[s.ID] = s.Place
	}
	if l.Tree != nil {
		observations, skipped := lesson.Published(l.Hub, l.Tree)
		published = pie.GroupBy(observations, func(o lesson.Observation) string { return o.Session })
		l.log.Damage = append(l.log.Damage, skipped...)
	}
	scopes := lesson.Scopes(projects)
	for _, s := range sessions {
		s.Scope = scopes[s.ID]
		for _, o := range published[s.ID] {
			if !s.Transcribed && o.Project == s.Project && o.Machine == s.Machine {
				s.published = append(s.published, o)
			}
		}
	}
}

// Observe returns what the sessions' calls in a window showed the learner.
func Observe(sessions []*Session, window Window) []lesson.Observation {
	type call struct {
		*Step
		session *Session
	}
	var calls []call
	for _, s := range sessions {
		for _, step := range s.StepsIn(window) {
			if step.detail != nil {
				calls = append(calls, call{step, s})
			}
		}
		for _, o := range s.published {
			if window.Holds(o.Time) {
				at := records.Position{Line: o.Line}
				step := &Step{Time: o.Time, Agent: o.Thread, Source: at, detail: &detail{seen: []lesson.Observation{o}}}
				calls = append(calls, call{step, s})
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b call) int {
		return cmp.Or(a.Time.Compare(b.Time), a.Source.Line-b.Source.Line)
	})
	return lesson.CompactSorted(func(yield func(lesson.Observation) bool) {
		for _, c := range calls {
			at := lesson.Origin{
				Time: c.Time, Project: c.session.Scope, Machine: c.session.Machine,
				Session: c.session.ID, Thread: c.Agent, Line: c.Source.Line,
			}
			for _, o := range c.detail.seen {
				at.Call = o.Call
				if o.Origin = at; !yield(o) {
					return
				}
			}
			for _, did := range c.detail.did {
				if !yield(lesson.Observation{Origin: at, Event: lesson.Worked, Did: did}) {
					return
				}
			}
		}
	})
}

// learn feeds an ended call to its thread's learner, and keeps what the rules need of it.
func (r *transcriptReader) learn(call openCall, ended toolcall.Call, step *Step) {
	t := r.threadOf(call.part, call.subagent)
	ended = ended.Within(func(file string) string { return relativeTo(t.root(), file) })
	if len(ended.Commands) > 0 {
		step.detail = &detail{commands: pie.Map(ended.Commands, func(c toolcall.Command) unique.Handle[toolcall.Command] {
			// No rule asks for these, and without them far more commands are equal.
			c.Args, c.Word, c.Dir, c.Settings, c.Cover = 0, "", "", "", toolcall.Open
			return unique.Make(c)
		})}
	}
	t.steps[call.Line] = step
	for _, o := range t.Feed(ended, lesson.Origin{Time: step.Time, Line: call.Line}) {
		if !r.personal && o.IsPrivate() {
			continue
		}
		about := cmp.Or(t.steps[o.Line], step)
		if about.detail == nil {
			about.detail = &detail{}
		}
		if o.Event == lesson.Worked {
			about.detail.did = append(about.detail.did, o.Did)
		} else {
			about.detail.seen = append(about.detail.seen, o)
		}
	}
	if r.personal && step.detail != nil {
		step.detail.quote = strings.Clone(ended.Quote)
	}
}

// placeOf returns the project of a part while its file is read. A subagent's is that of the session that started it.
func (l *loader) placeOf(p *part, machine string) project.Project {
	input := sessionInput{id: p.ID, machine: machine}
	if known := l.inputs[p.ID]; known != nil {
		input.signals, input.traces, input.transcripts = known.signals, known.traces, known.transcripts
	}
	input.transcripts = append(slices.Clip(input.transcripts), p)
	input.project = l.gate.Place(input.forGate())
	l.findHubRoot(&input)
	return input.project
}
