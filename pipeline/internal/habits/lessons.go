package habits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// observed is what the window's calls showed the learner, which is the one that the hook runs.
var observed = rule.Shared(func(ctx context.Context, in *rule.Input) []lesson.Observation {
	a := activityOf(ctx, in)
	return source.Observe(a.recent, a.window)
})

// recurringLessons returns a finding for each lesson that still holds and that enough sessions needed.
var recurringLessons = rule.Shared(func(ctx context.Context, in *rule.Input) (found []rule.Finding) {
	a := activityOf(ctx, in)
	instructions := &instructions{in: in, sessions: a.recent, lines: map[string][]instruction{}}
	// The window has chosen the time, so the fold gets no clock by which lessons would expire.
	for _, l := range lesson.Fold(observed(ctx, in), "", time.Time{}) {
		if l.Sessions < minSessions {
			continue
		}
		failures := a.failuresOf(l)
		if holds(in, l, failures) {
			found = append(found, keepIdentity(in, a.lessonFinding(l, failures, instructions), failures))
		}
	}
	separateCauses(found)
	return rule.Ranked(found)
})

// taught returns the Check of a rule whose findings are lessons.
func taught(name string) rule.Check {
	return func(ctx context.Context, in *rule.Input) rule.Verdict {
		return rule.Found(pie.Filter(recurringLessons(ctx, in), func(f rule.Finding) bool { return f.Rule == name })...)
	}
}

// HubLessons returns the brief of the hub's own sessions, as far as it holds on every machine.
func HubLessons(ctx context.Context, in *rule.Input) []lesson.Learned {
	return lesson.Choose(pie.Filter(lesson.Fold(observed(ctx, in), "", in.Now), func(l lesson.Learned) bool {
		// A lesson that redaction would change could teach nothing.
		return l.Project == project.HubName && in.Clean(l.Text()) == l.Text() && !in.Vetoes[l.EntryID()]
	}))
}

// failure is a call that failed or was refused, and its session.
type failure struct {
	*source.Step
	session *source.Session
}

// failuresOf returns the calls that a lesson cites, oldest first.
func (a *activity) failuresOf(l lesson.Learned) (failures []failure) {
	for _, at := range l.Evidence {
		s := a.byID[at.Session]
		if !s.Transcribed {
			// Only its machine has the transcript, and git told of the call.
			place := records.Position{File: strings.TrimSuffix(at.Session+"/"+at.Thread, "/"), Line: at.Line}
			failures = append(failures, failure{&source.Step{Times: 1, Time: at.Time, Source: place}, s})
			continue
		}
		i := slices.IndexFunc(s.Steps, func(step source.Step) bool {
			return step.Source.Line == at.Line && step.Agent == at.Thread && step.Made(l.Mistakes)
		})
		if i >= 0 {
			failures = append(failures, failure{&s.Steps[i], s})
		}
	}
	return failures
}

// holds checks a lesson against this machine, if that is the only one where it went wrong.
func holds(in *rule.Input, l lesson.Learned, failures []failure) bool {
	isOnlyHere := slices.Equal(l.Machines, []string{in.Hub.Machine.Name})
	return len(failures) > 0 && (!isOnlyHere || l.Holds(failures[len(failures)-1].session.Place.Root))
}

func (a *activity) lessonFinding(l lesson.Learned, failures []failure, instructions *instructions) rule.Finding {
	t := tallyOf(pie.Map(failures, func(f failure) sighting { return sighting{rule.Saw(f.session, *f.Step), f.session} }))
	summary := l.Problem()
	if !l.IsRunFirst() {
		summary += quoted(instructions.in, failures[len(failures)-1].Quote())
	}
	switch rate := a.rateOf(l, t.projects, a.window); {
	case ruleOf(l) == ruleRefusal:
		summary = fmt.Sprintf("You refused %s %s %s",
			toolcall.Code(subjectOf(l)), text.Count(t.Count, "time"), t.InSessions())
	case rate.Chances > len(t.Sessions):
		summary += fmt.Sprintf(": in %d of the %d sessions that had the chance", len(t.Sessions), rate.Chances)
	default:
		summary += ": " + t.InSessions()
	}
	f := a.finding(t, subjectOf(l), summary)
	f.ID, f.Lesson, f.Rule, f.Causes = l.EntryID(), &l, ruleOf(l), programsOf(l, failures)
	f.USD, f.Minutes = a.costOf(l, t)
	f.Fix = fix(l, t.agent, instructions.causing(l, f.Project), InstructionFile(instructions.in, f.Project))
	f.Item = proposal(l.Title(), f.Sessions, "Sessions that have the chance no longer run into it.")
	return f
}

// costOf sums what the calls that made a lesson's mistake cost. A call that took far longer than most of them was
// waiting for a person, who would have been asked about a call without the mistake too.
func (a *activity) costOf(l lesson.Learned, t tally) (usd, minutes float64) {
	const mostMedians = 3
	var times []float64
	for id := range rule.InOrder(t.Sessions) {
		for _, step := range a.byID[id].StepsIn(a.window) {
			if step.Made(l.Mistakes) {
				usd, times = usd+step.Cost.USD, append(times, step.Cost.Minutes)
			}
		}
	}
	slices.Sort(times)
	for _, took := range times {
		minutes += min(took, mostMedians*times[(len(times)-1)/2])
	}
	return usd, minutes
}

func subjectOf(l lesson.Learned) string {
	if ruleOf(l) == ruleRefusal {
		return l.Mistakes[0].Program
	}
	return l.Subject()
}

func ruleOf(l lesson.Learned) string {
	switch {
	case l.IsRunFirst(), l.IsFormatting():
		return ruleRunFirst
	case l.Mistakes[0].Kind == toolcall.Refused:
		return ruleRefusal
	}
	return ruleMistake
}

// rateOf counts the sessions of some projects that made a lesson's mistake, out of those that had the chance.
func (a *activity) rateOf(l lesson.Learned, projects []string, window rule.Window) (rate rule.Rate) {
	concerns := source.Concerning(l)
	for _, s := range a.all {
		// A fact about one machine gives sessions elsewhere no chance to go wrong.
		isElsewhere := len(l.Machines) > 0 && l.Project == "" && !slices.Contains(l.Machines, s.Machine)
		if !s.Transcribed || isElsewhere || !slices.Contains(projects, s.Project) {
			continue
		}
		hit, chance := false, false
		for _, step := range s.StepsIn(window) {
			hit = hit || step.Made(l.Mistakes)
			chance = chance || hit || concerns(step)
		}
		rate.Add(chance, hit)
	}
	return rate
}

// measureLesson follows the lesson that a finding or its item holds, also after the lesson has ended.
func measureLesson(in *rule.Input, f rule.Finding, window rule.Window) rule.Rate {
	l := f.Lesson
	if l == nil {
		l = lessonOfReleasedItem(in, f)
	}
	if l == nil {
		return rule.Rate{}
	}
	a := activityOf(context.Background(), in)
	return a.rateOf(*l, append(a.projectsOf(*l), f.Project), window)
}

// projectsOf returns the names of the projects where the calls that a lesson cites were made.
func (a *activity) projectsOf(l lesson.Learned) []string {
	return pie.Map(l.Evidence, func(at lesson.Origin) string { return a.byID[at.Session].Project })
}

// programsOf names what the failed calls ran, as other rules know it.
func programsOf(l lesson.Learned, failures []failure) (names []string) {
	for _, failed := range failures {
		names = append(names, cmp.Or(failed.Run, failed.Tool), failed.Skill)
	}
	for _, m := range l.Mistakes {
		names = append(names, toolcall.ProgramOf(m.Program))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// separateCauses lets lessons about the same program all be reported. The runner drops a finding that shares a cause
// with one of an earlier rule, so each cause is left to the earliest rule that has it.
func separateCauses(found []rule.Finding) {
	order := []string{ruleRefusal, ruleMistake, ruleRunFirst}
	for i := range found {
		f := &found[i]
		for _, other := range found {
			if other.Project == f.Project && slices.Index(order, other.Rule) < slices.Index(order, f.Rule) {
				f.Causes = slices.DeleteFunc(f.Causes, func(name string) bool { return slices.Contains(other.Causes, name) })
			}
		}
	}
}

// fix says what a person can do: pass on what worked, and remove the cause where that is known. file holds the
// project's instructions, and is "" if that is not known.
func fix(l lesson.Learned, agent transcript.Agent, causingLine, file string) string {
	advice, file := l.Advice(), cmp.Or(file, "the project's instructions")
	if ruleOf(l) == ruleRefusal {
		command := toolcall.Code(l.Mistakes[0].Program)
		if causingLine != "" {
			return causingLine + " tells sessions to run " + command + ": say there when you want it run."
		}
		return "Tell sessions in " + file + " not to run " + command + " unless you ask."
	}
	if advice != "" && l.Cures > 0 {
		advice += " That worked in " + text.Count(l.Cures, "session") + "."
	}
	switch {
	case causingLine != "":
		advice += " " + causingLine + " tells sessions otherwise: correct that line."
	case l.IsFormatting():
		advice += " To end it, have each file formatted when it is edited, with " +
			cmp.Or(agent.Advice.FormatOnEdit, "a hook of your agent") + "."
	case l.Via != "":
		programs := pie.Map(l.Mistakes, func(m toolcall.Mistake) string { return toolcall.Code(m.Program) })
		advice += " To end it, keep " + text.List(pie.UniqueStable(programs), rule.MaxEvidence) +
			" out of the hook or alias that calls " + toolcall.Code(l.Via) + "."
	case l.Fix.Way == lesson.Without && l.Mistakes[0].Kind == toolcall.NoSubcommand:
		advice += " If an instruction file asks for " + toolcall.Code(l.Mistakes[0].Program) + ", correct it."
	case l.Cures == 0 && l.Mend() != "" && advice != "":
		return l.Mend() + " Or tell sessions: " + strings.ToLower(advice[:1]) + advice[1:]
	case l.Cures == 0 && advice != "":
		return "Tell sessions: " + strings.ToLower(advice[:1]) + advice[1:]
	case advice == "" && l.Mistakes[0].Kind == toolcall.NoFile:
		return "Correct the skill or instruction that sends sessions to that file, or say in " + file + " what to read."
	case advice == "":
		return cmp.Or(l.Mend(), "Say so in "+file+".")
	}
	return strings.TrimSpace(advice)
}
