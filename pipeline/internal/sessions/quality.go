package sessions

import (
	"context"
	"fmt"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

var qualityRules = []phase.Rule{{
	Name: "context-pollution", Phase: phase.Insights,
	Input:  having(namesWork, "old records take their ids from the git log"),
	Check:  scoring(namesWork, contextPollution, "took up unrelated items without /clear"),
	Advice: "Use /clear between unrelated work items.",
}, {
	Name: "plan-mode-skipped", Phase: phase.Insights,
	Input:  having(namesWork, "old records do not say which item an edit was for"),
	Check:  scoring(namesWork, planModeSkipped, "edited several files without a plan"),
	Advice: "Plan first when a work item touches several files.",
}, {
	Name: "agent-loop", Phase: phase.Insights,
	Input:  having(anySession, "old records list no tool calls"),
	Check:  scoring(anySession, agentLoops, "repeated a call without progress"),
	Advice: "When the same call keeps failing, stop and break the task down.",
}, {
	Name: "scope-too-large", Phase: phase.Insights,
	Input:  having(namesWork, "old records count a whole machine's calls"),
	Check:  scoring(namesWork, scopeTooLarge, "went past pipeline.scope_calls before a commit"),
	Advice: "Commit early, and split a work item that is too large for that.",
}}

func namesWork(s *source.Session) bool { return s.NamesWork }

func anySession(*source.Session) bool { return true }

func recentWith(in *phase.Input, signal func(*source.Session) bool) phase.Recent {
	recent := in.Recent()
	recent.Sessions = pie.Filter(recent.Sessions, signal)
	return recent
}

// having counts the sessions that have a rule's signal. old says why the records that only seem to
// have it do not count.
func having(signal func(*source.Session) bool, old string) func(context.Context, *phase.Input) phase.Signal {
	return func(_ context.Context, in *phase.Input) phase.Signal {
		recent, whyNone := in.Recent(), old
		if recent.Bare+len(recent.Sessions)+in.Activity.Totals == 0 {
			whyNone = recent.Missing()
		}
		return phase.Counted(len(recentWith(in, signal).Sessions), "session", whyNone)
	}
}

// flag is a finding, with the sessions that it counts against.
type flag struct {
	phase.Finding
	sessions []*source.Session
}

// scoring makes a Check of a function that flags sessions, and gives each of the last day's sessions its score.
// What most sessions do becomes one figure, which ends with the words in usual.
func scoring(
	signal func(*source.Session) bool, find func(*phase.Input, phase.Recent) []flag, usual string,
) phase.Check {
	return func(_ context.Context, in *phase.Input) (verdict phase.Verdict) {
		recent := recentWith(in, signal)
		flagged := map[*source.Session]bool{}
		for _, f := range find(in, recent) {
			verdict.Add(f.Finding)
			for _, s := range f.sessions {
				flagged[s] = true
			}
		}
		slices.SortStableFunc(verdict.Findings, func(a, b phase.Finding) int { return b.Count - a.Count })
		if hits, peers := amongPeers(recent, flagged); phase.IsUsual(hits, peers) {
			verdict.Looked = fmt.Sprintf("%d of %d sessions %s", hits, peers, usual)
			verdict.Findings = []phase.Finding{{Subject: "most sessions", Summary: verdict.Looked, Count: hits, Info: true}}
			clear(flagged)
		}
		for _, s := range recent.Sessions {
			if in.Days(1).Holds(s.End) && !s.Pooled {
				verdict.Sessions = append(verdict.Sessions, phase.SessionScore{
					Session: s.ID, Machine: s.Machine, Calls: s.Calls, Checked: 1, Flags: []string{}, Flagged: flagged[s],
				})
			}
		}
		return verdict
	}
}

// amongPeers counts the flagged sessions and those like them. Where only sessions with a work item were flagged,
// the others had no chance to be.
func amongPeers(recent phase.Recent, flagged map[*source.Session]bool) (hits, peers int) {
	withWork, onlyWork := 0, true
	for _, s := range recent.Sessions {
		withWork += min(len(s.Work), 1)
		if flagged[s] {
			hits++
			onlyWork = onlyWork && len(s.Work) > 0
		}
	}
	if onlyWork {
		return hits, withWork
	}
	return hits, len(recent.Sessions)
}

func flagSession(s *source.Session, count int, summary string, at records.Position, fact string) flag {
	evidence := []phase.Evidence{{Position: at, Machine: s.Machine, Text: fact}}
	finding := phase.Finding{Project: s.Project, Subject: s.ID, Count: count, Summary: summary, Evidence: evidence}
	return flag{finding, []*source.Session{s}}
}
