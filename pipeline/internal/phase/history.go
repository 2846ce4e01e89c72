package phase

import (
	"fmt"
	"slices"
	"time"

	"hubsync/internal/text"
	"hubsync/internal/workqueue"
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
	var runs []Past
	for _, run := range append([]Past{{Time: in.Now, Phases: in.Earlier}}, in.Reports...) {
		if run.Phases.Phase(phase).Status == Done {
			runs = append(runs, run)
		}
	}
	return runs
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
