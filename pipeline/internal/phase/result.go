package phase

import (
	"fmt"
	"slices"

	"hubsync/internal/candidates"
	"hubsync/internal/text"
)

// Status is how a phase ended.
type Status string

// A phase is Done only if it had something to work on.
const (
	Done    Status = "DONE"
	Skipped Status = "SKIPPED"
	Failed  Status = "FAILED"
)

// Result is what a phase found. All its text is plain: the report escapes and redacts it.
type Result struct {
	// Status may be left empty. It is then Done if any rule was Checked, and Skipped otherwise.
	Status   Status     `json:"status"`
	Notes    string     `json:"notes"` // a few words for the report's table
	Rules    []RuleLine `json:"rules"`
	Findings []Finding  `json:"findings"` // the most important first

	Figures `json:"-"`
	// Candidates go to phase 7, and those of other phases to their candidate
	// file as well. A count is the whole of its window: nights never add up.
	Candidates []candidates.Entry `json:"-"`
}

// RuleLine is the one line that a rule takes in the report. A phase gives each of
// its rules one on every run, whatever the input.
type RuleLine struct {
	Name      string `json:"rule"`
	Available bool   `json:"available"`
	// Note says what was looked at, or which signal is missing. The report adds the findings.
	Note string `json:"note,omitempty"`
}

// Note adds a few words to the phase's row in the report.
func (r *Result) Note(words string) {
	if r.Notes != "" && words != "" {
		r.Notes += "; "
	}
	r.Notes += words
}

// Notef adds a few words to the phase's row in the report.
func (r *Result) Notef(format string, args ...any) {
	if r.Notes != "" {
		r.Notes += "; "
	}
	r.Notes += fmt.Sprintf(format, args...)
}

// Checked records that a rule had its input, and what that was: "12 sessions".
func (r *Result) Checked(rule, format string, args ...any) {
	r.setRule(RuleLine{Name: rule, Available: true, Note: fmt.Sprintf(format, args...)})
}

// Unavailable records that a rule lacks its input. The report says "signal not available" and why.
func (r *Result) Unavailable(rule, why string) { r.setRule(RuleLine{Name: rule, Note: why}) }

// Looked is Checked for a rule that had count things to go on, and Unavailable for one that had none.
func (r *Result) Looked(rule string, count int, noun, whyNone string) {
	if count == 0 {
		r.Unavailable(rule, whyNone)
	} else {
		r.Checked(rule, "%s", text.Count(count, noun))
	}
}

// HadSignal reports whether any rule had its input.
func (r *Result) HadSignal() bool {
	return slices.ContainsFunc(r.Rules, func(rule RuleLine) bool { return rule.Available })
}

func (r *Result) setRule(rule RuleLine) {
	if i := slices.IndexFunc(r.Rules, func(other RuleLine) bool { return other.Name == rule.Name }); i >= 0 {
		r.Rules[i] = rule
		return
	}
	r.Rules = append(r.Rules, rule)
}

// AddFindings records findings.
func (r *Result) AddFindings(findings ...Finding) { r.Findings = append(r.Findings, findings...) }

// Propose records candidates.
func (r *Result) Propose(entries ...candidates.Entry) {
	r.Candidates = append(r.Candidates, entries...)
}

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
func (o Outcomes) Findings(rule string) []Finding {
	var found []Finding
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
func (o Outcomes) Rule(name string) RuleLine {
	for _, outcome := range o {
		for _, rule := range outcome.Rules {
			if rule.Name == name {
				return rule
			}
		}
	}
	return RuleLine{}
}
