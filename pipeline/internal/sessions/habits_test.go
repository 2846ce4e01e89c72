package sessions_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/phase"
	pt "hubsync/pipeline/internal/pipelinetest"
)

// each returns a session for each list of calls.
func each(calls ...string) (sessions []pt.Session) {
	for i, c := range calls {
		sessions = append(sessions, pt.Session{ID: fmt.Sprint("s", i), Calls: c})
	}
	return sessions
}

func times(n int, calls string) []pt.Session {
	return each(strings.Split(strings.Repeat("|"+calls, n), "|")[1:]...)
}

func subjects(report *pipeline.Report, rule string) string {
	return strings.Join(pt.Subjects(report, rule), "; ")
}

const (
	deploy  = "$ docker, $ helm, $ kubectl"
	release = "Read notes.md, Edit notes.md, $ gh, $ twine, $ curl, Write done.md"
	rework  = "Read tide.py, Edit tide.py:low, $ pytest!, Edit tide.py:low, $ pytest"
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
		{"five in a row", "repetitive-call", times(3, pt.Repeat(5, "$ curl")), "repeated curl calls"},
		{"four in a row", "repetitive-call", times(3, pt.Repeat(4, "$ curl")), ""},
		{"two sessions", "repetitive-call", times(2, pt.Repeat(50, "$ curl")), ""},
		{"looking around", "repetitive-call", times(5, pt.Repeat(9, "$ grep")+pt.Repeat(9, "$ git")), ""},

		{"every other call", "failing-call", times(3, "$ scripts/load.sh!, $ scripts/load.sh"), "scripts/load.sh fails with network"},
		{"one call in three", "failing-call", times(3, "$ scripts/load.sh!, $ scripts/load.sh, $ scripts/load.sh"), ""},
		{"tests and searches", "failing-call", times(5, "$ pytest!, $ ruff!, $ grep!"), ""},

		{"amid other work", "recurring-sequence", each("Read a.md,"+deploy, deploy+", Edit b.md", "Grep,"+deploy+", Grep"), "workflow docker → helm → kubectl"},
		{"read, edit, run a script", "recurring-sequence", times(3, "Read a.md, Edit a.md, $ scripts/publish.sh"), "workflow scripts/publish.sh"},
		{"in one session", "recurring-sequence", each(pt.Repeat(6, deploy), "Grep", "Grep"), ""},
		{"in another order", "recurring-sequence", each(deploy, deploy, "$ kubectl, $ helm, $ docker"), ""},
		{"read, edit, test", "recurring-sequence", times(9, "Read a.md, Edit a.md, $ pytest, $ git commit"), ""},

		{"three times", "skill-gap", each("Grep,"+release, release+", Grep", release), "workflow gh → twine → curl"},
		{"back to back", "skill-gap", each(pt.Repeat(6, release)), "workflow gh → twine → curl"},
		{"twice", "skill-gap", times(2, release), ""},
		{"five calls", "skill-gap", times(3, strings.TrimPrefix(release, "Read notes.md,")), ""},
		{"led by a skill", "skill-gap", times(3, "Skill publish,"+release), ""},
		{"a skill that every session loads", "skill-gap", each(
			"Skill hello, Grep,"+release, "Skill hello, Glob,"+release, "Skill hello,"+release, "Skill hello", "Skill hello", "Skill hello",
		), "workflow gh → twine → curl"},
		{"whole sessions alike", "skill-gap", times(3, "Glob, Grep, Read a.md, Edit a.md, Write b.md, $ git"), "workflow Glob → Grep → Read → Edit → Write → git"},
		{"small fixes to different files", "skill-gap", each(fix("a.py"), fix("b.py"), fix("c.py")), ""},
		{"the same fix each time", "skill-gap", times(3, fix("a.py")), "workflow Grep → Read → Edit → pytest → git"},
		{"read, edit, test", "skill-gap", times(9, pt.Repeat(3, "Read a.md, Edit a.md, $ pytest")), ""},

		{"two sessions", "module-without-test", times(2, "Edit lib/tide.py, Edit tests/test_other.py"), "lib/tide.py"},
		{"one session", "module-without-test", each(pt.Repeat(3, "Edit lib/tide.py"), "Read lib/tide.py"), ""},
		{"its test is not pushed yet", "module-without-test", each("Edit lib/tide.py", "Edit lib/tide.py, Write tests/test_tide.py"), ""},
		{"not code", "module-without-test", times(2, "Edit notes.md, Edit ../other/tide.py"), ""},
	} {
		for name, form := range pt.Forms() {
			t.Run(story.rule+"/"+story.name+"/"+name, func(t *testing.T) {
				require.Equal(t, story.want, subjects(pt.New(t, form(story.sessions...)).Learn(7, 9), story.rule))
			})
		}
	}
}

func TestABrittleFunction(t *testing.T) {
	for name, story := range map[string]struct {
		files pt.Files
		want  string
	}{
		"in transcripts":            {pt.Transcripts(times(2, rework)...), "tide.py:low"},
		"in traces":                 {pt.Traces(times(2, rework)...), "tide.py:low"},
		"in one session":            {pt.Traces(each(pt.Repeat(3, rework))...), ""},
		"another function":          {pt.Traces(each(rework, strings.ReplaceAll(rework, "low", "high"))...), ""},
		"the test passed":           {pt.Traces(times(3, strings.ReplaceAll(rework, "!", ""))...), ""},
		"a search found nothing":    {pt.Traces(times(3, strings.ReplaceAll(rework, "pytest!", "grep!"))...), ""},
		"turns name only the file":  {pt.Turns(times(3, rework)...), "tide.py"},
		"and need one session more": {pt.Turns(times(2, rework)...), ""},
		"a file that is just busy":  {pt.Turns(each(rework, rework, rework, "Edit tide.py", "Edit tide.py", "Edit tide.py")...), ""},
	} {
		require.Equal(t, story.want, subjects(pt.New(t, story.files).Learn(7), "brittle-function"), name)
	}
}

func TestAModuleNeedsItsOwnTestWhileItExists(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	h := pt.In(t, m.Dir, pt.Turns(times(2, "Edit lib/tide.py, Edit lib/moon.py, Edit lib/gone.py")...))
	for _, file := range []string{"lib/tide.py", "lib/moon.py", "lib/gone.py", "tests/unit/test_moon.py"} {
		h.Write(file, "pass\n")
	}
	m.Git("add", "lib")
	m.Git("commit", "-m", "Add the library")
	m.Git("rm", "lib/gone.py")
	require.Equal(t, "lib/tide.py", subjects(h.Learn(7), "module-without-test"))
}

func TestALongPathKeepsItsFileNameInTheTitle(t *testing.T) {
	h := pt.New(t, pt.Turns(times(2, "Edit "+strings.Repeat("folder/", 12)+"tide.py")...))
	require.Equal(t, []string{"add unit tests for …/" + strings.Repeat("folder/", 7) + "tide.py"}, pt.Titles(h.Learn(7)))
}

func TestAToolThatNoSessionReaches(t *testing.T) {
	h := pt.New(t, pt.Turns(each("mcp__db__query")...))
	insights := hub.InsightsDir + "/insights_" + h.Now.AddDate(0, 0, -1).Format(time.DateOnly) + ".json"
	h.Write(insights, `{"insights":{}}`)
	require.False(t, h.Learn(7).Phases.Rule("unused-capability").Available)

	h.Write(insights, `{"tool_usage":{"Read":40,"mcp__db__query":0,"mcp__map__route":0}}`)
	require.Equal(t, "mcp__map__route", subjects(h.Learn(7), "unused-capability"))
}

func TestASkillThatNamesTheProgramsCoversTheWorkflow(t *testing.T) {
	h := pt.New(t, pt.Turns(times(3, release)...))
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
	sessions := each(calls...)
	sessions[len(sessions)-1].WRK = "WRK-4"
	h := pt.New(t, pt.Turns(sessions...))
	h.Write(hub.QueueDir+"/archive/WRK-004.md", "---\nid: WRK-004\n---\n")
	audit := h.Learn(9).Phases.Phase(9)

	require.Equal(t, "gaps found: 4", audit.Notes)
	require.Len(t, audit.Candidates, 3)
	require.Equal(t, "workflow doe", audit.Candidates[0].Name)
	require.Equal(t,
		"done by hand 6 times in 6 sessions, taking at least 6 calls: Grep → Read → Edit → doe → Write → Glob; it was part of finishing WRK-4",
		audit.Findings[0].Summary)
}

func TestABusyWeekOfOrdinaryWorkProposesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var calls []string
	for range 150 {
		var session string
		for range 2 + random.IntN(10) {
			file := fmt.Sprintf("docs/%d.md", random.IntN(20))
			session += []string{
				"Grep, Read " + file, "Read " + file + ", Edit " + file + ", $ pytest", "Edit " + file + ", $ pytest!, Edit " + file + ", $ pytest",
				"$ git, $ git commit", "$ ls, $ cat, $ grep!", "Agent", "$ gh", "$ docker", "$ scripts/build.sh", "$ ruff",
			}[random.IntN(10)] + ","
		}
		calls = append(calls, session)
	}
	report := pt.New(t, pt.Traces(each(calls...)...)).Learn(7, 9)
	for _, number := range []int{7, 9} {
		require.Equal(t, phase.Done, report.Phases.Phase(number).Status)
		require.Empty(t, report.Phases.Phase(number).Findings)
	}
}

func TestAFewSessionsAlikeAmongManyAreNoRoutine(t *testing.T) {
	for others, gaps := range map[int]int{196: 1, 197: 0} {
		calls := append(
			slices.Repeat([]string{"Grep, Read a.md, Edit a.md, $ pytest, $ git, Glob"}, 3),
			slices.Repeat([]string{"Grep"}, others)...)
		require.Len(t, pt.Subjects(pt.New(t, pt.Turns(each(calls...)...)).Learn(9), "skill-gap"), gaps, "beside %d others",
			others)
	}
}

func TestTheAuditRunsOnSundaysAndAfterOneIsMissed(t *testing.T) {
	h := pt.New(t, nil)
	sunday := fleettest.Start.AddDate(0, 0, 7-int(fleettest.Start.Weekday()))
	for _, night := range []struct {
		day  int
		want phase.Status
	}{{-1, phase.Skipped}, {0, phase.Done}, {1, phase.Skipped}, {6, phase.Skipped}, {8, phase.Done}, {9, phase.Skipped}, {14, phase.Done}} {
		h.Now = sunday.AddDate(0, 0, night.day)
		h.Write(hub.SignalsDir+"/beta.jsonl", pt.Session{ID: "s1", Start: h.Now.Add(-time.Hour), Calls: "Grep"}.Turn())
		require.Equal(t, night.want, h.Learn().Phases.Phase(9).Status, "day %d", night.day)
	}
}
