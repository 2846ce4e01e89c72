package phase

import (
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/records"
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
	Status   Status    `json:"status"`
	Notes    string    `json:"notes"` // a few words for the report's table
	Rules    []Rule    `json:"rules"`
	Findings []Finding `json:"findings"` // the most important first

	Figures `json:"-"`
	// Candidates go to phase 7, and those of other phases to their candidate
	// file as well. A count is the whole of its window: nights never add up.
	Candidates []candidates.Entry `json:"-"`
}

// Rule is the one line that a rule takes in the report. A phase gives each of
// its rules one on every run, whatever the input.
type Rule struct {
	Name      string `json:"rule"`
	Available bool   `json:"available"`
	// Note says what was looked at, or which signal is missing. The report adds the findings.
	Note string `json:"note,omitempty"`
}

// Finding is one thing that a rule noticed.
type Finding struct {
	Rule     string     `json:"rule"`
	Subject  string     `json:"subject"`         // stable from night to night: a session, file, item or group
	Summary  string     `json:"summary"`         // one sentence that makes sense after the subject
	Group    string     `json:"group,omitempty"` // the type of an item or candidate
	Count    int        `json:"count,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"` // a handful at most
	// Info marks a figure rather than a problem. It stays out of the top findings.
	Info bool      `json:"info,omitempty"`
	Item *Proposal `json:"-"`
	// Filed is the id of the item that stands for the finding. The runner sets it.
	Filed string `json:"item,omitempty"`
}

// Evidence is a fact behind a finding, with the place it comes from if it has one.
type Evidence struct {
	records.Position
	Text string `json:"text,omitempty"`
}

// Cite returns a fact that comes from a whole file.
func Cite(file, format string, args ...any) Evidence {
	return Evidence{Position: records.Position{File: file}, Text: fmt.Sprintf(format, args...)}
}

func (e Evidence) String() string {
	if e.File == "" || e.Text == "" {
		return e.Text + e.Position.String()
	}
	return e.Text + " (" + e.Position.String() + ")"
}

// Priority is the urgency of a work item.
type Priority string

// Priorities, the most urgent first.
const (
	P1     Priority = "P1"
	High   Priority = "high"
	Medium Priority = "medium"
	Low    Priority = "low"
)

// Proposal asks for a work item. The finding's summary and evidence become part of it.
type Proposal struct {
	Key        string // what makes it the same item another night; the rule and subject if empty
	Title      string
	Priority   Priority // Low if empty
	Kind       string   // the candidate type that feedback scores; the rule if empty
	From       string   // the candidate file that it came from, if any
	Sections   []Section
	Acceptance []string
}

// Section is a heading of a work item, with a paragraph, a list or both.
type Section struct {
	Heading string
	Text    string
	List    []string
}

// Note adds a few words to the phase's row in the report.
func (r *Result) Note(format string, args ...any) {
	if r.Notes != "" {
		r.Notes += "; "
	}
	r.Notes += fmt.Sprintf(format, args...)
}

// Checked records that a rule had its input, and what that was: "12 sessions".
func (r *Result) Checked(rule, format string, args ...any) {
	r.setRule(Rule{Name: rule, Available: true, Note: fmt.Sprintf(format, args...)})
}

// Unavailable records that a rule lacks its input. The report says "signal not available" and why.
func (r *Result) Unavailable(rule, why string) { r.setRule(Rule{Name: rule, Note: why}) }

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
	return slices.ContainsFunc(r.Rules, func(rule Rule) bool { return rule.Available })
}

func (r *Result) setRule(rule Rule) {
	if i := slices.IndexFunc(r.Rules, func(other Rule) bool { return other.Name == rule.Name }); i >= 0 {
		r.Rules[i] = rule
		return
	}
	r.Rules = append(r.Rules, rule)
}

// Add records findings.
func (r *Result) Add(findings ...Finding) { r.Findings = append(r.Findings, findings...) }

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
func (o Outcomes) Rule(name string) Rule {
	for _, outcome := range o {
		for _, rule := range outcome.Rules {
			if rule.Name == name {
				return rule
			}
		}
	}
	return Rule{}
}

// The kinds of item that come from no candidate file.
const (
	KindTrend       = "trend"
	KindCodeQuality = "code-quality"
)

// MaxTitle is how many characters the title of an item may have.
const MaxTitle = 80

// TitleEndingIn drops a long path's leading folders, so that cutting the title does not cost the file's name.
func TitleEndingIn(prefix, file string) string {
	for shown := file; ; {
		_, rest, nested := strings.Cut(strings.TrimPrefix(shown, "…/"), "/")
		if !nested || len([]rune(prefix+shown)) <= MaxTitle {
			return prefix + shown
		}
		shown = "…/" + rest
	}
}
