package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

// runPhase applies the rules of one phase, unless there is a reason not to.
func (r *run) runPhase(ctx context.Context, p rule.Phase) {
	r.in.Earlier = append(r.in.Earlier, rule.Outcome{Phase: p.Number, Name: p.Name})
	out := &r.in.Earlier[len(r.in.Earlier)-1].Result
	if reason := r.reasonToSkip(ctx, p); reason != "" {
		out.Status, out.Notes = rule.Skipped, reason
		return
	}
	before := r.in.Edits
	r.in.Edits = before.Fork()
	err := rule.Contain(func() error { return r.applyRules(ctx, p, out) })
	agentErr, agentRan := r.agentSteps[p.Number]
	if err := cmp.Or(err, agentErr); err != nil {
		r.in.Edits = before
		r.fail(ctx, p, out, err)
	} else {
		sumUp(p, out)
		if agentRan {
			out.Note("agent step ran")
		}
	}
	out.Redact(r.in.Clean)
}

func (r *run) reasonToSkip(ctx context.Context, p rule.Phase) string {
	named := slices.Contains(r.options.Phases, p.Number)
	switch {
	case len(r.options.Phases) > 0 && !named:
		return "not asked for"
	case r.err != nil && ctx.Err() == nil:
		return "a mandatory phase failed"
	case r.err != nil:
		return "interrupted"
	case p.Weekly && !named && !isDue(r.in, p):
		return "not Sunday"
	}
	return ""
}

// isDue holds on Sundays, and when one was missed: the phase was last done, or else the first report was written,
// more than a week ago.
func isDue(in *rule.Input, p rule.Phase) bool {
	last := in.Now
	for _, report := range in.Reports {
		last = report.Time
		if report.Phases.Phase(p.Number).Status == rule.Done {
			break
		}
	}
	return in.Now.Weekday() == time.Sunday || in.Now.Sub(last) > rule.Week
}

func (r *run) applyRules(ctx context.Context, p rule.Phase, out *rule.Result) error {
	for _, source := range p.Needs {
		if err := r.unreadable[source]; err != nil {
			return err
		}
	}
	rules := pie.Filter(r.in.Rules, func(each rule.Rule) bool { return each.Phase == p.Number })
	return rule.Apply(ctx, r.in, rules, out)
}

// sumUp gives a phase its status, and completes its row in the table.
func sumUp(p rule.Phase, out *rule.Result) {
	checked := len(pie.Filter(out.Rules, func(line rule.Line) bool { return line.Available }))
	out.Status = rule.Done
	switch {
	case checked == 0:
		out.Status = rule.Skipped
		out.NoteFirst("signal not available: " + out.Rules[0].Note)
	case p.Problems != "":
		out.NoteFirst(fmt.Sprintf("%s: %d", p.Problems, len(pie.Filter(out.Findings, rule.Finding.IsProblem))))
	case out.Notes == "":
		out.Notes = text.Count(checked, "rule") + " checked"
	}
}

func (r *run) fail(ctx context.Context, p rule.Phase, out *rule.Result, err error) {
	out.Status, out.Notes, out.Candidates = rule.Failed, text.Line(err.Error()), nil
	failure := fmt.Errorf("phase %d (%s) failed: %w", p.Number, p.Name, err)
	switch {
	case ctx.Err() != nil:
		out.Notes, r.err = "interrupted", context.Cause(ctx)
	case p.Mandatory:
		next := cmp.Or(hint.Next(err), "correct that and run the command again; the report has what ran")
		r.err = hint.With(failure, "%s", next)
	default:
		r.in.Warn(hint.NoticeOf(failure))
	}
}

// askAgent runs the agent step after each phase that has a prompt, and records in next how each went. The agent may
// edit the checkout, so this run's own results are thrown away, and next reads the checkout afterwards.
func (r *run) askAgent(ctx context.Context, next *run) {
	r.load(ctx)
	for _, p := range rule.All() {
		if p.Prompt == "" {
			return
		}
		skipped := r.reasonToSkip(ctx, p) != ""
		r.runPhase(ctx, p)
		if skipped || r.in.Earlier.Phase(p.Number).Status == rule.Failed {
			continue
		}
		warnings, err := rule.AskAgent(ctx, r.in, p.Prompt)
		next.agentSteps[p.Number] = err
		for _, warning := range warnings {
			next.in.Warn(warning)
		}
		if err != nil && p.Mandatory {
			return
		}
	}
}
