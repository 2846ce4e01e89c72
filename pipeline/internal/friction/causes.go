package friction

import (
	"cmp"
	"slices"
	"strings"

	"hubsync/internal/mistake"
	"hubsync/pipeline/internal/phase"
)

// cause is the failed calls that have one explanation.
type cause struct {
	calls  []*call        // oldest first, once it is known to recur
	remedy mistake.Remedy // what cured them in enough sessions
}

// causeKey holds one of: a mistake, a remedy that cures several, a command that is refused.
type causeKey struct {
	project string
	mistake mistake.Mistake
	remedy  mistake.Remedy
	refused string
}

type causes map[causeKey]*cause

func (all causes) add(key causeKey, calls ...*call) {
	if all[key] == nil {
		all[key] = &cause{}
	}
	all[key].calls = append(all[key].calls, calls...)
}

// causes groups the window's failed calls: by mistake, then by what cured them, then across projects.
func (h *history) causes() (found []*cause) {
	byMistake, byCure := causes{}, causes{}
	for c := range h.recentCalls() {
		if c.erred() {
			byMistake.add(causeKey{project: c.session.Project, mistake: c.Mistake}, c)
		} else if c.prepared {
			byCure.add(causeKey{project: c.session.Project, remedy: c.cure}, c)
		}
	}
	for key, same := range byMistake {
		if same.isPartOfTheWork(key.mistake.Kind) {
			continue
		}
		if cure := same.commonestCure(); curesSeveral(key.mistake.Kind, cure) {
			key = causeKey{project: key.project, remedy: cure}
		}
		byCure.add(key, same.calls...)
	}
	for _, c := range h.recurring(byCure) {
		c.remedy = c.commonestCure()
		if c.cures() < minCures {
			c.remedy = mistake.Remedy{}
		}
		found = append(found, c)
	}
	return found
}

// recurring returns the causes that enough sessions met. One that several projects share is one cause: of the
// projects that each met it often enough, or else of all that met it.
func (h *history) recurring(all causes) causes {
	often, seldom := causes{}, causes{}
	for key, c := range all {
		key.project = h.reach(key, c)
		if len(c.place(anyCall).sessions) >= minSessions {
			often.add(key, c.calls...)
		} else {
			seldom.add(key, c.calls...)
		}
	}
	for key, c := range seldom {
		if often[key] == nil && len(c.place(anyCall).sessions) >= minSessions {
			often[key] = c
		}
	}
	for _, c := range often {
		// Map order must not show in a report.
		slices.SortFunc(c.calls, func(a, b *call) int {
			return cmp.Or(a.Time().Compare(b.Time()), cmp.Compare(a.Source().String(), b.Source().String()))
		})
	}
	return often
}

// reach returns "" for a cause that lies in the machine or its user, and else a name for its project's clones.
func (h *history) reach(key causeKey, c *cause) string {
	curedByPath := strings.Contains(c.commonestCure().Name, "/")
	if key.refused != "" || key.remedy.Way == mistake.Without || key.mistake.Kind.OfMachine() && !curedByPath {
		return ""
	}
	// A second clone is mostly named after the first: shop-2, old-shop.
	shortest := key.project
	for _, other := range h.projects {
		if len(other) < len(shortest) && strings.Contains("-"+key.project+"-", "-"+other+"-") {
			shortest = other
		}
	}
	return "/" + shortest
}

// curesSeveral reports whether mistakes that share this remedy share their cause.
func curesSeveral(kind mistake.Kind, remedy mistake.Remedy) bool {
	switch remedy.Way {
	case mistake.First, mistake.Through, mistake.Setting:
		return true
	case mistake.Inside:
		return kind != mistake.NoFolder
	case mistake.Without:
		return kind == mistake.NoSubcommand
	}
	return false
}

func anyCall(*call) bool { return true }

func (c *cause) place(counts func(*call) bool) (at place) {
	for _, failed := range c.calls {
		if counts(failed) {
			at.add(failed.session)
		}
	}
	return at
}

func (c *cause) seen() *phase.Seen {
	seen := &phase.Seen{}
	for _, failed := range c.calls {
		seen.Add(failed.sighting())
	}
	return seen
}

func (c *cause) sessionsWith(cure mistake.Remedy) int {
	return len(c.place(func(failed *call) bool { return failed.cure == cure }).sessions)
}

func (c *cause) cures() int {
	if !c.remedy.IsValid() {
		return 0
	}
	return c.sessionsWith(c.remedy)
}

// isPartOfTheWork reports whether most sessions got past the error by writing code, as a test's missing module.
func (c *cause) isPartOfTheWork(kind mistake.Kind) bool {
	mayBe := []mistake.Kind{mistake.NoModule, mistake.NoFile, mistake.NoTask, mistake.NoSetting, mistake.Unforeseen}
	edited := c.sessionsWith(mistake.Remedy{Way: mistake.Editing})
	return slices.Contains(mayBe, kind) && 2*edited > len(c.place(anyCall).sessions)
}

func (c *cause) commonestCure() (best mistake.Remedy) {
	tried := map[mistake.Remedy]bool{}
	most := 0
	for _, failed := range c.calls {
		if tried[failed.cure] || !failed.cure.IsValid() {
			continue
		}
		tried[failed.cure] = true
		sessions := c.sessionsWith(failed.cure)
		if sessions > most || sessions == most && failed.cure.Name < best.Name {
			best, most = failed.cure, sessions
		}
	}
	return best
}
