package pipeline_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/git"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
)

// simulation is a fleet at work: alpha runs the pipeline, beta's raw sessions are
// archived, and gamma still runs capture scripts.
type simulation struct {
	*pt.Hub
	git        *fleettest.Machine
	random     *rand.Rand
	day        int
	transcript string // of the last session

	titles  []string        // of what was filed, in order
	flagged map[string]bool // "rule subject"
	last    *pipeline.Report
}

var seed = flag.Uint64("seed", 8, "of the simulation's ordinary work")

func newSimulation(t *testing.T) *simulation {
	m := fleettest.New(t, "alpha").Machine("alpha")
	s := &simulation{git: m, random: rand.New(rand.NewPCG(*seed, 56)), flagged: map[string]bool{}}
	s.Hub = pt.In(t, m.Dir, pt.Files{
		hub.ConfigFile: pt.Config + "machines: {beta: {root: /srv/hub}, gamma: {root: 'E:\\hub'}}\n",
		".gitignore":   hub.ArchiveDir + "\n" + hub.PlanningDir + "\n",
		hub.MemoryDir + "/KNOWLEDGE.md": "- Deploy with `scripts/deploy.sh`\n- Tides come from `lib/part1.py`\n" +
			"- Logs are in `/var/log/<host>/hub.log`\n",
		"scripts/deploy.sh": "",
		"lib/orphan.py":     pt.Logic,
		"lib/ledger.py":     pt.Logic,
	})
	for i := range modules {
		s.Write(fmt.Sprintf("lib/part%d.py", i), pt.Logic)
		s.Write(fmt.Sprintf("tests/test_part%d.py", i), "")
	}
	s.commit("Set up the hub")
	return s
}

func (s *simulation) commit(subject string) {
	s.git.Now = s.Now
	s.git.Commit(subject)
}

// session reaches the primary three times over: as turns, as a trace and as a transcript.
func (s *simulation) session(id, wrk, calls string) {
	session := pt.Session{
		ID:    id,
		Start: s.Now.Add(-time.Duration(1+s.random.IntN(10)) * time.Hour),
		WRK:   wrk,
		Calls: calls,
	}
	s.Append(hub.SignalsDir+s.Now.Format("/2006-01-02-beta.jsonl"), strings.TrimSpace(session.Turn()))
	s.Append(pt.TraceDir+s.Now.Format("/session_20060102_beta.jsonl"), strings.TrimSpace(session.Trace()))
	s.transcript = session.Transcript()
	s.Write(pt.TranscriptDir+"/"+id+".jsonl", s.transcript)
}

func (s *simulation) sessions(n int, calls string) {
	for i := range n {
		s.session(fmt.Sprintf("day%d-habit%d", s.day, i), "", calls)
	}
}

func (s *simulation) ordinaryWork() {
	for i := range 2 + s.random.IntN(4) {
		w := newWorker(s, fmt.Sprintf("day%d-%d", s.day, i))
		// A work item takes a few sessions, and some sessions have none.
		wrk := fmt.Sprint("WRK-", 900+s.day*2+s.random.IntN(2))
		if w.chance(0.3) {
			wrk = ""
		}
		earlier := s.transcript
		s.session(w.id, wrk, w.work())
		if w.chance(forks) {
			forked := regexp.MustCompile(`"sessionId":"[^"]*"`).ReplaceAllString(earlier, `"sessionId":"`+w.id+`"`)
			s.Write(pt.TranscriptDir+"/"+w.id+".jsonl", forked+s.transcript)
		}
	}
	// Documents keep a weekly rhythm, while bookkeeping and rapid chains grow and grow.
	s.Correct(s.Now, []int{5, 8, 6, 3, 0, 0, 7}[s.day%7],
		records.Correction{File: fmt.Sprintf(`E:\hub\docs\page%d.md`, s.random.IntN(30))})
	s.Correct(s.Now, 2+s.day/4, records.Correction{File: `E:\hub\.claude\work-queue\INDEX.md`})
	s.Correct(s.Now, 2+s.day/4, records.Correction{File: `E:\hub\web\app.ts`, GapSeconds: 8, ChainPosition: 5})
	s.Append(hub.SignalsDir+s.Now.Format("/2006-01-02.jsonl"), fmt.Sprintf(
		`{"ts":%q,"event":"session_tool_summary","session_id":"old%d","wrk":"WRK-900","tool_calls":310,"edits":40}`,
		s.Now.Format(time.RFC3339), s.day))
	s.Append(workqueue.SkillCandidate.Path(), "- **seen just twice** — 2 occurrences (session: old0)",
		"- an idea, appended again each day")
}

func (s *simulation) plantProblems() {
	// One kind of file gets worse every week, whatever is done about it.
	s.Correct(s.Now, 2+s.day/7*2, records.Correction{File: fmt.Sprintf("/srv/hub/config/site%d.yaml", s.day%3)})
	switch s.day {
	case 2:
		s.Append(workqueue.HookCandidate.Path(), "- **check links** — 5 occurrences (session: old2)")
	case 3, 9:
		s.Append(workqueue.ScriptCandidate.Path(), fmt.Sprintf("- **rotate logs** — 2 occurrences (session: old%d)", s.day))
	case 5, 30, 50:
		s.Append(workqueue.MCPCandidate.Path(), fmt.Sprintf("- **weather feed** — 4 occurrences (session: old%d)", s.day))
	case 11:
		s.session("looping", "", pt.Repeat(6, "Edit notes.md!"))
	case 12:
		s.sessions(3, "$ tidyup lib!bash: tidyup: command not found, $ ruff format lib")
	case 13:
		for _, wrk := range []string{"WRK-801", "WRK-802", "WRK-803"} {
			s.Append(
				hub.SignalsDir+"/polluted.jsonl",
				strings.TrimSpace(
					pt.Session{
						ID:    "polluted",
						Start: s.Now.Add(-time.Duration(wrk[6]) * time.Minute),
						WRK:   wrk,
						Calls: "Grep",
					}.Turn(),
				),
			)
		}
	case 16:
		s.Correct(s.Now, 4, records.Correction{File: `E:\hub\lib\ledger.py`})
	case 18:
		s.git.Git("rm", "--quiet", "scripts/deploy.sh")
	case 22, 29:
		s.Correct(s.Now, 1,
			records.Correction{File: "scripts/sync.sh", Tool: "Bash", Type: records.Lint, ErrorClass: "formatting"})
	case 24:
		s.sessions(2, "Read lib/orphan.py, Edit lib/orphan.py")
	case 33:
		s.Correct(s.Now, 3,
			records.Correction{File: "lib/part2.py", Tool: "Bash", Type: records.Test, ErrorClass: "circular-import"})
	case 36:
		s.sessions(4,
			"Read lib/part3.py,"+pt.Repeat(3, "Edit lib/part3.py:low, $ pytest"+redTest)+"Edit lib/part3.py:low, $ pytest")
	case 38:
		s.sessions(3, pt.Numbered(5, "$ curl localhost/%d"))
	case 41:
		s.sessions(4, "$ scripts/load.sh!, $ scripts/load.sh")
	case 44:
		s.sessions(3, "Read notes.md, Edit notes.md, $ gh, $ twine, $ aws, Write done.md")
	case 47:
		s.plantPlanning()
	}
}

func (s *simulation) plantPlanning() {
	for i, topic := range []string{"format", "engine", "layout"} {
		folder := fmt.Sprintf("%s/WRK-%d-ensemble/", hub.PlanningDir, 810+i)
		s.Write(folder+"synthesis.md", "CONSENSUS_SCORE: 80\nDECISIONS_START\n[SPLIT:55] Storage "+topic+"\nDECISIONS_END\n")
		s.Write(folder+"one-careful.md", "Leap seconds will shift the tables.\n")
		s.Write(folder+"two-simple.md", "NO_OUTPUT: CLI not found\n")
	}
	s.Item("done", 810, "Store the tables",
		map[string]string{"route": "B", "ensemble_consensus_score": "60", "completed_at": s.Now.Format(time.RFC3339)})
}

// unlisted are the rules whose findings are not compared with what was planted. A candidate shows in the titles. The
// other two are true of any long session with a work item, and file nothing.
var unlisted = []string{"candidate", "plan-mode-skipped", "scope-too-large"}

// night runs the pipeline. Its owner then finishes what it filed, except for some that are ignored
// and one that is rejected.
func (s *simulation) night() {
	s.commit(git.LearningsSubject + []string{"beta", "gamma"}[s.day%2])
	s.last = s.Learn()
	for _, outcome := range s.last.Phases {
		for _, finding := range outcome.Findings {

			if !finding.Info && !slices.Contains(unlisted, finding.Rule) {
				subject, _, _ := strings.Cut(finding.Subject, " (error ")
				s.flagged[finding.Rule+" "+subject] = true
			}
		}
	}
	for _, item := range s.last.Created {
		title := strings.TrimSuffix(item.Title, " — auto-actioned from candidates")
		s.titles = append(s.titles, title)
		switch {
		case strings.Contains(title, "check links"), strings.Contains(title, ".yaml"), strings.Contains(title, "memory"):
		case strings.Contains(title, "weather feed"):
			s.Close(item, "rejected")
		default:
			s.Close(item, "done")
		}
	}
}

func TestEightWeeksFindEveryPlantedProblemAndNothingElse(t *testing.T) {
	t.Parallel()
	s := newSimulation(t)
	for ; s.day < 56; s.day++ {
		s.Wait(1)
		s.ordinaryWork()
		s.plantProblems()
		s.night()
		require.Empty(t, s.last.Warnings, "day %d", s.day)
		require.Empty(t, s.last.Damage, "day %d", s.day)
	}

	assert.Equal(t, []string{
		"[hook]: check links",
		"[mcp]: weather feed",
		"[script]: rotate logs",
		"tidyup is not installed, or not on the PATH",
		"add tests for lib/ledger.py",
		"fix: recurring .yaml correction pattern",
		"fix: stale memory entry: .claude/memory/KNOWLEDGE.md: scripts/deploy.sh",
		"add unit tests for lib/orphan.py",
		"add pre-commit lint hook / fix config for lint errors in .sh files",
		"fix: .yaml corrections not responding to improve",
		"add guardrail hook for circular-import",
		"refactor low — brittle, repeated rework",
		"[script]: repeated curl calls",
		"[hook]: scripts/load.sh fails with network",
		"[planning]: split-category-recurring: storage",
		"[skill]: workflow gh → twine → aws",
	}, s.titles)
	assert.Equal(t, []string{
		"agent-loop looping",
		"architecture-recurring circular-import",
		"brittle-function lib/part3.py:low",
		"context-pollution polluted",
		"correction-trend .yaml",
		"edits-without-test lib/ledger.py",
		"ensemble-skipped WRK-810",
		"failing-call scripts/load.sh fails with network",

		"item-stale WRK-001",
		"item-stale WRK-006",
		"item-stale WRK-007",
		"items-ignored hook",
		"lint-recurring lint",
		"low-consensus WRK-810",
		"memory-stale .claude/memory/KNOWLEDGE.md: scripts/deploy.sh",
		"memory-wrong .claude/memory/KNOWLEDGE.md: scripts/deploy.sh",
		"module-without-test lib/orphan.py",

		"provider-degraded two",
		"repeated-mistake tidyup", "repetitive-call repeated curl calls",

		"skill-gap workflow gh → twine → aws",
		"split-category-recurring storage",
		"split-unresolved WRK-810",
		"split-unresolved WRK-811",
		"split-unresolved WRK-812",
		"trend-unresponsive .yaml",
	}, slices.Sorted(maps.Keys(s.flagged)))
	assert.LessOrEqual(t, strings.Count(s.last.Markdown(), "\n"), twoScreens)
	assert.Less(t, len(s.Read(strings.TrimSuffix(s.last.Path, ".md")+".json")), 30<<10)
}
