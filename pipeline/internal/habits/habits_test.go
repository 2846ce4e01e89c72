package habits_test

import (
	"fmt"
	"math/rand/v2"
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

func subjects(report *pipeline.Report, rule string) string {
	return strings.Join(pt.Subjects(report, rule), "; ")
}

const (
	deploy  = "$ docker, $ helm, $ kubectl"
	release = "Read notes.md, Edit notes.md, $ gh, $ twine, $ curl, Write done.md"
)

func fix(file string) string {
	return fmt.Sprintf("Grep, Read %[1]s, Edit %[1]s, $ pytest, $ git, $ git commit", file)
}

func TestEachHabitIsFoundAndHasANearMiss(t *testing.T) {
	for _, story := range []struct {
		name, rule string
		sessions   []pt.Session
		want       string
	}{
		{"five in a row", "repetitive-call", pt.Times(3, pt.Repeat(5, "$ curl")), "repeated curl calls"},
		{"four in a row", "repetitive-call", pt.Times(3, pt.Repeat(4, "$ curl")), ""},
		{"two sessions", "repetitive-call", pt.Times(2, pt.Repeat(50, "$ curl")), ""},
		{"looking around", "repetitive-call", pt.Times(5, pt.Repeat(9, "$ grep")+pt.Repeat(9, "$ git")), ""},

		{"every other call", "failing-call", pt.Times(3, "$ scripts/load.sh!, $ scripts/load.sh"),
			"scripts/load.sh fails with network"},
		{"one call in three", "failing-call", pt.Times(3, "$ scripts/load.sh!, $ scripts/load.sh, $ scripts/load.sh"), ""},
		{"tests and searches", "failing-call", pt.Times(5, "$ pytest!, $ ruff!, $ grep!"), ""},

		{"amid other work", "recurring-sequence",
			pt.Each("Read a.md,"+deploy, deploy+", Edit b.md", "Grep,"+deploy+", Grep"), "workflow docker → helm → kubectl"},
		{"read, edit, run a script", "recurring-sequence", pt.Times(3, "Read a.md, Edit a.md, $ scripts/publish.sh"),
			"workflow scripts/publish.sh"},
		{"in one session", "recurring-sequence", pt.Each(pt.Repeat(6, deploy), "Grep", "Grep"), ""},
		{"in another order", "recurring-sequence", pt.Each(deploy, deploy, "$ kubectl, $ helm, $ docker"), ""},
		{"read, edit, test", "recurring-sequence", pt.Times(9, "Read a.md, Edit a.md, $ pytest, $ git commit"), ""},

		{"three times", "skill-gap", pt.Each("Grep,"+release, release+", Grep", release), "workflow gh → twine → curl"},
		{"back to back", "skill-gap", pt.Each(pt.Repeat(6, release)), "workflow gh → twine → curl"},
		{"twice", "skill-gap", pt.Times(2, release), ""},
		{"five calls", "skill-gap", pt.Times(3, strings.TrimPrefix(release, "Read notes.md,")), ""},
		{"led by a skill", "skill-gap", pt.Times(3, "Skill publish,"+release), ""},
		{"a skill that every session loads", "skill-gap", pt.Each(
			"Skill hello, Grep,"+release, "Skill hello, Glob,"+release, "Skill hello,"+release, "Skill hello", "Skill hello",
			"Skill hello",
		), "workflow gh → twine → curl"},
		{"whole sessions alike", "skill-gap", pt.Times(3, "Glob, Grep, Read a.md, Edit a.md, Write b.md, $ git"),
			"workflow Glob → Grep → Read → Edit → Write → git"},
		{"small fixes to different files", "skill-gap", pt.Each(fix("a.py"), fix("b.py"), fix("c.py")), ""},
		{"the same fix each time", "skill-gap", pt.Times(3, fix("a.py")), "workflow Grep → Read → Edit → pytest → git"},
		{"read, edit, test", "skill-gap", pt.Times(9, pt.Repeat(3, "Read a.md, Edit a.md, $ pytest")), ""},
	} {
		for name, form := range pt.Forms() {
			t.Run(story.rule+"/"+story.name+"/"+name, func(t *testing.T) {
				require.Equal(t, story.want, subjects(pt.New(t, form(story.sessions...)).Learn(7, 9), story.rule))
			})
		}
	}
}

func TestAToolThatNoSessionReaches(t *testing.T) {
	h := pt.New(t, pt.Turns(pt.Each("mcp__db__query")...))
	insights := hub.InsightsDir + "/insights_" + h.Now.AddDate(0, 0, -1).Format(time.DateOnly) + ".json"
	h.Write(insights, `{"insights":{}}`)
	require.False(t, h.Learn(7).Phases.Rule("unused-capability").Available)

	h.Write(insights, `{"tool_usage":{"Read":40,"mcp__db__query":0,"mcp__map__route":0}}`)
	require.Equal(t, "mcp__map__route", subjects(h.Learn(7), "unused-capability"))
}

func TestASkillThatNamesTheProgramsCoversTheWorkflow(t *testing.T) {
	h := pt.New(t, pt.Turns(pt.Times(3, release)...))
	h.Write(hub.SkillsDir+"/ops/publish/SKILL.md", "Tag it high, upload with `twine`, check with curl.")
	require.NotEmpty(t, subjects(h.Learn(9), "skill-gap"), "gh is not the end of high")
	h.Write(hub.SkillsDir+"/ops/publish/SKILL.md", "Tag it with gh, upload with `twine`, check with curl.")
	require.Empty(t, subjects(h.Learn(9), "skill-gap"))
}

func TestTheAuditProposesTheTopThree(t *testing.T) {
	var calls []string
	for i, program := range []string{"ant", "bee", "cod", "doe"} {
		for range 3 + i {
			calls = append(calls, "Grep, Read a.md, Edit a.md, $ "+program+", Write b.md, Glob")
		}
	}
	sessions := pt.Each(calls...)
	sessions[len(sessions)-1].WRK = "WRK-4"
	h := pt.New(t, pt.Turns(sessions...))
	h.Write(hub.QueueDir+"/archive/WRK-004.md", "---\nid: WRK-004\n---\n")
	audit := h.Learn(9).Phases.Phase(9)

	require.Equal(t, "gaps found: 4", audit.Notes)
	require.Len(t, audit.Candidates, 3)
	require.Equal(t, "workflow doe", audit.Candidates[0].Name)
	require.Equal(
		t,
		"done by hand 6 times in 6 sessions, taking at least 6 calls: Grep → Read → Edit → doe → Write → Glob; it was "+
			"part of finishing WRK-4",
		audit.Findings[0].Summary,
	)
}

func TestABusyWeekOfOrdinaryWorkProposesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var calls []string
	for range 150 {
		var session string
		for range 2 + random.IntN(10) {
			file := fmt.Sprintf("docs/%d.md", random.IntN(20))
			session += []string{
				"Grep, Read " + file, "Read " + file + ", Edit " + file + ", $ pytest", "Edit " + file + ", $ pytest!, Edit " +
					file + ", $ pytest",
				"$ git, $ git commit", "$ ls, $ cat, $ grep!", "Agent", "$ gh", "$ docker", "$ scripts/build.sh", "$ ruff",
			}[random.IntN(10)] + ","
		}
		calls = append(calls, session)
	}
	report := pt.New(t, pt.Traces(pt.Each(calls...)...)).Learn(7, 9)
	for _, number := range []int{7, 9} {
		require.Equal(t, rule.Done, report.Phases.Phase(number).Status)
		require.Empty(t, report.Phases.Phase(number).Findings)
	}
}

func TestAFewSessionsAlikeAmongManyAreNoRoutine(t *testing.T) {
	for others, gaps := range map[int]int{196: 1, 197: 0} {
		calls := append(
			slices.Repeat([]string{"Grep, Read a.md, Edit a.md, $ pytest, $ git, Glob"}, 3),
			slices.Repeat([]string{"Grep"}, others)...)
		require.Len(t, pt.Subjects(pt.New(t, pt.Turns(pt.Each(calls...)...)).Learn(9), "skill-gap"), gaps, "beside %d others",
			others)
	}
}

func TestTheAuditRunsOnSundaysAndAfterOneIsMissed(t *testing.T) {
	h := pt.New(t, nil)
	sunday := fleettest.Start.AddDate(0, 0, 7-int(fleettest.Start.Weekday()))
	for _, night := range []struct {
		day  int
		want rule.Status
	}{{-1, rule.Skipped}, {0, rule.Done}, {1, rule.Skipped}, {6, rule.Skipped}, {8, rule.Done}, {9, rule.Skipped},
		{14, rule.Done}} {
		h.Now = sunday.AddDate(0, 0, night.day)
		h.Write(hub.SignalsDir+"/beta.jsonl", pt.Session{ID: "s1", Start: h.Now.Add(-time.Hour), Calls: "Grep"}.Turn())
		require.Equal(t, night.want, h.Learn().Phases.Phase(9).Status, "day %d", night.day)
	}
}

func TestOneProgramDoingDifferentThingsIsNoBatch(t *testing.T) {
	varied := pt.Transcripts(pt.Times(3, "$ gh pr view, $ gh pr checks, $ gh run list, $ gh issue view, $ gh pr diff")...)
	require.Empty(t, subjects(pt.New(t, varied).Learn(7), "repetitive-call"))
	batch := pt.Transcripts(pt.Times(3, pt.Numbered(5, "$ gh issue close %d"))...)
	require.Equal(t, "repeated gh issue close calls", subjects(pt.New(t, batch).Learn(7), "repetitive-call"))
}

func TestOneCauseGivesOneFindingAndOneItem(t *testing.T) {
	for _, failure := range []string{"$ tidyup!bash: tidyup: command not found", "Skill ship!Unknown skill: ship"} {
		report := pt.New(t, pt.Transcripts(pt.Times(3, failure)...)).Learn()
		problems := slices.DeleteFunc(report.Phases.All(), func(f rule.Finding) bool { return !f.IsProblem() })
		require.Len(t, problems, 1, failure)
		require.Equal(t, "repeated-mistake", problems[0].Rule)
		require.Len(t, report.Created, 1)
	}
}
