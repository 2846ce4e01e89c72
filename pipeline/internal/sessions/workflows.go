package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// maxWorkflowSteps is as long a workflow as a name can describe.
const maxWorkflowSteps = 16

// workflow is a sequence of steps that was carried out several times.
type workflow struct {
	phase.Seen
	steps    []string
	telling  []string // the steps that are not everyday work, once each and in order
	programs []string // the steps that are shell calls
	calls    int      // in the shortest run
}

// name leaves out the everyday steps where it can. They vary at the edges from
// week to week, and a candidate is known by its name.
func (w *workflow) name() string {
	if len(w.telling) > 0 {
		return "workflow " + strings.Join(w.telling, " → ")
	}
	return "workflow " + strings.Join(w.steps, " → ")
}

func (w *workflow) summary() string {
	return fmt.Sprintf("done by hand %s %s, taking at least %s: %s",
		text.Count(w.Count, "time"), w.InSessions(), text.Count(w.calls, "call"), strings.Join(w.steps, " → "))
}

func (w *workflow) variety() int { return len(slices.Compact(slices.Sorted(slices.Values(w.steps)))) }

// recurringSequences finds short workflows. Longer ones call for a skill, and are the audit's.
func recurringSequences(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	for _, w := range newTape(recent).workflows(in.Config.HabitSessions) {
		if len(w.steps) >= 3 && len(w.Sessions) >= in.Config.HabitSessions && !isLong(w, in) {
			found = append(found, habit(recent, &w.Seen, candidates.Script, w.name(), w.summary(), w.telling...))
		}
	}
	return found
}

// doneByHand reports whether a session took all the steps in a workflow's name, in order and without a skill.
func doneByHand(_ *phase.Input, finding phase.Finding, session *source.Session) (chance, hit bool) {
	steps := strings.Split(strings.TrimPrefix(finding.Subject, "workflow "), " → ")
	for _, step := range session.Steps {
		if step.Skill != "" {
			break
		}
		if len(steps) > 0 && label(step.Action) == steps[0] {
			steps = steps[1:]
		}
	}
	return true, len(steps) == 0
}

// tape is every lane of every session, end to end, with a repeated step as one cell.
type tape struct {
	phase.Recent
	cells []cell
	marks []mark
	lanes []lane
}

type cell struct {
	mark        int32 // a place in marks, or gap
	calls       int32
	lane, first int32 // where the step is
}

// gap lies around each lane, so that no workflow runs from one into the next.
const gap = -1

// mark is one kind of step.
type mark struct {
	label           string
	everyday, shell bool
	places          []int // on the tape, for a mark that is not everyday
}

type lane struct {
	session    *source.Session
	agent      string
	whole      bool // it is all of its session
	start, end int  // on the tape
}

func newTape(recent phase.Recent) *tape {
	size := 1
	for _, session := range recent.Sessions {
		size += len(recent.Steps(session)) + 1
	}
	t := &tape{Recent: recent, cells: append(make([]cell, 0, size), cell{mark: gap})}
	known := map[string]int32{}
	for session, steps := range recent.Lanes() {
		start := len(t.cells)
		for i, step := range steps {
			m, ok := known[label(step.Action)]
			if !ok {
				m = int32(len(t.marks))
				known[label(step.Action)] = m
				t.marks = append(t.marks,
					mark{label: label(step.Action), everyday: isEveryday(step.Action), shell: step.Run != ""})
			}
			if last := &t.cells[len(t.cells)-1]; last.mark == m {
				last.calls += step.Times
				continue
			}
			if !t.marks[m].everyday {
				t.marks[m].places = append(t.marks[m].places, len(t.cells))
			}
			t.cells = append(t.cells, cell{mark: m, calls: step.Times, lane: int32(len(t.lanes)), first: int32(i)})
		}
		whole := len(steps) == len(session.Steps)
		t.lanes = append(t.lanes, lane{session, steps[0].Agent, whole, start, len(t.cells)})
		t.cells = append(t.cells, cell{mark: gap})
	}
	return t
}

// workflows grows one from each step that is not everyday work, and returns
// those that were run often enough. No telling step is in two of them.
func (t *tape) workflows(minRuns int) (found []*workflow) {
	for _, m := range t.marks {
		// Most uses of the step must be in the workflow, or its neighbours are chance.
		if need := max(minRuns, 2, len(m.places)/2+1); len(m.places) >= need {
			found = append(found, t.describe(t.grow(m.places, need)))
		}
	}
	slices.SortStableFunc(found, func(a, b *workflow) int {
		return cmp.Or(cmp.Compare(len(b.telling), len(a.telling)), cmp.Compare(b.Count, a.Count),
			cmp.Compare(len(b.steps), len(a.steps)))
	})
	taken := map[string]bool{}
	return slices.DeleteFunc(found, func(w *workflow) bool {
		overlaps := slices.ContainsFunc(w.telling, func(step string) bool { return taken[step] })
		for _, step := range w.telling {
			taken[step] = taken[step] || !overlaps
		}
		return overlaps
	})
}

// grow lengthens runs, at their end and then at their start, while enough of them go on alike.
func (t *tape) grow(starts []int, need int) (runs []int, length int) {
	runs, length = starts, 1
	for _, backwards := range []bool{false, true} {
		for ; length < maxWorkflowSteps; length++ {
			longer := t.lengthen(runs, length, backwards, need)
			if longer == nil {
				break
			}
			runs = longer
		}
	}
	return runs, length
}

// lengthen returns the starts of the runs that go on with the commonest next step, or nil if too few do.
func (t *tape) lengthen(runs []int, length int, backwards bool, need int) (longer []int) {
	neighbour, shift := length, 0
	if backwards {
		neighbour, shift = -1, -1
	}
	votes, best := map[int32]int{}, int32(gap)
	for _, start := range runs {
		if m := t.cells[start+neighbour].mark; m != gap {
			votes[m]++
			if votes[m] > votes[best] {
				best = m
			}
		}
	}
	// An everyday step is next to anything often enough, so it has to be there nearly always.
	if best == gap || t.marks[best].everyday && 5*votes[best] < 4*len(runs) {
		return nil
	}
	for _, start := range runs {
		overlaps := len(longer) > 0 && start+shift <= longer[len(longer)-1]+length
		if t.cells[start+neighbour].mark == best && !overlaps {
			longer = append(longer, start+shift)
		}
	}
	if len(longer) < need {
		return nil
	}
	return longer
}

// sameSessions returns the workflows that make up the whole of several sessions.
// Everyday steps count here: open-ended work seldom takes the same course twice.
func (t *tape) sameSessions(minRuns int) (found []*workflow) {
	var shapes []string
	starts := map[string][]int{}
	for _, l := range t.lanes {
		if l.end-l.start > maxWorkflowSteps || !l.whole {
			continue
		}
		shape := phase.Map(t.cells[l.start:l.end], func(c cell) int32 { return c.mark })
		key := fmt.Sprint(shape, changedCode(l.session))
		starts[key] = append(starts[key], l.start)
		if len(starts[key]) == max(minRuns, 2) {
			shapes = append(shapes, key)
		}
	}
	for _, key := range shapes {
		l := t.lanes[t.cells[starts[key][0]].lane]
		if w := t.describe(starts[key], l.end-l.start); len(w.telling) == 0 {
			found = append(found, w)
		}
	}
	return found
}

// changedCode returns the edited files of a session that ran tests. Every small
// change to code takes that course, so only the same files make a routine of it.
func changedCode(session *source.Session) []string {
	if slices.ContainsFunc(session.Steps, func(step source.Step) bool { return step.Kind == records.KindTest }) {
		return session.Edited
	}
	return nil
}

func (t *tape) describe(runs []int, length int) *workflow {
	w := &workflow{}
	for _, c := range t.cells[runs[0] : runs[0]+length] {
		m := t.marks[c.mark]
		w.steps = append(w.steps, m.label)
		if !m.everyday && !slices.Contains(w.telling, m.label) {
			w.telling = append(w.telling, m.label)
		}
		if m.shell {
			w.programs = append(w.programs, m.label)
		}
	}
	for i, start := range runs {
		calls := 0
		for _, c := range t.cells[start : start+length] {
			calls += int(c.calls)
		}
		if i == 0 || calls < w.calls {
			w.calls = calls
		}
		run := t.sighting(t.cells[start])
		run.Times = 1
		w.Add(run)
	}
	return w
}

// sighting finds a cell's step again. To keep the lanes would be to hold most steps twice.
func (t *tape) sighting(c cell) phase.Sighting {
	l, before := t.lanes[c.lane], c.first
	for _, step := range t.Steps(l.session) {
		if step.Agent != l.agent {
			continue
		}
		if before == 0 {
			return phase.Saw(l.session, step)
		}
		before--
	}
	return phase.Sighting{}
}
