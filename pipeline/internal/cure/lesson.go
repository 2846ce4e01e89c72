// Package cure finds the mistakes that sessions repeat, what cured them, and whether a lesson still applies.
// It works on sessions and their calls alone: it reads no file, and knows nothing of rules or reports.
package cure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/source"
)

// The rules whose findings are lessons. A stored lesson names its rule.
const (
	RuleMistake  = "repeated-mistake"
	RuleRunFirst = "run-first"
	RuleRefusal  = "repeated-refusal"
)

const (
	// WindowDays is the time in which something has to recur.
	WindowDays = 30
	// MinSessions is how many sessions make a pattern.
	MinSessions = 3
	// minCures is how many sessions must show that a remedy works.
	minCures = 2
	// A failure in unforeseen words is reported without a remedy only if it meets one use in this many.
	unforeseenShare = 4
)

// Finder holds some sessions, with the cure of each failed call.
type Finder struct {
	sessions []*session // oldest first
	window   source.Window
	projects []string // of the sessions in the window, sorted
}

// NewFinder returns a Finder that looks for lessons in a window. The sessions are oldest first, and may reach
// further back.
func NewFinder(sessions []*source.Session, window source.Window) *Finder {
	f := &Finder{sessions: pie.Map(sessions, withCures), window: window}
	for _, s := range sessions {
		if s.End.After(window.Start) {
			f.projects = append(f.projects, s.Project)
		}
	}
	slices.Sort(f.projects)
	f.projects = slices.Compact(f.projects)
	return f
}

// Found is a lesson with the calls that teach it.
type Found struct {
	lesson.Lesson
	Failures []Failure // oldest first
	Cures    int       // the sessions in which its remedy worked
	// Chances counts the sessions that could have made the mistake, or all calls of a refused command.
	Chances int
}

// Failure is a call that failed or was refused, and its session.
type Failure struct {
	*source.Step
	Session *source.Session
}

// Mistakes returns the lessons of the mistakes that recur and still matter, in no order. kept are the lessons that
// were found before, whose names are used again.
func (f *Finder) Mistakes(kept []lesson.Lesson) (found []Found) {
	for _, c := range f.causes() {
		l := c.lesson()
		if l.Subject == "" {
			continue
		}
		keepIdentity(&l, kept, found)
		l.Local = f.Track(l, f.window).isLocal(l)
		track := f.Track(l, f.window)
		isRare := l.Advice() == "" && l.Sessions*unforeseenShare < track.Chances
		if !isRare && !track.isOver(l) {
			found = append(found, Found{Lesson: l, Failures: c.failures(), Cures: c.cures, Chances: track.Chances})
		}
	}
	return found
}

// keepIdentity gives a lesson the name that it had before, so that it keeps its work item when counts shift.
func keepIdentity(l *lesson.Lesson, kept []lesson.Lesson, found []Found) {
	for _, old := range kept {
		isSame := old.Rule == l.Rule && old.Subject == l.Subject ||
			len(l.Mistakes) > 0 && slices.Contains(old.Mistakes, l.Mistakes[0])
		at := slices.Index(l.Projects, old.Projects[0])
		if isSame && at >= 0 && !slices.ContainsFunc(found, func(other Found) bool { return Same(other.Lesson, old) }) {
			l.Rule, l.Subject = old.Rule, old.Subject
			l.Projects[0], l.Projects[at] = l.Projects[at], l.Projects[0]
			// Sessions that are told a lesson seldom fail and recover again, so its remedy has to be remembered.
			l.Remedy = cmp.Or(l.Remedy, old.Remedy)
			return
		}
	}
}

// Same reports whether two lessons stand for the same finding.
func Same(a, b lesson.Lesson) bool {
	return a.Rule == b.Rule && a.Subject == b.Subject && a.Projects[0] == b.Projects[0]
}

// Spread returns the projects of some sessions, the one with most sessions first, and their machines, sorted.
// A session may be listed several times.
func Spread(sessions []*source.Session) (projects, machines []string) {
	counts := map[string]int{}
	for _, s := range pie.Unique(sessions) {
		counts[s.Project]++
		machines = append(machines, s.Machine)
	}
	// Of two clones, the original has the shorter name.
	projects = slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], len(a)-len(b), cmp.Compare(a, b))
	})
	slices.Sort(machines)
	return projects, slices.Compact(machines)
}
