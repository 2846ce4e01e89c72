// Package pipeline turns a hub's records into findings, work items and a report.
//
// [Run] is a function from a snapshot of the hub, its clock and its config to a
// set of changes, which a caller may publish. [Learn] applies them to the working tree.
package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/index"
	"hubsync/pipeline/internal/report"
	"hubsync/pipeline/internal/rule"
)

// LastPhase is the report, which every run writes.
const LastPhase = rule.Report

// Report is what one run found. Its JSON form is stored beside the Markdown one.
type Report = report.Report

// Archive is how pulling one machine's raw sessions went.
type Archive = report.Archive

// Options vary a run.
type Options struct {
	DryRun     bool  // write nothing and run no agent
	AllHistory bool  // read sessions of any age
	Phases     []int // empty for all

	// Spending sums what the sessions that may be published cost in a time. Without it the report has no spending.
	Spending func(ctx context.Context, from, to time.Time) (index.Spending, error)

	// These are passed on to the report.
	Archives []Archive
	Risks    []hint.Notice // what may lose data, which the report puts first
	Health   []hint.Notice // the checks that fail
	Warnings []hint.Notice
}

// Result is a finished run.
type Result struct {
	Report *Report
	// Changes holds the report, the new items and the edits of every phase that succeeded.
	// After an interruption it holds the report alone.
	Changes state.Changes
	// Err is the failure of a mandatory phase, or the interruption.
	Err error

	run *run
}

// Run analyses a snapshot of the hub. It writes nothing, so it can be called again on a newer snapshot.
// Whatever goes wrong, there is a report.
func Run(ctx context.Context, h *hub.Hub, snapshot state.Snapshot, options Options) *Result {
	r := newRun(h, snapshot, options)
	r.analyse(ctx)
	r.file(false)
	return r.result()
}

// NotRun returns the report of a run that had nothing fit to analyse, such as after a failed fetch.
func NotRun(h *hub.Hub, options Options, cause error) *Result {
	r := newRun(h, state.Snapshot{FS: h.WorkingTree()}, options)
	for _, p := range rule.All() {
		skipped := rule.Result{Status: rule.Skipped, Notes: "the run could not start"}
		r.in.Earlier = append(r.in.Earlier, rule.Outcome{Phase: p.Number, Name: p.Name, Result: skipped})
	}
	r.err = cause
	r.abandon(cause)
	return r.result()
}

// ReportOnly returns the run with nothing but its report, for when its changes
// could not be saved. That report gives the cause, and claims no item.
func (r *Result) ReportOnly(cause error) *Result {
	r.run.abandon(cause)
	return r.run.result()
}

// Latest returns the newest report that has a JSON form, or nil if there is none.
func Latest(files fs.FS) (*Report, error) { return report.Latest(files) }

// FindingsOf returns the ids of the findings that an item stands for, each with its project. An item of an earlier
// release names none, so the latest report, which may be nil, is asked too.
func FindingsOf(item workqueue.Item, latest *Report) map[string]string {
	found, about := map[string]string{}, rule.Filed{Item: item}.About()
	if latest != nil {
		for _, f := range latest.Phases.Findings(about.Rule) {
			if f.ID != "" && f.Key() == about.Key() {
				found[f.ID] = f.Project
			}
		}
	}
	if about.ID != "" {
		found[about.ID] = about.Project
	}
	return found
}

// LatestText returns the path and Markdown of the newest report, whichever program wrote it.
func LatestText(files fs.FS) (path, markdown string, err error) {
	path, markdown, err = report.LatestText(files)
	if err == nil && path == "" {
		err = hint.With(errors.New("this hub has no report yet"),
			"run `hubsync nightly` on the primary, or `hubsync pull` to fetch its report")
	}
	return path, markdown, err
}

// Finding is one thing that a rule noticed.
type Finding = rule.Finding

// InsightsDays is how far back insights look, unless the user chooses the time.
const InsightsDays = 30
