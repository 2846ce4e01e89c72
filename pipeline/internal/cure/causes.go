package cure

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/source"
)

// cause is the failed calls that have one explanation.
type cause struct {
	calls              []call          // oldest first
	remedy             toolcall.Remedy // what cured them in enough sessions
	cures              int             // in how many
	projects, machines []string        // see Spread
	sessions           int
}

// causeKey holds one of: a mistake, a remedy that cures several, a command that is refused.
type causeKey struct {
	project string
	mistake toolcall.Mistake
	remedy  toolcall.Remedy
	refused string
}

type callsByCause = map[causeKey][]call

// causes groups the window's failed calls: by mistake, then by what cured them, then across projects.
func (f *Finder) causes() map[causeKey]*cause {
	byMistake, byCure := callsByCause{}, callsByCause{}
	for c := range f.recentCalls() {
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
	return f.recurring(byCure)
}

// recurring returns the causes that enough sessions met, and joins those that several projects share. If some of
// these projects met the cause often enough by themselves, only they count. Otherwise all of them count together.
func (f *Finder) recurring(all callsByCause) map[causeKey]*cause {
	met, often := callsByCause{}, callsByCause{}
	for key, calls := range all {
		key.project = f.reach(key, calls)
		met[key] = append(met[key], calls...)
		if sessionsOf(calls) >= MinSessions {
			often[key] = append(often[key], calls...)
		}
	}
	found := map[causeKey]*cause{}
	for key, calls := range met {
		if often[key] != nil {
			found[key] = causeOf(often[key])
		} else if sessionsOf(calls) >= MinSessions {
			found[key] = causeOf(calls)
		}
	}
	return found
}

func causeOf(calls []call) *cause {
	// Map order must not show in a report.
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Source.String(), b.Source.String()))
	})
	c := &cause{calls: calls, sessions: sessionsOf(calls)}
	c.projects, c.machines = Spread(pie.Map(calls, func(c call) *source.Session { return c.session }))
	if remedy, cures := commonestCure(calls); cures >= minCures {
		c.remedy, c.cures = remedy, cures
	}
	return c
}

func (c *cause) failures() []Failure {
	return pie.Map(c.calls, func(failed call) Failure { return Failure{failed.Step, failed.session} })
}

func (c *cause) lastSeen() time.Time { return c.calls[len(c.calls)-1].Time }

// sessionsOf counts the sessions that made some calls.
func sessionsOf(calls []call) int {
	return len(pie.Unique(pie.Map(calls, func(c call) *source.Session { return c.session })))
}

// reach says which projects can share a cause. It is "" if all can, because the cause lies in the machine or its
// user. Otherwise it is a name that a project has in common with its clones.
func (f *Finder) reach(key causeKey, calls []call) string {
	cure, _ := commonestCure(calls)
	curedByPath := strings.Contains(cure.Name, "/")
	if key.refused != "" || key.remedy.Way == toolcall.Without || key.mistake.Kind.OfMachine() && !curedByPath {
		return ""
	}
	// A second clone is mostly named after the first: shop-2, old-shop.
	shortest := key.project
	for _, other := range f.projects {
		if len(other) < len(shortest) && strings.Contains("-"+key.project+"-", "-"+other+"-") {
			shortest = other
		}
	}
	return "/" + shortest
}

// curesSeveral reports whether mistakes that share this remedy share their cause.
func curesSeveral(kind toolcall.Kind, remedy toolcall.Remedy) bool {
	switch remedy.Way {
	case toolcall.First, toolcall.Through, toolcall.Setting:
		return true
	case toolcall.Inside:
		return kind != toolcall.NoFolder
	case toolcall.Without:
		return kind == toolcall.NoSubcommand
	}
	return false
}

func curedBy(cure toolcall.Remedy, calls []call) int {
	return sessionsOf(pie.Filter(calls, func(c call) bool { return c.cure == cure }))
}

// isPartOfTheWork reports whether most sessions got past the error by writing code, as a test's missing module.
func isPartOfTheWork(kind toolcall.Kind, calls []call) bool {
	mayBe := []toolcall.Kind{toolcall.NoModule, toolcall.NoFile, toolcall.NoTask, toolcall.NoSetting, toolcall.Unforeseen}
	return slices.Contains(mayBe, kind) && 2*curedBy(toolcall.Remedy{Way: toolcall.Editing}, calls) > sessionsOf(calls)
}

// commonestCure returns what cured the calls in most sessions, and in how many.
func commonestCure(calls []call) (best toolcall.Remedy, most int) {
	for _, cure := range pie.UniqueStable(pie.Map(calls, func(c call) toolcall.Remedy { return c.cure })) {
		sessions := curedBy(cure, calls)
		if cure.IsValid() && (sessions > most || sessions == most && cure.Name < best.Name) {
			best, most = cure, sessions
		}
	}
	return best, most
}
