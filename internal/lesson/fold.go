package lesson

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// The brief holds at most so many learned lessons, in so many bytes.
const (
	BriefLessons = 10
	BriefBytes   = 1500
)

const lifetime = 30 * 24 * time.Hour

// Fold returns the lessons that hold on a machine at some time, the most useful first.
// With "" for the machine, it returns those that hold on any.
func Fold(observations []Observation, machine string, now time.Time) (lessons []Learned) {
	for _, o := range Compact(observations) {
		project := o.Project
		if o.Mistake.Kind.OfMachine() {
			project = ""
		}
		isOthers := machine != "" && o.Machine != machine && (project == "" || o.IsPrivate())
		if !o.IsValid() || isOthers || o.Event == Worked || now.Sub(o.Time) > lifetime {
			continue
		}
		id := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, o.Mistake)))
		at := slices.IndexFunc(lessons, func(l Learned) bool { return l.ID == id && l.Project == project })
		if at < 0 {
			at, lessons = len(lessons), append(lessons, Learned{ID: id, Project: project, FirstSeen: o.Time})
		}
		lessons[at].add(o)
	}
	slices.SortStableFunc(lessons, func(a, b Learned) int { return cmp.Compare(b.Sessions, a.Sessions) })
	return slices.DeleteFunc(lessons, func(l Learned) bool { return l.Advice() == "" })
}

func (l *Learned) add(o Observation) {
	l.LastSeen, l.Private = o.Time, l.Private || o.IsPrivate()
	l.Mistakes, l.Machines = with(l.Mistakes, o.Mistake), with(l.Machines, o.Machine)
	l.Projects = with(l.Projects, o.Project)
	if o.Event == Cured {
		l.Fix = o.Fix
		l.Cures++
		return
	}
	if !slices.ContainsFunc(l.Evidence, func(e Origin) bool { return e.Session == o.Session }) {
		l.Sessions++
	}
	l.Evidence = append(l.Evidence, o.Origin)
}

func with[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Choose returns those of some lessons that make the brief. Give it what Fold returned for one project and for all
// projects, in that order of Fold's, without the lessons that were dropped or do not hold.
func Choose(lessons []Learned) (brief []Learned) {
	size := 0
	for _, l := range lessons {
		if line := len("- " + l.Text() + "\n"); len(brief) < BriefLessons && size+line <= BriefBytes {
			brief, size = append(brief, l), size+line
		}
	}
	return brief
}
