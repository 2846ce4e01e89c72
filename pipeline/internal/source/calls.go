package source

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// Call is what the rules need of a transcript's call besides its step. Sessions repeat the same few commands
// many thousand times, so each is held once.
type Call struct {
	commands []unique.Handle[toolcall.Command]
	seen     []lesson.Observation // failures and cures, whose origin the step tells
	did      []lesson.Success
	// Quote is the line of the error. It is kept only for the eyes of the session's owner.
	Quote string
}

// Commands returns those of a shell call, if a transcript tells of it.
func (s *Step) Commands() []toolcall.Command {
	if s.Call == nil {
		return nil
	}
	return pie.Map(s.Call.commands, unique.Handle[toolcall.Command].Value)
}

// HasCommand reports whether one of the call's commands is typed this way, arguments aside.
func (s *Step) HasCommand(typed string) bool {
	return slices.ContainsFunc(s.Commands(), func(command toolcall.Command) bool {
		return strings.Contains(typed, command.Program) && command.Typed() == typed
	})
}

// Made reports whether the call made one of some mistakes.
func (s *Step) Made(mistakes []toolcall.Mistake) bool {
	return s.Call != nil && slices.ContainsFunc(s.Call.seen, func(o lesson.Observation) bool {
		return o.Event == lesson.Failed && slices.Contains(mistakes, o.Mistake)
	})
}

// IsExplained reports whether the learner knows what the call got wrong, and not merely that it failed.
func (s *Step) IsExplained() bool {
	return s.Call != nil && slices.ContainsFunc(s.Call.seen, func(o lesson.Observation) bool {
		return o.Event == lesson.Cured ||
			o.Event == lesson.Failed && o.Mistake.Kind != toolcall.Unforeseen && o.Mistake.Kind != toolcall.BadWord
	})
}

// Concerns reports whether the call had the chance to go wrong as a lesson says.
func (s *Step) Concerns(l lesson.Learned) bool {
	return l.Concerns(toolcall.Call{Tool: s.Tool, Op: s.Op, Path: s.File, Skill: s.Skill, Commands: s.Commands()})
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
				o.Project = s.Scope
				s.published = append(s.published, o)
			}
		}
	}
}

// Observe returns what the sessions' calls in a window showed the learner.
func Observe(sessions []*Session, window Window) []lesson.Observation {
	// Most successes end nothing. They are sifted in batches, so that they are never all in memory.
	const batch = 4096
	var kept, successes []lesson.Observation
	for _, s := range sessions {
		for _, step := range s.StepsIn(window) {
			if step.Call == nil {
				continue
			}
			for _, o := range step.Call.seen {
				o.Origin = step.origin(s)
				kept = append(kept, o)
			}
		}
		kept = append(kept, pie.Filter(s.published, func(o lesson.Observation) bool { return window.Holds(o.Time) })...)
	}
	for _, s := range sessions {
		for _, step := range s.StepsIn(window) {
			if step.Call == nil {
				continue
			}
			for _, did := range step.Call.did {
				successes = append(successes, lesson.Observation{Origin: step.origin(s), Event: lesson.Worked, Did: did})
			}
			if len(successes) >= max(batch, len(kept)) {
				kept, successes = lesson.Compact(append(kept, successes...)), successes[:0]
			}
		}
	}
	return lesson.Compact(append(kept, successes...))
}

func (s *Step) origin(in *Session) lesson.Origin {
	return lesson.Origin{
		Time: s.Time, Project: in.Scope, Machine: in.Machine, Session: in.ID, Thread: s.Agent, Line: s.Source.Line,
	}
}

// thread is the learner of a session or a subagent, while its file is read.
type thread struct {
	lesson.Learner
	root string
	// steps holds the calls by line. A cure is noted on the call that failed, so that it is left out whenever that is.
	steps map[int]*Step
}

type threadKey struct {
	part     *part
	subagent string
}

// learn feeds an ended call to its thread's learner, and keeps what the rules need of it.
func (r *transcriptReader) learn(call openCall, ended toolcall.Call, step *Step) {
	key := threadKey{call.part, call.subagent}
	t := r.threads[key]
	if t == nil {
		t = &thread{root: r.place(call.part).Root, steps: map[int]*Step{}}
		r.threads[key] = t
	}
	ended = ended.Within(func(file string) string { return relativeTo(t.root, file) })
	if len(ended.Commands) > 0 {
		step.Call = &Call{commands: pie.Map(ended.Commands, func(c toolcall.Command) unique.Handle[toolcall.Command] {
			c.Args = 0
			return unique.Make(c)
		})}
	}
	t.steps[call.Line] = step
	for _, o := range t.Feed(ended, lesson.Origin{Time: step.Time, Line: call.Line}) {
		if !r.personal && o.IsPrivate() {
			continue
		}
		about := cmp.Or(t.steps[o.Line], step)
		if about.Call == nil {
			about.Call = &Call{}
		}
		if o.Event == lesson.Worked {
			about.Call.did = append(about.Call.did, o.Did)
		} else {
			about.Call.seen = append(about.Call.seen, o)
		}
	}
	if r.personal && step.Call != nil {
		step.Call.Quote = strings.Clone(ended.Quote)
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
