package habits_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

const refusalText = "The user doesn't want to proceed with this tool use."

func ago(d time.Duration) time.Time { return fleettest.Start.Add(-d) }

// tasks is one session that takes up each item in turn.
func tasks(ids ...string) (parts []pt.Session) {
	for i, id := range ids {
		parts = append(parts, pt.Session{ID: "s1", WRK: id, Start: ago(time.Duration(10-i) * time.Hour), Calls: "Grep"})
	}
	return parts
}

func TestEachQualityRuleFiresAndHasANearMiss(t *testing.T) {
	const threeFiles = "Edit a.py, Edit b.py, Write c.py"
	one := func(s pt.Session) []pt.Session {
		s.ID = "s1"
		return []pt.Session{s}
	}
	for _, story := range []struct {
		name, rule string
		sessions   []pt.Session
		want       string
	}{
		{"three tasks", "context-pollution", tasks("WRK-1", "WRK-2", "WRK-3"), "s1"},
		{"back and forth between two", "context-pollution", tasks("WRK-1", "WRK-2", "WRK-001"), ""},

		{"three files", "plan-mode-skipped", one(pt.Session{WRK: "WRK-1", Calls: threeFiles}), "s1"},
		{"with a plan", "plan-mode-skipped", one(pt.Session{WRK: "WRK-1", Calls: threeFiles, Plan: true}), ""},
		{"without a work item", "plan-mode-skipped", one(pt.Session{Calls: threeFiles}), ""},
		{"one edit failed", "plan-mode-skipped", one(pt.Session{WRK: "WRK-1", Calls: threeFiles + "!"}), ""},
		{"one is the item itself", "plan-mode-skipped",
			one(pt.Session{WRK: "WRK-1", Calls: "Edit a.py, Edit b.py, Edit .claude/work-queue/working/WRK-1.md"}), ""},

		{"five failed edits", "agent-loop", one(pt.Session{Calls: pt.Numbered(5, "Edit a.py:f%d!")}), "s1"},
		{"five edits that work", "agent-loop", one(pt.Session{Calls: pt.Repeat(9, "Edit a.py")}), ""},
		{"five pages", "agent-loop", one(pt.Session{Calls: pt.Numbered(9, "Read a.py:%d")}), ""},
		{"five refusals", "agent-loop", one(pt.Session{Calls: pt.Repeat(5, "Edit a.py!"+refusalText)}), ""},
		{"five failures of a command", "agent-loop", one(pt.Session{Calls: pt.Repeat(5, "$ make!")}), "s1"},
		{"four reads", "agent-loop", one(pt.Session{Calls: pt.Repeat(4, "Read a.py") + "Read b.py"}), ""},
		{"a test in between", "agent-loop", one(pt.Session{Calls: pt.Repeat(2, pt.Repeat(3, "Edit a.py")+"$ pytest")}), ""},
		{"five commands that work", "agent-loop", one(pt.Session{Calls: pt.Numbered(5, "$ git show HEAD~%d")}), ""},
		{"last week", "agent-loop", one(pt.Session{Calls: pt.Repeat(5, "Read a.py!"), Start: ago(rule.Week + time.Minute)}),
			""},
		{"after the clock", "agent-loop", one(pt.Session{Calls: pt.Repeat(5, "Read a.py!"), Start: ago(2 * time.Second)}),
			""},

		{"sixteen calls", "scope-too-large", one(pt.Session{WRK: "WRK-1", Calls: pt.Repeat(16, "Grep") + "$ git commit"}),
			"WRK-1"},
		{"fifteen calls", "scope-too-large",
			one(pt.Session{WRK: "WRK-1", Calls: pt.Repeat(15, "Grep") + "$ git commit," + pt.Repeat(20, "Grep")}), ""},
		{"over two sessions", "scope-too-large", []pt.Session{
			{ID: "s1", WRK: "WRK-1", Start: ago(9 * rule.Day), Calls: pt.Repeat(8, "Grep")},
			{ID: "s2", WRK: "WRK-1", Calls: pt.Repeat(8, "Grep")},
		}, "WRK-1"},
		{"committed in an earlier session", "scope-too-large", []pt.Session{
			{ID: "s1", WRK: "WRK-1", Start: ago(9 * rule.Day), Calls: "$ git commit"},
			{ID: "s2", WRK: "WRK-1", Calls: pt.Repeat(30, "Grep")},
		}, ""},
	} {
		for name, form := range pt.Forms() {
			t.Run(story.rule+"/"+story.name+"/"+name, func(t *testing.T) {
				report := pt.New(t, form(story.sessions...)).Learn(1)
				require.Equal(t, story.want, strings.Join(pt.Subjects(report, story.rule), " "))
			})
		}
	}
}

func TestRelatedItemsAreOneTask(t *testing.T) {
	h := pt.New(t, pt.Turns(tasks("WRK-1", "WRK-2", "WRK-3")...))
	h.Write(hub.QueueDir+"/working/WRK-001.md", "---\nid: WRK-001\nparent: WRK-9\n---\n")
	h.Write(hub.QueueDir+"/working/WRK-003.md", "---\nid: WRK-003\nrelated: [WRK-8, WRK-009]\n---\n")
	require.Empty(t, pt.Subjects(h.Learn(1), "context-pollution"))
}

func cleared(turn string) string { return `{"cleared":true,` + turn[1:] }

func TestClearSeparatesTasksOnlyWhereItHappens(t *testing.T) {
	parts := tasks("WRK-1", "WRK-2", "WRK-3")
	polluted := func(turns string) []string {
		return pt.Subjects(pt.New(t, pt.Files{hub.SignalsDir + "/a.jsonl": turns}).Learn(1), "context-pollution")
	}
	require.Empty(t, polluted(parts[0].Turn()+parts[1].Turn()+cleared(parts[2].Turn())))
	require.Equal(t, []string{"s1"}, polluted(cleared(parts[0].Turn())+parts[1].Turn()+parts[2].Turn()))
}

func TestAPlanMadeBeforeClearCounts(t *testing.T) {
	plan := pt.Session{ID: "plan", WRK: "WRK-1", Plan: true, Start: ago(2 * time.Hour)}
	build := pt.Session{ID: "build", WRK: "WRK-1", Calls: "Edit a.py, Edit b.py, Edit c.py"}
	report := pt.New(t, pt.Files{hub.SignalsDir + "/a.jsonl": plan.Turn() + cleared(build.Turn())}).Learn(1)
	require.Empty(t, pt.Subjects(report, "plan-mode-skipped"))
}

func TestSubagentsReadingOneFileAreNoLoop(t *testing.T) {
	var trace string
	for i, line := range strings.SplitAfter(pt.Session{ID: "s1", Calls: pt.Repeat(6, "Read CLAUDE.md")}.Trace(),
		"\n")[:6] {
		trace += fmt.Sprintf(`{"agent_id":"a%d",%s`, i, line[1:])
	}
	report := pt.New(t, pt.Files{pt.TraceDir + "/session_x.jsonl": trace}).Learn(1)
	require.True(t, report.Phases.Rule("agent-loop").Available)
	require.Empty(t, pt.Subjects(report, "agent-loop"))
}

func TestOldTotalsAreNoEvidenceAboutASession(t *testing.T) {
	stamp := ago(time.Hour).Format(time.RFC3339)
	report := pt.New(t, pt.Files{hub.SignalsDir + "/" + stamp[:10] + ".jsonl": `
{"session_id":"s1","permission_mode":"default","hook_event_name":"Stop"}
{"ts":"` + stamp + `","event":"session_tool_summary","session_id":"s1","wrk":"WRK-042","tool_calls":310}
{"ts":"` + stamp + `","event":"session_end","signals":{"wrk_items_touched":["WRK-1","WRK-2","WRK-3"]}}
`}).Learn(1)
	for _, rule := range []string{"context-pollution", "plan-mode-skipped", "agent-loop", "scope-too-large"} {
		require.False(t, report.Phases.Rule(rule).Available, rule)
		require.Contains(t, report.Phases.Rule(rule).Note, "old records", rule)
		require.Empty(t, pt.Subjects(report, rule))
	}
}

func TestAnOldTracePassesNoRuleThatNeedsAWorkItem(t *testing.T) {
	call := `{"ts":"` + ago(
		time.Hour).Format(time.RFC3339) + `","hook":"pre","tool":"Edit","file":"a.py","session_id":"s1"}`
	report := pt.New(t, pt.Files{pt.TraceDir + "/session_20310304.jsonl": call}).Learn(1)
	for rule, available := range map[string]bool{"context-pollution": false, "plan-mode-skipped": false,
		"scope-too-large": false, "agent-loop": true} {
		require.Equal(t, available, report.Phases.Rule(rule).Available, rule)
	}
	require.Contains(t, report.Markdown(), "1 session: 1 clean")
	require.Equal(t, 1, report.Sessions[0].Checked)
}

func TestAllHistoryJudgesSessionsOfAnyAge(t *testing.T) {
	h := pt.New(t, pt.Transcripts(pt.Session{ID: "old", Start: ago(400 * rule.Day), Calls: pt.Repeat(5, "Read a.py!")}))
	require.Empty(t, pt.Subjects(h.Learn(1), "agent-loop"))
	require.Equal(t, []string{"old"},
		pt.Subjects(h.LearnWith(pipeline.Options{AllHistory: true, Phases: []int{1}}), "agent-loop"))
}

func TestTheDaysSessionsAreScored(t *testing.T) {
	report := pt.New(t, pt.Turns(
		pt.Session{ID: "yesterday", Start: ago(25 * time.Hour), Calls: pt.Repeat(5, "Read a.py!")},
		pt.Session{ID: "clean", Calls: "Read a.py"},
		pt.Session{ID: "stuck", WRK: "WRK-1", Calls: pt.Repeat(16, "Read a.py!")},
	)).Learn(1)
	require.Equal(t, []rule.SessionScore{
		{Session: "clean", Machine: "beta", Calls: 1, Checked: 4, Flags: []string{}},
		{Session: "stuck", Machine: "beta", Calls: 16, Checked: 4, Flags: []string{"agent-loop", "scope-too-large"}},
	}, report.Phases.Phase(1).Sessions)
}

func TestTheWeeksFigures(t *testing.T) {
	files := pt.Transcripts(
		pt.Session{
			ID:    "s1",
			WRK:   "WRK-1 on the Fatigue dataset",
			Calls: "Skill review, Read a.py, Edit a.py, $ curl!, $ git commit",
		},
		pt.Session{ID: "s2", WRK: "WRK-2", Calls: "Read b.py, Read c.py, Edit b.py, $ pytest"},
	)
	day := ago(time.Hour).Format(time.DateOnly)
	files[hub.StateDir+"/daily-summaries/daily_summary_"+day+".md"] = "\ufeff# Day\r\n\r\n**Sessions:** 4\r\n"
	files[hub.InsightsDir+"/insights_"+day+".json"] = `{"insights":{"general":["a","b"],"specific":["c"]}}`
	files[hub.CorrectionsDir+"/a.jsonl"] = `{"timestamp":"` + day + `","file":"a.py","type":"user-correction"}`
	report := pt.New(t, files).Learn(1)

	for rule, want := range map[string]string{
		"skill-use": "review", "tool-patterns": "Read→Edit→Bash", "outcomes": "network", "corrections": "user-correction",
		"engineering-audit": "fatigue", "data-provenance": "dataset",
	} {
		require.Equal(t, []string{want}, pt.Subjects(report, rule))
	}
	require.Equal(t, "9 calls, 1 failed; 1 of 2 work items reached a commit", report.Phases.Rule("outcomes").Note)
	require.Equal(t, "4 sessions on 1 day", report.Phases.Rule("daily-summaries").Note)
	require.Contains(t, report.Phases.Rule("cc-insights").Note, "3 release notes")
}

func TestAnEmptyHubIsSkipped(t *testing.T) {
	require.Equal(t, rule.Skipped, pt.New(t, nil).Learn(1).Phases.Phase(1).Status)
}

func TestIdenticalCallsAreALoopUnlessTheyWait(t *testing.T) {
	for call, want := range map[string]int{"Read a.py": 1, "$ git status": 1, "$ sleep 30": 0, "mcp__ci__poll": 0} {
		report := pt.New(t, pt.Transcripts(pt.Times(1, pt.Repeat(5, call))...)).Learn(1)
		require.Len(t, pt.Subjects(report, "agent-loop"), want, call)
	}
}

func TestARuleThatFlagsMostSessionsBecomesOneFigure(t *testing.T) {
	findings := func(long, short int) []rule.Finding {
		sessions := pt.Each(
			slices.Concat(slices.Repeat([]string{pt.Repeat(20, "Grep")}, long), slices.Repeat([]string{"Grep"}, short+9))...)
		for i := range long + short {
			sessions[i].WRK = fmt.Sprint("WRK-", i+1)
		}
		return pt.New(t, pt.Turns(sessions...)).Learn(1).Phases.Findings("scope-too-large")
	}
	require.Len(t, findings(6, 6), 6)
	most := findings(6, 5)
	require.Len(t, most, 1)
	require.True(t, most[0].Info)
	require.Contains(t, most[0].Summary, "6 of 11 sessions")
}
