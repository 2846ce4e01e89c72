// Package report holds what a run of the pipeline found, and shows it as Markdown, JSON and HTML.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/index"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

// version is the newest format of the JSON form that this build reads and writes.
const version = 1

const (
	weeksCounted = 5
	maxDamage    = 200
)

// Report is one run. Its JSON form is both what is stored and what commands print.
type Report struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Machine string    `json:"machine"`
	Path    string    `json:"report"` // of the Markdown form
	DryRun  bool      `json:"dry_run,omitempty"`

	Sources            map[string]rule.Source `json:"sources"`
	CorrectionsPerWeek []int                  `json:"corrections_per_week"` // newest first, noise included
	Phases             rule.Outcomes          `json:"phases"`
	Created            []workqueue.Created    `json:"created"`
	Held               []backlog.Held         `json:"held"`

	// Previous is the report before this one. New and Gone are the problems that it lacked and had.
	Previous string   `json:"previous,omitempty"`
	New      []Change `json:"new"`
	Gone     []Change `json:"gone"`

	rule.Figures
	PrivateSessions int              `json:"private_sessions"` // how many were left out
	Spending        Spending         `json:"spending,omitzero"`
	Machines        []Machine        `json:"machines"`
	Risks           []hint.Notice    `json:"risks"` // of losing data
	Health          []hint.Notice    `json:"health"`
	Warnings        []hint.Notice    `json:"warnings"`
	Damaged         int              `json:"damaged"`
	Damage          []records.Damage `json:"damage"` // the first maxDamage of them, from as many files as possible
}

// Change names a finding.
type Change struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	Project string `json:"project,omitempty"`
}

// changeOf names no project for the hub, as the reports of earlier releases do not.
func changeOf(f rule.Finding) Change {
	if f.Project == project.HubName {
		f.Project = ""
	}
	return Change{f.Rule, f.Subject, f.Project}
}

// Spending is what the sessions of the hub and its projects cost.
type Spending struct {
	ThisWeek index.Spending `json:"this_week"`
	LastWeek index.Spending `json:"last_week"`
}

// Machine is when one machine was last heard from.
type Machine struct {
	Name        string    `json:"name"`
	LastPush    time.Time `json:"last_push,omitzero"`
	LastSession time.Time `json:"last_session,omitzero"`
	Archive     Archive   `json:"archive,omitzero"`
}

// Archive is how pulling one machine's raw sessions went.
type Archive struct {
	Machine     string    `json:"-"`
	Outcome     string    `json:"outcome"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Warning     string    `json:"warning,omitempty"`
}

// New gathers a run into a report. The caller adds what it knows, and calls Finish.
func New(in *rule.Input, name string, filed *backlog.Filing) *Report {
	r := &Report{
		Version: version, Time: in.Now.Truncate(time.Second), Machine: in.Hub.Machine.Name, Path: name, DryRun: in.DryRun,
		Sources: in.Sources, CorrectionsPerWeek: habits.PerWeek(in, in.Corrections, weeksCounted),
		Phases: slices.Clone(in.Earlier), Figures: in.Earlier.Figures(), Created: filed.Created, Held: filed.Held,
	}
	slices.Reverse(r.CorrectionsPerWeek)
	r.Damaged, r.Damage = sample(in.Damage)
	r.compare(in)
	r.Hide(in.Vetoes, nil)
	if in.Activity != nil {
		r.PrivateSessions = in.Activity.Private
	}
	for i, outcome := range r.Phases {
		// Filing comes after the last rule, so no rule could say this.
		if outcome.Phase == rule.Candidates && outcome.Status == rule.Done {
			r.Phases[i].NoteFirst(filed.Note())
		}
	}
	done := rule.Result{Status: rule.Done, Notes: fmt.Sprintf("%.0fs total", in.Hub.Now().Sub(in.Now).Seconds())}
	r.Phases = append(r.Phases, rule.Outcome{Phase: rule.Report, Name: "Report", Result: done})
	return r
}

// Hide leaves out the findings that the user has dropped, and marks those whose items were rejected. It brings a
// stored report up to date with what was decided after its run.
func (r *Report) Hide(vetoes rule.Vetoes, rejectedItems []string) {
	for i, outcome := range r.Phases {
		kept := []rule.Finding{}
		for _, f := range outcome.Findings {
			isItemRejected := f.Filed != "" && (f.Rejected || slices.Contains(rejectedItems, f.Filed))
			if f.Rejected = vetoes.Hides(f.ID, isItemRejected); f.Rejected {
				r.New = slices.DeleteFunc(r.New, func(c Change) bool { return c == changeOf(f) })
			}
			if !f.Rejected || isItemRejected {
				kept = append(kept, f)
			}
		}
		r.Phases[i].Findings = kept
	}
}

// sample counts the damaged places and returns up to maxDamage of them. It takes one from each file before it takes
// a second from any.
func sample(all []records.Damage) (int, []records.Damage) {
	all = slices.Compact(slices.SortedFunc(slices.Values(all), func(a, b records.Damage) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Cause, b.Cause))
	}))
	var firsts, others []records.Damage
	for i, damage := range all {
		if i == 0 || all[i-1].File != damage.File {
			firsts = append(firsts, damage)
		} else {
			others = append(others, damage)
		}
	}
	return len(all), pie.Top(append(firsts, others...), maxDamage)
}

// compare sets each phase against the last run that did it.
func (r *Report) compare(in *rule.Input) {
	if len(in.Reports) > 0 {
		r.Previous = in.Reports[0].Path
	}
	for _, outcome := range r.Phases {
		if outcome.Status != rule.Done {
			continue
		}
		var before rule.Outcome
		// The first is this run.
		if runs := in.Runs(outcome.Phase); len(runs) > 1 {
			before = runs[1].Phases.Phase(outcome.Phase)
		}
		r.New = append(r.New, onlyIn(outcome, before)...)
		r.Gone = append(r.Gone, onlyIn(before, outcome)...)
	}
}

func onlyIn(a, b rule.Outcome) []Change {
	shared := map[Change]bool{}
	for _, f := range b.Findings {
		shared[changeOf(f)] = !f.Info
	}
	only := pie.Filter(a.Findings, func(f rule.Finding) bool { return f.IsProblem() && !shared[changeOf(f)] })
	return pie.Map(only, changeOf)
}

// Finish redacts what did not come from a phase, and makes sure that no list is null in JSON.
func (r *Report) Finish(redact func(string) string) {
	for _, notices := range []*[]hint.Notice{&r.Risks, &r.Health, &r.Warnings} {
		*notices = pie.Map(*notices,
			func(n hint.Notice) hint.Notice { return hint.Notice{Message: redact(n.Message), Next: redact(n.Next)} })
		orEmpty(notices)
	}
	for i, damage := range r.Damage {
		r.Damage[i].File, r.Damage[i].Cause = redact(damage.File), redact(damage.Cause)
	}
	// These come from an earlier report, which may be of a release that published whole paths.
	for i, gone := range r.Gone {
		r.Gone[i].Subject = redact(gone.Subject)
	}
	for i, machine := range r.Machines {
		r.Machines[i].Archive.Warning = redact(machine.Archive.Warning)
	}
	for i := range r.Phases {
		orEmpty(&r.Phases[i].Rules)
		orEmpty(&r.Phases[i].Findings)
	}
	for i := range r.Sessions {
		orEmpty(&r.Sessions[i].Flags)
	}
	orEmpty(&r.Created)
	orEmpty(&r.Held)
	orEmpty(&r.New)
	orEmpty(&r.Gone)
	orEmpty(&r.Sessions)
	orEmpty(&r.Trends)
	orEmpty(&r.HotFiles)
	orEmpty(&r.Items)
	orEmpty(&r.Damage)
}

func orEmpty[T any](list *[]T) {
	if *list == nil {
		*list = []T{}
	}
}
