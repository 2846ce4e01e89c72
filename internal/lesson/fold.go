package lesson

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hubsync/internal/session/toolcall"
)

// The brief holds at most so many learned lessons, in so many bytes.
const (
	BriefLessons = 10
	BriefBytes   = 1500
)

const (
	// Lifetime is how long a failure counts. A lesson that is heeded leaves no trace, so it has to outlast a pause.
	Lifetime = 90 * 24 * time.Hour
	// shortLifetime is that of a lesson from a single session, and of one that comes and goes.
	shortLifetime = 30 * 24 * time.Hour
	// halfLife is the time after which a session counts half for a lesson's rank.
	halfLife = 14 * 24 * time.Hour
)

// Fold returns the lessons that hold on a machine at some time, the most useful first. With "" for the machine, it
// returns those that hold on any. With the zero time, none is too old.
func Fold(observations []Observation, machine string, now time.Time) (lessons []Learned) {
	type key struct{ topic, project string }
	groups := map[key][]*course{}
	var order []key
	courses := slices.DeleteFunc(follow(observations, machine, now), (*course).isOver)
	for _, c := range courses {
		project, holds := c.reach(machine)
		if c.isHabit(courses, machine) {
			project = ""
		}
		if k := (key{c.topic(), project}); holds {
			if groups[k] == nil {
				order = append(order, k)
			}
			groups[k] = append(groups[k], c)
		}
	}
	for _, k := range order {
		l := lessonOf(groups[k], now)
		l.ID, l.Project = fmt.Sprintf("%.4x", sha256.Sum256([]byte(k.topic))), k.project
		if l.isWorthTelling(now) {
			lessons = append(lessons, l)
		}
	}
	slices.SortStableFunc(lessons, func(a, b Learned) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.ID, b.ID))
	})
	// What this machine has seen for itself is told once, for all its projects.
	everywhere := map[string]Fix{}
	for _, l := range lessons {
		if l.Project == "" {
			everywhere[l.ID] = l.Fix
		}
	}
	return slices.DeleteFunc(lessons, func(l Learned) bool {
		fix, isTold := everywhere[l.ID]
		return l.Project != "" && isTold && (l.Fix == fix || l.Fix == Fix{})
	})
}

// lessonOf joins the courses of one topic.
func lessonOf(courses []*course, now time.Time) (l Learned) {
	var failures, cures []Observation
	for _, c := range courses {
		since := 0
		if c.last().Mistake.Kind == toolcall.Refused {
			since = c.since // Refusals before the user last allowed it no longer count.
		}
		failures, cures = append(failures, c.failures[since:]...), append(cures, c.cures...)
	}
	failures, cures = inOrder(failures), inOrder(cures)
	last := failures[len(failures)-1]
	l.Fix, l.Via = commonestFix(cures), last.Via
	if l.Via != "" && len(courses) > 1 {
		l.Fix = Fix{} // It is one flag's.
	}
	cures = slices.DeleteFunc(cures, func(o Observation) bool { return o.Fix != l.Fix })
	// What a fix is said to cure has to be what it did cure.
	examples := failures
	if len(cures) > 0 {
		examples = cures
	}
	l.Dir = byFrequency(examples, func(o Observation) string { return o.Dir })[0]
	l.FirstSeen, l.LastSeen = failures[0].Time, last.Time
	l.Mistakes = byFrequency(failures, func(o Observation) toolcall.Mistake { return o.Mistake })
	l.Commands = slices.DeleteFunc(byFrequency(examples, func(o Observation) string { return o.Command }), isEmpty)
	l.Projects = byFrequency(failures, func(o Observation) string { return o.Project })
	l.Machines = slices.Sorted(slices.Values(byFrequency(failures, func(o Observation) string { return o.Machine })))
	l.Cures = len(byFrequency(cures, func(o Observation) string { return o.Session }))
	l.Private = slices.ContainsFunc(slices.Concat(failures, cures), Observation.IsPrivate)
	latest := map[string]time.Time{}
	for _, o := range failures {
		l.Evidence, latest[o.Session] = append(l.Evidence, o.Origin), o.Time
	}
	l.Sessions = len(latest) - countedTwice(failures)
	for _, o := range failures {
		if when, counts := latest[o.Session]; counts {
			delete(latest, o.Session)
			l.Rank += l.weight() * math.Exp2(-float64(max(now.Sub(when), 0))/float64(halfLife))
		}
	}
	return l
}

func isEmpty(name string) bool { return name == "" }

// byFrequency returns what the observations give, without repeats, the most frequent first.
func byFrequency[T comparable](observations []Observation, of func(Observation) T) (values []T) {
	counts := map[T]int{}
	for _, o := range observations {
		value := of(o)
		if counts[value]++; counts[value] == 1 {
			values = append(values, value)
		}
	}
	slices.SortStableFunc(values, func(a, b T) int { return counts[b] - counts[a] })
	return values
}

// weight says how likely the next session is to make the mistake that one session made. A path matters to one task,
// while a missing program or the project's formatter meets every task.
func (l Learned) weight() float64 {
	switch l.Mistakes[0].Kind {
	case toolcall.NoFile, toolcall.IsFolder, toolcall.LargeFile, toolcall.BadWord, toolcall.Unforeseen:
		// The files at a project's top are looked for in any task.
		if name := l.Mistakes[0].Name; l.Mistakes[0].Kind == toolcall.NoFile && !strings.Contains(name, "/") {
			return 1
		}
		return 0.4
	case toolcall.Unformatted, toolcall.WrongFolder, toolcall.NoProgram:
		return 2
	case toolcall.NoFlag, toolcall.NoField:
		if l.Fix.Way == "" && l.Project != "" {
			return 0.7
		}
		return 1
	}
	if l.Project == "" || l.Fix.Way != "" {
		return 1.5
	}
	return 1
}

func (l Learned) isWorthTelling(now time.Time) bool {
	if (l.Sessions == 1 || l.teaching().fitful) && now.Sub(l.LastSeen) > shortLifetime {
		return false
	}
	needed := l.teaching().sessions
	switch m := l.Mistakes[0]; {
	case l.Fix.Way != "":
		return true
	case m.Kind == toolcall.NoProgram && len(l.Commands) > 0:
		needed = 2
	case m.Kind == toolcall.NoTask && l.Dir == "":
		return false // It could not say where the script is missing.
	case m.Kind == toolcall.NoFolder && l.Dir == ".":
		return false // The shell had not moved, so the folder was just not there.
	}
	return needed > 0 && l.Sessions >= needed
}

func with[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Choose returns those of some lessons that make the brief. Give it what Fold returned for one project and for all
// projects, in Fold's order, without the lessons that were dropped or do not hold.
func Choose(lessons []Learned) (brief []Learned) {
	size := 0
	for _, l := range lessons {
		if len(brief) == BriefLessons {
			break
		}
		if line := len("- " + l.Text() + "\n"); size+line <= BriefBytes {
			brief, size = append(brief, l), size+line
		}
	}
	return brief
}
