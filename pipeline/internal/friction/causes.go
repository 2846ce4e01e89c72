package friction

import (
	"cmp"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/mistake"
	"hubsync/pipeline/internal/phase"
)

// cause is the failed calls that have one explanation.
type cause struct {
	calls  []call         // oldest first
	remedy mistake.Remedy // what cured them in enough sessions
	cures  int            // in how many
	tally
}

// causeKey holds one of: a mistake, a remedy that cures several, a command that is refused.
type causeKey struct {
	project string
	mistake mistake.Mistake
	remedy  mistake.Remedy
	refused string
}

type failures = map[causeKey][]call

// causes groups the window's failed calls: by mistake, then by what cured them, then across projects.
func (h *history) causes() map[causeKey]*cause {
	byMistake, byCure := failures{}, failures{}
	for c := range h.recentCalls() {
		if c.erred() {
			key := causeKey{project: c.session.Project, mistake: c.Mistake}
			byMistake[key] = append(byMistake[key], c)
		} else if c.prepared {
			key := causeKey{project: c.session.Project, remedy: c.cure}
			byCure[key] = append(byCure[key], c)
		}
	}
	for key, calls := range byMistake {
		if isPartOfTheWork(key.mistake.Kind, calls) {
			continue
		}
		if cure, _ := commonestCure(calls); curesSeveral(key.mistake.Kind, cure) {
			key = causeKey{project: key.project, remedy: cure}
		}
		byCure[key] = append(byCure[key], calls...)
	}
	return h.recurring(byCure)
}

// recurring returns the causes that enough sessions met. One that several projects share is one cause: of the
// projects that each met it often enough, or else of all that met it.
func (h *history) recurring(all failures) map[causeKey]*cause {
	met, often := failures{}, failures{}
	for key, calls := range all {
		key.project = h.reach(key, calls)
		met[key] = append(met[key], calls...)
		if sessionsOf(calls) >= minSessions {
			often[key] = append(often[key], calls...)
		}
	}
	found := map[causeKey]*cause{}
	for key, calls := range met {
		if often[key] != nil {
			found[key] = causeOf(often[key])
		} else if sessionsOf(calls) >= minSessions {
			found[key] = causeOf(calls)
		}
	}
	return found
}

func causeOf(calls []call) *cause {
	// Map order must not show in a report.
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(a.Time().Compare(b.Time()), cmp.Compare(a.Source().String(), b.Source().String()))
	})
	c := &cause{calls: calls, tally: tallyOf(pie.Map(calls, call.sighting))}
	if remedy, cures := commonestCure(calls); cures >= minCures {
		c.remedy, c.cures = remedy, cures
	}
	return c
}

// reach returns "" for a cause that lies in the machine or its user, and else a name for its project's clones.
func (h *history) reach(key causeKey, calls []call) string {
	cure, _ := commonestCure(calls)
	curedByPath := strings.Contains(cure.Name, "/")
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

func curedBy(cure mistake.Remedy, calls []call) int {
	return sessionsOf(pie.Filter(calls, func(c call) bool { return c.cure == cure }))
}

// isPartOfTheWork reports whether most sessions got past the error by writing code, as a test's missing module.
func isPartOfTheWork(kind mistake.Kind, calls []call) bool {
	mayBe := []mistake.Kind{mistake.NoModule, mistake.NoFile, mistake.NoTask, mistake.NoSetting, mistake.Unforeseen}
	return slices.Contains(mayBe, kind) && 2*curedBy(mistake.Remedy{Way: mistake.Editing}, calls) > sessionsOf(calls)
}

// commonestCure returns what cured the calls in most sessions, and in how many.
func commonestCure(calls []call) (best mistake.Remedy, most int) {
	for _, c := range phase.Distinct(calls, func(c call) mistake.Remedy { return c.cure }) {
		sessions := curedBy(c.cure, calls)
		if c.cure.IsValid() && (sessions > most || sessions == most && c.cure.Name < best.Name) {
			best, most = c.cure, sessions
		}
	}
	return best, most
}
