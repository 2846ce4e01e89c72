package lesson

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hubsync/internal/session/toolcall"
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
			return first.Project == o.Project && (first.Machine == o.Machine || !mayBeOfMachine(o))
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
	kind, way := c.last().Mistake.Kind, c.fix().Way
	// A module or a project file that no fix brought back was still being written.
	mayBeNew := kind == toolcall.NoModule || kind == toolcall.WrongFolder
	return way == First || teachings[kind].fitful && (!mayBeNew || way != "")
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

func mayBeOfMachine(o Observation) bool {
	return teachings[o.Mistake.Kind].ofMachine || reachOf(o, Fix{}) != ofProject
}

func reachOf(o Observation, fix Fix) reach {
	m := o.Mistake
	program := firstWord(m.Program)
	switch {
	case m.Kind == toolcall.NoProgram || m.Kind == toolcall.Stub:
		// That pnpm stands in for yarn, or .venv/bin/pytest for pytest, is true of one project only.
		isAnywhere := fix.Way == "" || fix.Way == Without || isOutside(strings.TrimPrefix(fix.Name, "source ")) ||
			fix.Way == Instead && isAkin(fix.Name, m.Name) && !strings.Contains(fix.Name, "/")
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

// isHabit reports whether the user of a machine refuses a command in several projects, and so most likely in all.
func (c *course) isHabit(all []*course, machine string) bool {
	isRefusedHere := func(c *course) bool {
		return c.last().Mistake.Kind == toolcall.Refused && (machine == "" || c.last().Machine == machine)
	}
	return isRefusedHere(c) && slices.ContainsFunc(all, func(other *course) bool {
		return isRefusedHere(other) && other.last().Mistake == c.last().Mistake && other.last().Project != c.last().Project
	})
}

// topic is equal for the courses that make one lesson. A lesson's id is made from it.
func (c *course) topic() string {
	last, fix := c.last(), c.fix()
	switch m := last.Mistake; {
	case teachings[m.Kind].together:
		return string(m.Kind)
	case fix.Way == First, fix.Way == Through && m.Kind == toolcall.NoProgram && last.Command == "":
		return fmt.Sprint(fix)
	case last.Via != "":
		return "via " + last.Via
	default:
		return fmt.Sprint(m)
	}
}
