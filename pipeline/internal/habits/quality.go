package habits

import (
	"context"
	"fmt"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

var qualityRules = []rule.Rule{{
	Name: "context-pollution", Phase: rule.Insights,
	Input:  having(namesWork, "old records take their ids from the git log"),
	Check:  scoring(namesWork, contextPollution, "took up unrelated items without /clear"),
	Advice: "Use /clear between unrelated work items.",
}, {
	Name: "plan-mode-skipped", Phase: rule.Insights,
	Input:  having(namesWork, "old records do not say which item an edit was for"),
	Check:  scoring(namesWork, planModeSkipped, "edited several files without a plan"),
	Advice: "Plan first when a work item touches several files.",
}, {
	Name: "agent-loop", Phase: rule.Insights,
	Input:  having(anySession, "old records list no tool calls"),
	Check:  scoring(anySession, agentLoops, "repeated a call without progress"),
	Advice: "When the same call keeps failing, stop and break the task down.",
}, {
	Name: "scope-too-large", Phase: rule.Insights,
	Input:  having(namesWork, "old records count a whole machine's calls"),
	Check:  scoring(namesWork, scopeTooLarge, "went past pipeline.scope_calls before a commit"),
	Advice: "Commit early, and split a work item that is too large for that.",
}}

func namesWork(s *source.Session) bool { return s.NamesWork }

func anySession(*source.Session) bool { return true }

func recentWith(in *rule.Input, signal func(*source.Session) bool) rule.Recent {
	recent := in.Recent()
	recent.Sessions = pie.Filter(recent.Sessions, signal)
	return recent
}

// having counts the sessions that have a rule's signal. old says why the records that only seem to
// have it do not count.
func having(signal func(*source.Session) bool, old string) func(context.Context, *rule.Input) rule.Signal {
	return func(_ context.Context, in *rule.Input) rule.Signal {
		recent, whyNone := in.Recent(), old
		if recent.Bare+len(recent.Sessions)+in.Activity.Totals == 0 {
			whyNone = recent.Missing()
		}
		return rule.Counted(len(recentWith(in, signal).Sessions), "session", whyNone)
	}
}

// flag is a finding, with the sessions that it counts against.
type flag struct {
	rule.Finding
	sessions []*source.Session
}

// scoring makes a Check of a function that flags sessions, and gives each of the last day's sessions its score.
// What most sessions do becomes one figure, which ends with the words in usual.
func scoring(
	signal func(*source.Session) bool, find func(*rule.Input, rule.Recent) []flag, usual string,
) rule.Check {
	return func(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
		recent := recentWith(in, signal)
		flagged := map[*source.Session]bool{}
		for _, f := range find(in, recent) {
			verdict.Add(f.Finding)
			for _, s := range f.sessions {
				flagged[s] = true
			}
		}
		slices.SortStableFunc(verdict.Findings, func(a, b rule.Finding) int { return b.Count - a.Count })
		if hits, peers := amongPeers(recent, flagged); rule.IsUsual(hits, peers) {
			verdict.Looked = fmt.Sprintf("%d of %d sessions %s", hits, peers, usual)
			verdict.Findings = []rule.Finding{{Subject: "most sessions", Summary: verdict.Looked, Count: hits, Info: true}}
			clear(flagged)
		}
		for _, s := range recent.Sessions {
			if in.Days(1).Holds(s.End) && !s.Pooled {
				verdict.Sessions = append(verdict.Sessions, rule.SessionScore{
					Session: s.ID, Machine: s.Machine, Calls: s.Calls, Checked: 1, Flags: []string{}, Flagged: flagged[s],
				})
			}
		}
		return verdict
	}
}

// amongPeers counts the flagged sessions and those like them. Where only sessions with a work item were flagged,
// the others had no chance to be.
func amongPeers(recent rule.Recent, flagged map[*source.Session]bool) (hits, peers int) {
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
	evidence := []rule.Evidence{{Position: at, Machine: s.Machine, Text: fact}}
	finding := rule.Finding{Project: s.Project, Subject: s.ID, Count: count, Summary: summary, Evidence: evidence}
	return flag{finding, []*source.Session{s}}
}
