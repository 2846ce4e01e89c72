package rule

import (
	"slices"
	"strings"

	"hubsync/internal/hub/workqueue"
)

// Status is how a phase ended.
type Status string

// A phase is Done only if it had something to work on.
const (
	Done    Status = "DONE"
	Skipped Status = "SKIPPED"
	Failed  Status = "FAILED"
)

// Result is what the rules of a phase found.
type Result struct {
	Status   Status    `json:"status"`
	Notes    string    `json:"notes"` // a few words for the report's table
	Rules    []Line    `json:"rules"`
	Findings []Finding `json:"findings"` // the most important first

	Figures `json:"-"`
	// Candidates are those of the findings. A count is the whole of its window: nights never add up.
	Candidates []workqueue.Candidate `json:"-"`
}

// Line says what became of a rule. Each has one on every run of its phase, whatever the input.
type Line struct {
	Name      string `json:"rule"`
	Available bool   `json:"available"`
	// Note says what was looked at, or which signal is missing. The report adds the findings.
	Note string `json:"note,omitempty"`
	// Lapsed marks a rule without its signal that had it in an earlier report.
	Lapsed bool `json:"lapsed,omitempty"`
}

// Note adds a few words to the phase's row in the report.
func (r *Result) Note(words string) {
	if r.Notes != "" && words != "" {
		r.Notes += "; "
	}
	r.Notes += words
}

// NoteFirst is Note for the start of the row.
func (r *Result) NoteFirst(words string) { r.Notes = strings.TrimSuffix(words+"; "+r.Notes, "; ") }

// Outcome is the result of a numbered phase.
type Outcome struct {
	Phase int    `json:"phase"`
	Name  string `json:"name"`
	Result
}

// Outcomes are the phases of one run, in order.
type Outcomes []Outcome

// Phase returns the outcome of a phase, or the zero one if it did not run.
func (o Outcomes) Phase(number int) Outcome {
	if i := slices.IndexFunc(o, func(outcome Outcome) bool { return outcome.Phase == number }); i >= 0 {
		return o[i]
	}
	return Outcome{}
}

// All returns the findings of every phase.
func (o Outcomes) All() (found []Finding) {
	for _, outcome := range o {
		found = append(found, outcome.Findings...)
	}
	return found
}

// Findings returns what a rule found.
func (o Outcomes) Findings(rule string) (found []Finding) {
	for _, outcome := range o {
		for _, finding := range outcome.Findings {
			if finding.Rule == rule {
				found = append(found, finding)
			}
		}
	}
	return found
}

// Rule returns a rule's line, or the zero one if its phase did not run.
func (o Outcomes) Rule(name string) Line {
	for _, outcome := range o {
		for _, rule := range outcome.Rules {
			if rule.Name == name {
				return rule
			}
		}
	}
	return Line{}
}
