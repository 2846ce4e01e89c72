package habits

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const minApprovals = 5

var withApprovals = sessionsThat("hubsync's hook has recorded no approval",
	func(s *source.Session) bool { return len(s.Approved) > 0 })

// approvals proposes an allow rule for a harmless command that the user is asked about again and again.
func approvals(ctx context.Context, in *rule.Input) rule.Verdict {
	a := activityOf(ctx, in)
	approved, tools := map[inProject][]sighting{}, map[inProject]string{}
	for _, s := range a.recent {
		for _, approval := range s.Approved {
			if a.window.Holds(approval.Time) && isSafeToAllow(approval) {
				key := inProject{s.Project, approval.Command}
				approved[key] = append(approved[key], sightingIn(s, approval.Time, approval.Times, approval.Source))
				tools[key] = approval.Tool
			}
		}
	}
	var findings []rule.Finding
	for key, sightings := range approved {
		t := tallyOf(sightings)
		if len(t.Sessions) < minSessions || t.Count < minApprovals || a.isOftenRefused(key, t.Count) {
			continue
		}
		f := a.finding(t, key.name, fmt.Sprintf("You were asked to approve %s %s %s",
			toolcall.Code(key.name), text.Count(t.Count, "time"), t.InSessions()))
		f.Minutes = a.waitedFor(key.name, t).Minutes()
		f.Fix = fmt.Sprintf("If you trust it, add `%s(%s:*)` to `permissions.allow` in the project's "+
			"`.claude/settings.json`. hubsync never does that for you.", tools[key], key.name)
		f.Item = proposal("Sessions keep waiting for permission to run "+key.name, f.Sessions,
			"It runs without a question.")
		findings = append(findings, f)
	}
	return rule.Found(rule.Ranked(findings)...)
}

// waitedFor estimates how long sessions waited for a command's approvals. No transcript marks an approved call, so
// each approval is taken to have lasted as much longer as the command's usual call took than its quickest.
func (a *activity) waitedFor(command string, approved tally) time.Duration {
	var took []time.Duration
	for id := range approved.Sessions {
		for _, step := range a.byID[id].StepsIn(a.window) {
			if step.Took > 0 && step.HasCommand(command) {
				took = append(took, min(step.Took, source.MaxWait))
			}
		}
	}
	if len(took) == 0 {
		return 0
	}
	slices.Sort(took)
	return time.Duration(approved.Count) * (took[len(took)/2] - took[0])
}

func isSafeToAllow(approval source.Approval) bool {
	return toolcall.OpOf(approval.Tool) == toolcall.Shell && toolcall.IsPhrase(approval.Command) &&
		toolcall.IsSafeToAllow(approval.Command)
}

// isOftenRefused reports whether the user refuses the command a quarter of the time, and so wants no allow rule.
func (a *activity) isOftenRefused(key inProject, approvals int) bool {
	refusals := 0
	for _, s := range a.recent {
		for _, step := range s.StepsIn(a.window) {
			if s.Project == key.project && step.Failed == toolcall.Rejected && step.HasCommand(key.name) {
				refusals += step.Times
			}
		}
	}
	return 4*refusals >= refusals+approvals
}

// measureApproval counts the sessions that asked, out of those that ran the command.
func measureApproval(in *rule.Input, f rule.Finding, window rule.Window) (rate rule.Rate) {
	program := toolcall.ProgramOf(f.Subject)
	for _, s := range activityOf(context.Background(), in).all {
		if s.Project != f.Project {
			continue
		}
		asked := slices.ContainsFunc(s.Approved, func(approval source.Approval) bool {
			return approval.Command == f.Subject && window.Holds(approval.Time)
		})
		// Without a transcript, only the program is on record.
		ran := false
		for _, step := range s.StepsIn(window) {
			ran = ran || step.HasCommand(f.Subject) || len(step.Commands()) == 0 && step.Run == program
		}
		rate.Add(ran, asked)
	}
	return rate
}
