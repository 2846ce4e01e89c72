package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
)

// Past is the report of an earlier run.
type Past struct {
	Path   string // of its Markdown form
	Time   time.Time
	Phases Outcomes

	Machine string
	Sources map[string]Source
}

// Runs returns the runs in which a phase was done, newest first, this one included.
func (in *Input) Runs(phase int) []Past {
	all := append([]Past{{Time: in.Now, Phases: in.Earlier}}, in.Reports...)
	return pie.Filter(all, func(run Past) bool { return run.Phases.Phase(phase).Status == Done })
}

// Nights returns up to n of a phase's Runs, about a day or more apart, so that
// running the pipeline again is not taken for another night.
func (in *Input) Nights(phase, n int) []Past {
	var nights []Past
	for _, run := range in.Runs(phase) {
		if len(nights) < n && (len(nights) == 0 || nights[len(nights)-1].Time.Sub(run.Time) > Day-Leeway) {
			nights = append(nights, run)
		}
	}
	return nights
}

// Leeway is how much earlier in its day one scheduled run may be than another.
const Leeway = 12 * time.Hour

// Filed is a work item that the pipeline filed. Dates that its frontmatter lacks come from git.
type Filed struct {
	workqueue.Item
	Kind    string    // the candidate type that feedback scores
	Touched time.Time // when it was last worked on; zero if nothing dates it
}

// ItemFor returns the item that stands for a finding's Key.
func (in *Input) ItemFor(key string) (item Filed, found bool) {
	fingerprint := Fingerprint(key)
	for i := range in.Filed {
		if in.Filed[i].Fingerprint == fingerprint && (!found || in.Filed[i].outranks(item)) {
			item, found = in.Filed[i], true
		}
	}
	return item, found
}

// outranks decides between two items with one fingerprint. A rejected item wins, and otherwise the one filed later.
// Of two copies that a move has left, the finished one wins.
func (f Filed) outranks(other Filed) bool {
	if f.Rejected() != other.Rejected() {
		return f.Rejected()
	}
	if f.Number == other.Number {
		return f.Finished()
	}
	return cmp.Or(f.Created.Compare(other.Created), f.Number-other.Number) > 0
}

// Sightings cites the runs that have a finding.
func Sightings(runs []Past, finding Finding) (evidence []Evidence) {
	for _, run := range runs {
		found := run.Phases.Findings(finding.Rule)
		i := slices.IndexFunc(found, func(f Finding) bool {
			return !f.Info && f.Subject == finding.Subject && f.Project == finding.Project
		})
		if i >= 0 {
			evidence = append(evidence, Cite(run.Path, "%s: %s", run.Time.Format(time.DateOnly), found[i].Summary))
		}
	}
	return evidence
}

// Enough is the Signal of a rule that needs so many of the runs before it.
func Enough(runs []Past, needed int, noun string) Signal {
	if len(runs) < needed {
		return Signal{Missing: fmt.Sprintf("needs %s, and has %d", text.Count(needed, noun), len(runs))}
	}
	return Signal{Count: len(runs), Noun: noun}
}
