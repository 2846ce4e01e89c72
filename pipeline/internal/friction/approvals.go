package friction

import (
	"context"
	"fmt"
	"slices"

	"hubsync/internal/mistake"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

const minApprovals = 5

var withApprovals = sessionsThat("hubsync's hook has recorded no approval",
	func(s *session) bool { return len(s.Approved) > 0 })

// approvals proposes an allow rule for a harmless command that the user is asked about again and again.
func approvals(ctx context.Context, in *phase.Input) phase.Verdict {
	h := historyOf(ctx, in)
	approved, tools := map[inProject][]sighting{}, map[inProject]string{}
	for _, s := range h.recent {
		for _, approval := range s.Approved {
			if h.window.Holds(approval.Time) && isSafeToAllow(approval) {
				key := inProject{s.Project, approval.Command}
				approved[key] = append(approved[key], s.saw(approval.Time, approval.Times, approval.Source))
				tools[key] = approval.Tool
			}
		}
	}
	var findings []phase.Finding
	for key, sightings := range approved {
		t := tallyOf(sightings)
		if len(t.Sessions) < minSessions || t.Count < minApprovals || h.isOftenRefused(key, t.Count) {
			continue
		}
		f := h.finding(t, key.name, fmt.Sprintf("You were asked to approve %s %s %s",
			mistake.Code(key.name), text.Count(t.Count, "time"), t.InSessions()))
		f.Fix = fmt.Sprintf("If you trust it, add `%s(%s:*)` to `permissions.allow` in the project's "+
			"`.claude/settings.json`. hubsync never does that for you.", tools[key], key.name)
		f.Item = proposal("Sessions keep waiting for leave to run "+key.name, f.Sessions, "It runs without a question.")
		findings = append(findings, f)
	}
	return phase.Found(phase.Ranked(findings)...)
}

func isSafeToAllow(approval source.Approval) bool {
	return toolcall.OpOf(approval.Tool) == toolcall.Shell && mistake.IsPhrase(approval.Command) &&
		mistake.IsSafeToAllow(approval.Command)
}

// isOftenRefused reports whether the user's answer really depends on the moment.
func (h *history) isOftenRefused(key inProject, approvals int) bool {
	refusals := 0
	for c := range h.recentCalls() {
		if c.session.Project == key.project && c.Failed == toolcall.Rejected && c.types(key.name) {
			refusals += int(c.Times)
		}
	}
	return refusals*refusedShare >= refusals+approvals
}

// measureApproval counts the sessions that asked, out of those that ran the command.
func measureApproval(in *phase.Input, f phase.Finding, window phase.Window) (rate phase.Rate) {
	program := mistake.ProgramOf(f.Subject)
	for _, s := range historyOf(context.Background(), in).all {
		if s.Project != f.Project {
			continue
		}
		asked := slices.ContainsFunc(s.Approved, func(approval source.Approval) bool {
			return approval.Command == f.Subject && window.Holds(approval.Time)
		})
		// Without a transcript, only the program is on record.
		ran := false
		for c := range s.callsIn(window) {
			ran = ran || c.types(f.Subject) || len(c.Commands) == 0 && c.Run == program
		}
		rate.Add(ran, asked)
	}
	return rate
}
