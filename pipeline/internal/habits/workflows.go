package habits

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// maxWorkflowSteps is as long a workflow as a name can describe.
const maxWorkflowSteps = 16

// workflow is a sequence of steps that was carried out several times.
type workflow struct {
	rule.Seen
	steps   []*stepKind
	telling []string // the steps that are not everyday work, once each and in order
	calls   int      // in the shortest run
}

// name leaves out the everyday steps where it can. They vary at the edges from
// week to week, and a candidate is known by its name.
func (w *workflow) name() string {
	if len(w.telling) > 0 {
		return "workflow " + strings.Join(w.telling, " → ")
	}
	return "workflow " + strings.Join(labels(w.steps), " → ")
}

func (w *workflow) summary() string {
	summary := fmt.Sprintf("done by hand %s %s, taking at least %s",
		text.Count(w.Count, "time"), w.InSessions(), text.Count(w.calls, "call"))
	if steps := strings.Join(labels(w.steps), " → "); !strings.HasSuffix(w.name(), " "+steps) {
		summary += ": " + steps
	}
	return summary
}

// recurringSequences finds short workflows. Longer ones call for a skill, and are the audit's.
func recurringSequences(_ context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	for _, w := range newTimeline(recent).workflows(in.Config.HabitSessions) {
		if len(w.steps) >= 3 && len(w.Sessions) >= in.Config.HabitSessions && !isLong(w, in) {
			found = append(found, habit(recent, &w.Seen, workqueue.ScriptCandidate, w.name(), w.summary(), w.telling...))
		}
	}
	return found
}

// doneByHand reports whether a session took all the steps in a workflow's name, in order and without a skill.
func doneByHand(_ *rule.Input, finding rule.Finding, session *source.Session) (chance, hit bool) {
	steps := strings.Split(strings.TrimPrefix(finding.Subject, "workflow "), " → ")
	for _, step := range session.Steps {
		if step.Skill != "" {
			break
		}
		if len(steps) > 0 && label(step) == steps[0] {
			steps = steps[1:]
		}
	}
	return true, len(steps) == 0
}

// timeline holds the steps of every agent of every session, end to end, with a repeated step as one cell. An empty
// cell lies before and after each agent's steps, so that no workflow runs from one agent into the next.
type timeline struct {
	rule.Recent
	cells []cell
	kinds []*stepKind
	lanes []lane
}

type cell struct {
	kind  *stepKind
	calls int
	first int // the step's place in its lane
}

// stepKind is one tool or program.
type stepKind struct {
	label           string
	everyday, shell bool
	places          []int // on the timeline, for a kind that is not everyday
}

func (m *stepKind) String() string { return m.label }

func labels(kinds []*stepKind) []string { return pie.Map(kinds, (*stepKind).String) }

type lane struct {
	session    *source.Session
	agent      string
	whole      bool // it is all of its session
	start, end int  // on the timeline
}

func newTimeline(recent rule.Recent) *timeline {
	size := 1
	for _, session := range recent.Sessions {
		size += len(recent.Steps(session)) + 1
	}
	t := &timeline{Recent: recent, cells: make([]cell, 1, size)}
	known := map[string]*stepKind{}
	for session, steps := range recent.ByAgent() {
		start := len(t.cells)
		for i, step := range steps {
			m := known[label(step)]
			if m == nil {
				m = &stepKind{label: label(step), everyday: isEveryday(step), shell: step.Run != ""}
				known[m.label], t.kinds = m, append(t.kinds, m)
			}
			if last := &t.cells[len(t.cells)-1]; last.kind == m {
				last.calls += step.Times
				continue
			}
			if !m.everyday {
				m.places = append(m.places, len(t.cells))
			}
			t.cells = append(t.cells, cell{m, step.Times, i})
		}
		t.lanes = append(t.lanes, lane{session, steps[0].Agent, len(steps) == len(session.Steps), start, len(t.cells)})
		t.cells = append(t.cells, cell{})
	}
	return t
}

func (t *timeline) kindsAt(start, end int) []*stepKind {
	return pie.Map(t.cells[start:end], func(c cell) *stepKind { return c.kind })
}

// workflows grows one from each step that is not everyday work, and returns
// those that were run often enough. No telling step is in two of them.
func (t *timeline) workflows(minRuns int) (found []*workflow) {
	var all []*workflow
	for _, m := range t.kinds {
		// Most uses of the step must be in the workflow, or its neighbours are chance.
		if need := max(minRuns, 2, len(m.places)/2+1); len(m.places) >= need {
			all = append(all, t.describe(t.grow(m.places, need)))
		}
	}
	slices.SortStableFunc(all, func(a, b *workflow) int {
		return cmp.Or(len(b.telling)-len(a.telling), b.Count-a.Count, len(b.steps)-len(a.steps))
	})
	var taken []string
	for _, w := range all {
		if !slices.ContainsFunc(w.telling, func(step string) bool { return slices.Contains(taken, step) }) {
			found, taken = append(found, w), append(taken, w.telling...)
		}
	}
	return found
}

// grow lengthens runs, at their end and then at their start, while enough of them go on alike.
func (t *timeline) grow(starts []int, need int) (runs []int, length int) {
	runs, length = starts, 1
	for _, backwards := range []bool{false, true} {
		for ; length < maxWorkflowSteps; length++ {
			longer := t.lengthen(runs, length, backwards)
			if len(longer) < need {
				break
			}
			runs = longer
		}
	}
	return runs, length
}

// lengthen returns the starts of the runs that go on with the commonest next step.
func (t *timeline) lengthen(runs []int, length int, backwards bool) (longer []int) {
	neighbour, shift := length, 0
	if backwards {
		neighbour, shift = -1, -1
	}
	var best *stepKind
	votes := map[*stepKind]int{}
	for _, start := range runs {
		if m := t.cells[start+neighbour].kind; m != nil {
			votes[m]++
			if votes[m] > votes[best] {
				best = m
			}
		}
	}
	// An everyday step is often next to any other by chance, so it joins a workflow only if it is nearly always there.
	if best == nil || best.everyday && 5*votes[best] < 4*len(runs) {
		return nil
	}
	for _, start := range runs {
		overlaps := len(longer) > 0 && start+shift <= longer[len(longer)-1]+length
		if t.cells[start+neighbour].kind == best && !overlaps {
			longer = append(longer, start+shift)
		}
	}
	return longer
}

// sameSessions returns the workflows that make up the whole of several sessions.
// Everyday steps count here: open-ended work seldom takes the same course twice.
func (t *timeline) sameSessions(minRuns int) (found []*workflow) {
	short := pie.Filter(t.lanes, func(l lane) bool { return l.whole && l.end-l.start <= maxWorkflowSteps })
	course := func(l lane) string { return fmt.Sprint(t.kindsAt(l.start, l.end), changedCode(l.session)) }
	for _, alike := range rule.InOrder(pie.GroupBy(short, course)) {
		if len(alike) >= max(minRuns, 2) {
			starts := pie.Map(alike, func(l lane) int { return l.start })
			found = append(found, t.describe(starts, alike[0].end-alike[0].start))
		}
	}
	return pie.Filter(found, func(w *workflow) bool { return len(w.telling) == 0 })
}

// changedCode returns the edited files of a session that ran tests. Every small
// change to code takes that course, so only the same files make a routine of it.
func changedCode(session *source.Session) []string {
	if slices.ContainsFunc(session.Steps, func(step source.Step) bool { return step.Kind == records.KindTest }) {
		return session.Edited
	}
	return nil
}

func (t *timeline) describe(runs []int, length int) *workflow {
	w := &workflow{steps: t.kindsAt(runs[0], runs[0]+length), calls: math.MaxInt}
	w.telling = labels(pie.Filter(pie.UniqueStable(w.steps), func(m *stepKind) bool { return !m.everyday }))
	for _, start := range runs {
		calls := 0
		for _, c := range t.cells[start : start+length] {
			calls += c.calls
		}
		w.calls = min(w.calls, calls)
		w.Add(t.sighting(start))
	}
	return w
}

// sighting looks up the step at a place on the timeline, and counts it as one run.
func (t *timeline) sighting(place int) rule.Sighting {
	l := t.lanes[sort.Search(len(t.lanes), func(i int) bool { return t.lanes[i].end > place })]
	before := t.cells[place].first
	for _, step := range t.Steps(l.session) {
		if step.Agent != l.agent {
			continue
		}
		if before == 0 {
			step.Times = 1
			return rule.Saw(l.session, step)
		}
		before--
	}
	return rule.Sighting{}
}
