package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/report"
	"hubsync/pipeline/internal/rule"
)

// run is one pass over a snapshot.
type run struct {
	in       *rule.Input
	snapshot state.Snapshot
	options  Options

	unreadable map[string]error     // by source
	pushes     map[string]time.Time // by machine
	spending   report.Spending
	agentSteps map[int]error // how each went, by phase
	filing     *backlog.Filing
	err        error
	abandoned  bool // only the report is kept
}

func newRun(h *hub.Hub, snapshot state.Snapshot, options Options) *run {
	in := rule.NewInput(h, snapshot.FS)
	in.Disk, in.Rules = h.WorkingTree(), rules()
	in.DryRun, in.AllHistory = options.DryRun, options.AllHistory
	in.Git, in.Commit, in.Pushed = git.Repo{Dir: h.Root}, snapshot.Commit, snapshot.Commit != ""
	return &run{in: in, snapshot: snapshot, options: options, agentSteps: map[int]error{}, filing: &backlog.Filing{}}
}

// analyse reads the sources, applies the rules, and chooses what to file.
func (r *run) analyse(ctx context.Context) {
	if rule.AgentWanted(r.in) {
		newRun(r.in.Hub, r.snapshot, r.options).askAgent(ctx, r)
	}
	r.load(ctx)
	for _, p := range rule.All() {
		r.runPhase(ctx, p)
	}
	if ctx.Err() != nil {
		r.err = context.Cause(ctx)
		r.abandon(hint.With(fmt.Errorf("interrupted: %w", r.err), "run the command again; nothing was lost"))
		return
	}
	err := rule.Contain(func() error {
		// Without the queue there is no telling what has been filed already.
		if r.unreadable[rule.SourceItems] == nil {
			r.filing = backlog.Choose(r.in)
		}
		backlog.RecordCandidates(r.in)
		return nil
	})
	if err != nil {
		r.in.Warn(hint.NoticeOf(fmt.Errorf("pass on what the phases proposed: %w", err)))
	}
}

func (r *run) abandon(cause error) {
	r.abandoned = true
	r.filing.Keep(0)
	r.in.Warn(hint.NoticeOf(fmt.Errorf("only this report was saved: %w", cause)))
}

// file gives the chosen proposals their ids. If it cannot, they wait for another night.
func (r *run) file(unconfirmed bool) {
	if err := rule.Contain(func() error { return r.filing.Allocate(r.in, unconfirmed) }); err != nil {
		r.holdBack(err)
	}
}

func (r *run) holdBack(cause error) {
	r.filing.Keep(0)
	r.in.Warn(hint.NoticeOf(fmt.Errorf("no work item was filed: %w", cause)))
}

func (r *run) result() *Result {
	result := &Result{Report: r.report(), Err: r.err, run: r}
	result.Changes = state.Changes{
		Subject: git.ReportSubject + r.in.Hub.Machine.Name,
		Files:   append(r.edits(), filesOf(result.Report)...), Depends: r.filing.Changes.Depends,
	}
	return result
}

// filesOf renders a report. Failing to is a warning, and never fails the run.
func filesOf(rep *Report) []state.Change {
	files, err := rep.Files()
	if err != nil {
		unwritten(rep, err)
	}
	return files
}

func unwritten(rep *Report, err error) {
	last := &rep.Phases[len(rep.Phases)-1]
	last.Status, last.Notes, rep.Path = rule.Failed, err.Error(), ""
	rep.Warnings = append(rep.Warnings, hint.NoticeOf(fmt.Errorf("the report was not written: %w", err)))
}

// edits returns the run's changes, with the pipeline's own files first. A candidate is then in the ledger before it
// is removed from its file, so a kill between two writes cannot lose it.
func (r *run) edits() []state.Change {
	if r.abandoned {
		return nil
	}
	var remembered, rest []state.Change
	for _, file := range r.in.Edits.Changes() {
		if strings.HasPrefix(file.Path, hub.PipelineDir+"/") {
			remembered = append(remembered, file)
		} else {
			rest = append(rest, file)
		}
	}
	return slices.Concat(remembered, r.filing.Changes.Files, rest)
}

// report is the last phase.
func (r *run) report() *Report {
	in := r.in
	rep := report.New(in, report.FreePath(in.Now, r.snapshot, in.Disk), r.filing)
	rep.Machines = machines(in, r.pushes, r.options.Archives)
	rep.Spending = r.spending
	rep.Risks, rep.Health = r.options.Risks, r.options.Health
	if len(rep.Risks) == 0 {
		rep.Risks = vanishedArchive(in)
	}
	rep.Warnings = slices.Concat(r.options.Warnings, in.Warnings)
	rep.Finish(in.Clean)
	return rep
}
