package rule

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
)

// Finding is one thing that a rule noticed.
type Finding struct {
	// ID is what `lesson drop` takes. A finding has one if it has a Fix, and a lesson's finding has the lesson's.
	ID      string `json:"id,omitempty"`
	Rule    string `json:"rule"` // set by the runner
	Project string `json:"project,omitempty"`
	Subject string `json:"subject"` // stable from night to night: a session, file, item or group
	Summary string `json:"summary"` // makes sense after the subject or, if there is a Fix, without it
	// Fix is what to do about this very finding, where the records show it. Such findings come first.
	Fix    string `json:"fix,omitempty"`
	Advice string `json:"advice,omitempty"` // what usually helps; the runner fills in the rule's

	Group    string     `json:"group,omitempty"` // the type of an item or candidate
	Count    int        `json:"count,omitempty"`
	Sessions int        `json:"sessions,omitempty"`
	Machines []string   `json:"machines,omitempty"` // if it happens on only some
	Evidence []Evidence `json:"evidence,omitempty"` // MaxEvidence, or a few more
	// USD and Minutes are what the problem cost in the time that was looked at, where transcripts tell.
	USD     float64 `json:"usd,omitempty"`
	Minutes float64 `json:"minutes,omitempty"`
	// Names lists the things that the finding is about, if the summary has room for only some.
	Names []string `json:"-"`
	// Info marks a figure rather than a problem. It stays out of the top findings.
	Info  bool `json:"info,omitempty"`
	Minor bool `json:"minor,omitempty"` // as its rule is; set by the runner

	// Causes names the programs, tools or files behind the problem. One cause gives one finding, so the finding of
	// a later rule is dropped if it shares a cause and the project.
	Causes []string `json:"-"`
	// Lesson is what sessions are told about it, if anything.
	Lesson *lesson.Learned `json:"-"`
	// A finding may ask for a work item at once, or be a candidate that has to recur first.
	Item      *Proposal            `json:"-"`
	Candidate *workqueue.Candidate `json:"-"`

	// The runner sets these: the id of the item that stands for the finding, and whether a person rejected that.
	Filed    string `json:"item,omitempty"`
	Rejected bool   `json:"rejected,omitempty"`
}

// usdPerMinute weighs waiting against money. It is low, because a person does not sit through every wait.
const usdPerMinute = 0.5

// Weight is what the problem cost, as one figure to rank by.
func (f Finding) Weight() float64 { return f.USD + usdPerMinute*f.Minutes }

// Cost says in words what the problem cost. It is "" if nothing is on record.
func (f Finding) Cost() string {
	var parts []string
	if f.USD >= 0.005 {
		parts = append(parts, fmt.Sprintf("$%.2f", f.USD))
	}
	if f.Minutes >= 1 {
		parts = append(parts, text.Count(int(math.Round(f.Minutes)), "minute"))
	} else if f.Minutes > 0 {
		parts = append(parts, "under a minute")
	}
	return strings.Join(parts, " and ")
}

// IsProblem reports whether the finding is one that somebody should look at.
func (f Finding) IsProblem() bool { return !f.Info && !f.Rejected }

// Remedy is what to do about the finding.
func (f Finding) Remedy() string { return cmp.Or(f.Fix, f.Advice) }

// Rank is 0 for the findings that come first, which are those with a fix, and 2 for minor ones.
func (f Finding) Rank() int {
	switch {
	case f.Fix != "":
		return 0
	case f.Minor:
		return 2
	}
	return 1
}

// About says what the finding is, after its project unless that is the hub.
func (f Finding) About() string {
	about := strings.TrimSuffix(f.Summary, ".")
	if f.Fix == "" {
		about = f.Subject + ": " + about
	}
	if f.Project == "" || f.Project == project.HubName {
		return about
	}
	return f.Project + ": " + about
}

// Key is what makes it the same finding, and so the same item, on another night.
func (f Finding) Key() string {
	if f.Candidate != nil {
		return CandidateKey(f.Candidate.Type, f.Candidate.Name)
	}
	key := f.Rule + ":" + f.Subject
	if f.Item != nil && f.Item.Key != "" {
		key = f.Item.Key
	}
	if f.Project != "" && f.Project != project.HubName {
		key += " in " + f.Project
	}
	return key
}

// CandidateKey identifies a candidate, whatever the case of its name.
func CandidateKey(t workqueue.CandidateType, name string) string {
	return "candidate:" + string(t) + ":" + strings.ToLower(name)
}

// CandidateName is the name of the candidate that stands for a finding.
func CandidateName(in, subject string) string {
	if in == "" || in == project.HubName {
		return subject
	}
	return subject + " in " + in
}

// MaxEvidence is how many examples make a point.
const MaxEvidence = 3

// Evidence is a fact behind a finding, with the place it comes from if it has one. That is a file of the hub, or
// SESSION:LINE as `hubsync sessions show` takes it.
type Evidence struct {
	records.Position
	Machine string `json:"machine,omitempty"` // where a session ran
	Text    string `json:"text,omitempty"`
}

// Cite returns a fact that comes from a whole file.
func Cite(file, format string, args ...any) Evidence {
	return Evidence{Position: records.Position{File: file}, Text: fmt.Sprintf(format, args...)}
}

// WithCommand is String, with the command that opens it for evidence from a session's transcript.
func (e Evidence) WithCommand() string {
	if e.Machine == "" || e.Line == 0 || hub.Within(e.File, hub.StateDir) {
		return e.String()
	}
	return strings.Replace(e.String(), e.Position.String(), "`hubsync sessions show "+e.Position.String()+"`", 1)
}

// String returns the text, with its place in brackets.
func (e Evidence) String() string {
	place := e.Position.String()
	if e.Machine != "" {
		place += " on " + e.Machine
	}
	if place == "" || e.Text == "" {
		return e.Text + place
	}
	return e.Text + " (" + place + ")"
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
	Origin     *Finding // the finding that proposed the candidate, if one did
	Sections   []Section
	Acceptance []string
}

// Section is a heading of a work item, with a paragraph, a list or both.
type Section struct {
	Heading string
	Text    string
	List    []string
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
