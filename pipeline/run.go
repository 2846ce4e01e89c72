package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"hubsync/internal/change"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/redact"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/report"
)

// run is one pass over a snapshot.
type run struct {
	in       *phase.Input
	snapshot change.Snapshot
	options  Options

	unreadable map[string]error     // by source
	pushes     map[string]time.Time // by machine
	filing     *backlog.Filing
	err        error
	abandoned  bool // only the report is kept
}

func analyse(ctx context.Context, h *hub.Hub, snapshot change.Snapshot, options Options, steps []step) *run {
	// Starting from an empty heap, the collector would run a dozen times while a small hub
	// is read. It counts this as in use, and the system does not, since it is never touched.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	r := &run{in: newInput(ctx, h, snapshot, options), snapshot: snapshot, options: options, filing: &backlog.Filing{}}
	r.load(ctx)
	for _, step := range steps {
		r.in.Earlier = append(r.in.Earlier, r.attempt(ctx, step))
	}
	if ctx.Err() != nil {
		r.interrupt(ctx)
		return r
	}
	if err := phase.Contain(func() error {
		// Without the queue there is no telling what has been filed already.
		if r.unreadable[sourceItems] == nil {
			r.filing = backlog.Choose(r.in)
		}
		backlog.Record(r.in)
		return nil
	}); err != nil {
		r.in.Warn(hint.NoticeOf(fmt.Errorf("pass on what the phases proposed: %w", err)))
	}
	return r
}

func newInput(ctx context.Context, h *hub.Hub, snapshot change.Snapshot, options Options) *phase.Input {
	in := &phase.Input{
		Hub: h, Config: h.Config.Pipeline, Now: h.Now(),
		DryRun: options.DryRun, AllHistory: options.AllHistory, Named: options.Phases,
		Files: phase.NewFiles(snapshot.FS), Disk: h.WorkingTree(),
		Git: git.Repo{Dir: h.Root}, Commit: snapshot.Commit, Rules: rules(),
	}
	// The config was validated, so its patterns compile.
	in.Redact, _ = redact.New(h.Config.Redact.Patterns)
	if in.Commit == "" && h.GitDir != "" {
		// Without a commit, each rule that reads git says so itself.
		in.Commit, _ = in.Git.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	}
	return in
}

// attempt runs one phase, unless there is a reason not to.
func (r *run) attempt(ctx context.Context, s step) phase.Outcome {
	outcome := phase.Outcome{Phase: s.number, Name: s.name, Result: phase.Result{Status: phase.Skipped}}
	switch {
	case len(r.in.Named) > 0 && !slices.Contains(r.in.Named, s.number):
		outcome.Notes = "not asked for"
	case r.err != nil && ctx.Err() == nil:
		outcome.Notes = "a mandatory phase failed"
	case r.err != nil:
		outcome.Notes = "interrupted"
	default:
		before := r.in.Files
		r.in.Files = before.Fork()
		result, err := r.perform(ctx, s)
		outcome.Result = result
		if err != nil {
			r.in.Files = before
			r.fail(ctx, s, &outcome.Result, err)
		}
		outcome.Redact(r.in.Redact.Text)
	}
	return outcome
}

func (r *run) perform(ctx context.Context, s step) (out phase.Result, err error) {
	for _, source := range s.needs {
		if err := r.unreadable[source]; err != nil {
			return out, err
		}
	}
	for _, rule := range r.in.Rules {
		if rule.Phase != s.number {
			continue
		}
		if err := phase.Contain(func() error { return rule.Apply(ctx, r.in, &out) }); err != nil {
			return out, err
		}
	}
	for _, part := range s.parts {
		if err = ctx.Err(); err == nil {
			err = phase.Contain(func() error { return part(ctx, r.in, &out) })
		}
		if err != nil {
			return out, err
		}
	}
	if out.HadSignal() {
		out.Status = cmp.Or(out.Status, phase.Done)
	} else {
		out.Status, out.Notes = cmp.Or(out.Status, phase.Skipped), cmp.Or(out.Notes, missingSignal(out.Rules))
	}
	return out, nil
}

// missingSignal says why a phase had nothing to do, by the first of its rules.
func missingSignal(rules []phase.RuleLine) string {
	if len(rules) == 0 {
		return "signal not available"
	}
	return "signal not available: " + rules[0].Note
}

func (r *run) fail(ctx context.Context, s step, out *phase.Result, err error) {
	out.Status, out.Notes, out.Candidates = phase.Failed, text.Line(err.Error()), nil
	failure := fmt.Errorf("phase %d (%s) failed: %w", s.number, s.name, err)
	switch {
	case ctx.Err() != nil:
		out.Notes, r.err = "interrupted", context.Cause(ctx)
	case s.mandatory:
		r.err = hint.With(failure, "%s",
			cmp.Or(hint.Next(err), "correct that and run the command again; the report has what ran"))
	default:
		r.in.Warn(hint.NoticeOf(failure))
	}
}

func (r *run) interrupt(ctx context.Context) {
	r.err = context.Cause(ctx)
	r.abandon(hint.With(fmt.Errorf("interrupted: %w", r.err), "run the command again; nothing was lost"))
}

func (r *run) abandon(cause error) {
	r.abandoned = true
	r.filing.Keep(0)
	r.in.Warn(hint.NoticeOf(fmt.Errorf("only this report was saved: %w", cause)))
}

// file gives the chosen proposals their ids. If it cannot, they wait for another night.
func (r *run) file(unconfirmed bool) {
	if err := phase.Contain(func() error { return r.filing.Allocate(r.in, unconfirmed) }); err != nil {
		r.holdBack(err)
	}
}

func (r *run) holdBack(cause error) {
	r.filing.Keep(0)
	r.in.Warn(hint.NoticeOf(fmt.Errorf("no work item was filed: %w", cause)))
}

func (r *run) result() *Result {
	result := &Result{Report: r.report(), Err: r.err, run: r}
	result.Changes = change.Set{
		Subject: git.ReportSubject + r.in.Hub.Machine.Name,
		Files:   append(r.edits(), filesOf(result.Report)...), Depends: r.filing.Changes.Depends,
	}
	return result
}

// filesOf renders a report. Failing to is a warning, and never fails the run.
func filesOf(rep *Report) []change.File {
	files, err := rep.Files()
	if err != nil {
		unwritten(rep, err)
	}
	return files
}

func unwritten(rep *Report, err error) {
	last := &rep.Phases[len(rep.Phases)-1]
	last.Status, last.Notes, rep.Path = phase.Failed, err.Error(), ""
	rep.Warnings = append(rep.Warnings, hint.NoticeOf(fmt.Errorf("the report was not written: %w", err)))
}

// edits puts what the pipeline remembers first, so that a kill between two
// writes finds every candidate in the ledger before it has left its file.
func (r *run) edits() []change.File {
	if r.abandoned {
		return nil
	}
	var remembered, rest []change.File
	for _, file := range r.in.Files.Changes() {
		if strings.HasPrefix(file.Path, hub.PipelineDir+"/") {
			remembered = append(remembered, file)
		} else {
			rest = append(rest, file)
		}
	}
	return slices.Concat(remembered, r.filing.Changes.Files, rest)
}

// report is phase 10.
func (r *run) report() *Report {
	in := r.in
	rep := report.New(in, report.FreePath(in.Now, r.snapshot, in.Disk), r.filing)
	rep.Machines = machines(in, r.pushes, r.options.Archives)
	rep.Health = append(rep.Health, r.options.Health...)
	rep.Warnings = slices.Concat(r.options.Warnings, rep.Warnings)
	for i := range rep.Phases {
		if outcome := &rep.Phases[i]; outcome.Phase == backlog.CandidatesNumber && outcome.Status == phase.Done {
			all, quality := r.filing.Count(backlog.CandidatesNumber, phase.KindCodeQuality)
			outcome.Notes = strings.TrimSuffix(
				fmt.Sprintf("WRK items created: %d (incl. code-quality: %d); %s", all, quality, outcome.Notes), "; ")
		}
	}
	elapsed := fmt.Sprintf("%.0fs total", in.Hub.Now().Sub(in.Now).Seconds())
	rep.Phases = append(rep.Phases,
		phase.Outcome{Phase: LastPhase, Name: "Report", Result: phase.Result{Status: phase.Done, Notes: elapsed}})
	rep.Finish(in.Redact.Text)
	return rep
}
