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

// course is all that was observed of one mistake in one project.
type course struct {
	failures []Observation // oldest first, also those that a success has ended
	cures    []Observation
	// open holds the machines on which it has failed since its last success there.
	open map[string]bool
	// since is where the failures after the last end begin.
	since    int
	cameBack bool
}

// Fold returns the lessons that hold on a machine at some time, the most useful first. With "" for the machine, it
// returns those that hold on any. With the zero time, none is too old.
func Fold(observations []Observation, machine string, now time.Time) (lessons []Learned) {
	type key struct{ topic, project string }
	groups := map[key][]*course{}
	var order []key
	for _, c := range follow(observations, machine, now) {
		if c.isOver() {
			continue
		}
		project, holds := c.reach(machine)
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
	slices.SortStableFunc(lessons, func(a, b Learned) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.ID, b.ID)) })
	// What this machine has seen for itself is told once, for all its projects.
	everywhere := map[string]bool{}
	for _, l := range lessons {
		everywhere[l.ID] = everywhere[l.ID] || l.Project == ""
	}
	return slices.DeleteFunc(lessons, func(l Learned) bool { return l.Project != "" && everywhere[l.ID] })
}

// follow sorts the observations that a machine may use into courses.
func follow(observations []Observation, machine string, now time.Time) (courses []*course) {
	byMistake := map[toolcall.Mistake][]*course{}
	for _, o := range Compact(observations) {
		isForeign := machine != "" && o.Machine != machine
		if !o.IsValid() || !now.IsZero() && now.Sub(o.Time) > Lifetime || isForeign && o.IsPrivate() {
			continue
		}
		known := byMistake[o.Mistake]
		if o.Event == Worked {
			for _, c := range known {
				c.worked(o, machine)
			}
			continue
		}
		// Where the cause lies in a machine, what other machines have seen is kept apart.
		at := slices.IndexFunc(known, func(c *course) bool {
			first := c.failures[0]
			return first.Project == o.Project && (first.Machine == o.Machine || reachOf(o, Fix{}) == ofProject && !mayBeOfMachine(o))
		})
		switch {
		case o.Event == Cured && at >= 0:
			known[at].cures = append(known[at].cures, o)
		case o.Event == Failed && at >= 0:
			known[at].failed(o)
		case o.Event == Failed:
			c := &course{failures: []Observation{o}, open: map[string]bool{o.Machine: true}}
			byMistake[o.Mistake], courses = append(known, c), append(courses, c)
		}
	}
	return courses
}

func (c *course) last() Observation { return c.failures[len(c.failures)-1] }

func (c *course) failed(o Observation) {
	if len(c.open) == 0 {
		c.since = len(c.failures)
		c.cameBack = c.cameBack || o.Session != c.last().Session
	}
	c.failures, c.open[o.Machine] = append(c.failures, o), true
}

// worked takes in a success. It ends what its own machine has seen, and on that machine also what others have.
func (c *course) worked(o Observation, machine string) {
	if o.Project != c.last().Project && reachOf(c.last(), c.fix()) == ofProject {
		return
	}
	delete(c.open, o.Machine)
	if o.Machine == machine {
		clear(c.open)
	}
}

func (c *course) isFitful() bool {
	return teachings[c.last().Mistake.Kind].fitful || c.fix().Way == First
}

func (c *course) isOver() bool { return len(c.open) == 0 && (!c.cameBack || !c.isFitful()) }

func (c *course) fix() Fix { return commonestFix(c.cures) }

// commonestFix returns the fix that worked in most sessions, and of equals the latest.
func commonestFix(cures []Observation) (best Fix) {
	sessions := map[Fix][]string{}
	for _, o := range cures {
		sessions[o.Fix] = with(sessions[o.Fix], o.Session)
		if len(sessions[o.Fix]) >= len(sessions[best]) {
			best = o.Fix
		}
	}
	return best
}

// reach says where a mistake is one.
type reach int

const (
	ofProject reach = iota // in its project, on every machine
	ofMachine              // on its machine, in every project
	ofTool                 // both of these
)

func mayBeOfMachine(o Observation) bool { return teachings[o.Mistake.Kind].ofMachine }

func reachOf(o Observation, fix Fix) reach {
	m := o.Mistake
	program := firstWord(m.Program)
	switch {
	case m.Kind == toolcall.NoProgram || m.Kind == toolcall.Stub:
		// That pnpm stands in for yarn, or .venv/bin/pytest for pytest, is true of one project only.
		isAnywhere := fix.Way == "" || fix.Way == Without ||
			fix.Way == Instead && (isOutside(fix.Name) || isAkin(fix.Name, m.Name) && !strings.Contains(fix.Name, "/"))
		if !isAnywhere || o.Command != "" {
			return ofProject
		}
		return ofMachine
	case teachings[m.Kind].ofMachine, o.Via != "" && toolcall.IsSharedTool(program):
		return ofMachine
	case m.Kind != toolcall.NoFlag && m.Kind != toolcall.NoField && m.Kind != toolcall.NoSubcommand:
		return ofProject
	case toolcall.IsSystemTool(program), m.Kind == toolcall.NoSubcommand && toolcall.IsSharedTool(program):
		return ofMachine
	case toolcall.IsSharedTool(program):
		return ofTool
	}
	return ofProject
}

// reach returns the project for which a machine is told of the course, or "" for all, and whether it is told at all.
func (c *course) reach(machine string) (project string, holds bool) {
	last := c.last()
	isOwn := machine == "" || last.Machine == machine
	switch reach := reachOf(last, c.fix()); {
	case reach == ofProject:
		// That a program is missing on another machine says nothing here, unless there is a fix that belongs to the project.
		return last.Project, isOwn || !mayBeOfMachine(last) || len(c.cures) > 0
	case isOwn:
		return "", true
	default:
		return last.Project, reach == ofTool
	}
}

// topic is equal for the courses that make one lesson. A lesson's id is made from it.
func (c *course) topic() string {
	last, fix := c.last(), c.fix()
	switch m := last.Mistake; {
	case teachings[m.Kind].together:
		return string(m.Kind)
	case fix.Way == First:
		return "first " + fix.Name
	case last.Via != "":
		return "via " + last.Via
	default:
		return fmt.Sprint(m)
	}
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
	l.Sessions = len(latest)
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
