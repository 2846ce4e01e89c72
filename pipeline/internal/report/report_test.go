package report_test

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

func lead(report *pipeline.Report) string {
	above, _, _ := strings.Cut(report.Markdown(), "| Phase |")
	return above
}

func TestTheReportLeadsWithWhatIsNewSinceTheLastOne(t *testing.T) {
	h := pt.New(t, pt.Files{"old.py": pt.Logic, "still.py": pt.Logic, "new.py": pt.Logic})
	h.Correct(h.Ago(6), 3, records.Correction{File: "old.py"})
	h.Correct(h.Now, 3, records.Correction{File: "still.py"})
	assert.Equal(t, 2, strings.Count(lead(h.Learn()), "**New:**"))

	h.Wait(1)
	h.Learn(5)
	h.Correct(h.Now, 3, records.Correction{File: "new.py"})
	report := h.Learn()
	assert.Regexp(t, `\n\n- \*\*New:\*\* new.py: corrected 3 times .* Add a test .*\n\n$`, lead(report))
	assert.Contains(t, report.Markdown(), "- No longer found: edits-without-test (1)\n")
	assert.Contains(t, lead(h.Learn()), "- No new findings; 2 still found")
}

func TestTheLeadIsShortAndPutsRisksAndFixesFirst(t *testing.T) {
	h := pt.New(t, pt.Transcripts(pt.Times(3, "$ tidyup!bash: tidyup: command not found")...))
	var warnings []hint.Notice
	for i := range 30 {
		h.Append(workqueue.SkillCandidate.Path(), fmt.Sprintf("- **flow %d** — 99 occurrences", i))
		warnings = append(warnings, hint.Notice{Message: fmt.Sprint("warning ", i)})
	}
	report := h.LearnWith(pipeline.Options{Warnings: warnings, Risks: []hint.Notice{{Message: "sessions expire"}}})
	lines := strings.Split(strings.TrimSuffix(lead(report), "\n"), "\n")
	require.LessOrEqual(t, len(lines), 15)
	assert.Equal(t, "- **Data at risk:** sessions expire", lines[2])
	assert.Regexp(t, "^- ..New:.. `tidyup` is not installed.*WRK-001.*Fix: ", lines[7])
	assert.Contains(t, report.Text(), "\n- Data at risk: sessions expire\n")

	h.Close(report.Created[0], "rejected")
	above, _, _ := strings.Cut(h.Learn().Markdown(), "## Work items")
	assert.NotContains(t, above, "tidyup", "a rejected finding")
	assert.NotContains(t, h.Read(lesson.File), "tidyup")
}

func TestTheReportCountsPrivateSessionsAndGivesTwoWeeksOfSpending(t *testing.T) {
	h := pt.New(t, nil)
	for id, session := range map[string]struct {
		dir     string
		daysAgo int
	}{"now": {"/srv/hub", 1}, "before": {"/srv/hub", 8}, "again": {"/srv/hub", 9}, "secret": {"/srv/acme", 1}} {
		h.Write(pt.TranscriptDir+"/"+id+".jsonl", fmt.Sprintf(
			`{"type":"assistant","sessionId":%q,"uuid":%[1]q,"cwd":%q,"timestamp":%q,"message":{"id":%[1]q,"role":"assistant",`+
				`"model":"claude-sonnet-4-5","usage":{"output_tokens":100000},`+
				`"content":[{"type":"tool_use","id":%[1]q,"name":"Grep","input":{}}]}}`+"\n",
			id, session.dir, h.Ago(session.daysAgo).Format(time.RFC3339)))
	}
	spending := func(_ context.Context, from, _ time.Time) (index.Spending, error) {
		return index.Spending{Output: 1, USD: 1.5 * float64(h.Now.Sub(from)/rule.Week)}, nil
	}
	markdown := h.LearnWith(pipeline.Options{Spending: spending}).Markdown()
	assert.Contains(t, markdown, "Left out: 1 private session, from outside the hub and its projects.")
	assert.Contains(t, markdown, "`hubsync project add`")
	assert.Contains(t, markdown, "Spending at list prices: $1.50 this week, $3.00 last week")
	assert.NotRegexp(t, "secret|acme", markdown)
}

func TestTheReportSaysHowFreshEachSourceAndMachineIs(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	h := pt.In(t, m.Dir,
		pt.Turns(pt.Session{ID: "s1", Calls: pt.Repeat(6, "Edit a.md!")}, pt.Session{ID: "s2", Calls: "Grep"}))
	h.Write(hub.ConfigFile,
		pt.Config+"machines: {beta: {}, gamma: {aliases: [OLD-NAME]}}\nredact: {patterns: [hunter2]}\n")
	h.Correct(h.Ago(9), 1, records.Correction{File: "a.py"})
	m.Now = h.Ago(10)
	m.Commit(git.LearningsSubject + "old-name.example")

	markdown := h.LearnWith(pipeline.Options{
		Archives: []pipeline.Archive{
			{Machine: "beta", Outcome: "failed", LastSuccess: h.Ago(3), Warning: "hunter2 was refused"},
		},
		Health: []hint.Notice{{Message: "no schedule", Next: "install one"}},
	}).Markdown()
	for _, want := range []string{
		"Machine: alpha | Sources: alpha + 1 other machine via git\n",
		"2 sessions: 1 clean, 1 flagged.\n- s1 on beta, 6 calls: passed 3 of 4 rules; agent-loop\n",
		"- corrections: 1 record in 1 file, newest 9 days ago (gone quiet)\n",
		"- Machine beta: last session 59 minutes ago; archive failed, last success 3 days ago: REDACTED was refused\n",
		"- Machine gamma: last push 10 days ago (gone quiet)\n",
		"## Ecosystem health\n- no schedule. Next: install one\n",
	} {
		assert.Contains(t, markdown, want)
	}
}

func TestOnlyTheTableSpeaksOfFeaturesThatWereNeverUsed(t *testing.T) {
	h := pt.New(t, nil)
	h.Correct(h.Now, 1, records.Correction{File: "a.md"})
	report := h.Learn()
	markdown := report.Markdown()
	assert.Contains(t, markdown, "| 2 Reflect | SKIPPED | signal not available: no commits in 4 weeks")
	_, belowTable, found := strings.Cut(markdown, "\nMachine: ")
	require.True(t, found)
	assert.NotRegexp(t, "signal not available|ensemble|cc-insights|agent-loop|session-signals", belowTable)
	assert.Regexp(t, `\n- \d+ rules? found nothing\.\n`, belowTable)
	page, err := report.HTML()
	require.NoError(t, err)
	assert.NotRegexp(t, "ensemble|agent-loop|session-signals", string(page))
	assert.Contains(t, report.Phases.Rule("agent-loop").Note, "no session was recorded", "the JSON still says why")

	h.Wait(8)
	assert.Regexp(t, "\n- corrections: signal not available: none was recorded this week\n", h.Learn().Markdown())
}

func TestAFloodOfFindingsLeavesTheReportShort(t *testing.T) {
	h := pt.New(t, nil)
	var entries []string
	for i := range 800 {
		entries = append(entries, fmt.Sprintf("- **flow %d** — 3 occurrences", i))
	}
	h.Append(workqueue.SkillCandidate.Path(), entries...)
	h.Write(hub.CorrectionsDir+"/a.jsonl", strings.Repeat("torn\n", 1000))
	h.Write(hub.CorrectionsDir+"/z.jsonl", "torn\n")
	report := h.Learn()

	assert.Less(t, strings.Count(report.Markdown(), "\n"), 80)
	assert.Contains(t, report.Markdown(), "795 held back, over the daily cap")
	assert.Contains(t, report.Markdown(), "z.jsonl:1", "one ruined file does not hide another")
	assert.Equal(t, 1001, report.Damaged)
}

func TestATwinThatCannotBeReadIsNamedAndLeftAlone(t *testing.T) {
	const twin = hub.ReportsDir + "/2031-03-04-1615.json"
	h := pt.New(t, pt.Files{twin: `{"version": 2, "phases": "reshaped"}`})
	_, err := pipeline.Latest(h.Open().WorkingTree())
	require.ErrorContains(t, err, "version 2")

	report := h.Learn()
	require.Len(t, report.Damage, 1)
	assert.Equal(t, twin, report.Damage[0].File)
	assert.Contains(t, h.Read(twin), "reshaped")
}

const hostile = `<img src=x onerror=alert(1)>|[a](b)"`

func hostileReport(t *testing.T) *pipeline.Report {
	h := pt.New(t, nil)
	h.CorrectWeekly(
		records.Correction{File: hostile + "\x1b[2J" + strings.Repeat("x", 200), Type: hostile, ErrorClass: hostile}, 10, 11,
		12)
	return h.LearnWith(
		pipeline.Options{
			Warnings: []hint.Notice{{Message: hostile}},
			Archives: []pipeline.Archive{{Machine: "beta", Outcome: hostile}},
		},
	)
}

func TestRecordTextStaysText(t *testing.T) {
	report := hostileReport(t)
	require.Equal(t, rule.Done, report.Phases.Phase(5).Status)
	page, err := report.HTML()
	require.NoError(t, err)

	assert.Contains(t, string(page), html.EscapeString(hostile))
	assert.NotContains(t, string(page), "<img")
	assert.NotContains(t, string(page), "ZgotmplZ", "the template refused one of its own values")
	assert.NotContains(t, string(page)+report.Markdown(), "\x1b")
	assert.NotRegexp(t, `[^\\][<\[]`, report.Markdown())
	for line := range strings.Lines(report.Markdown()) {
		if strings.HasPrefix(line, "|") {
			assert.Equal(t, 4, strings.Count(line, "|")-strings.Count(line, `\|`), line)
		}
	}
}

// probe lays the page out in a frame as wide as a phone, which gives way to what was measured.
const probe = `<iframe width="360" style="border:0;color-scheme:%s" srcdoc="%s" onload="
	const page = this.contentDocument, root = page.documentElement, bars = [...page.querySelectorAll('svg rect')];
	this.replaceWith([this.style.colorScheme, getComputedStyle(page.body).backgroundColor,
		'overflow', root.scrollWidth > root.clientWidth,
		'images', page.images.length, 'bars', bars.filter(bar => bar.getBoundingClientRect().width > 0).length].join(' '));
"></iframe>`

func TestThePageFitsAPhoneInLightAndDark(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	page, err := hostileReport(t).HTML()
	require.NoError(t, err)
	dir, framed := t.TempDir(), html.EscapeString(string(page))
	file := filepath.Join(dir, "probe.html")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, probe+probe, "light", framed, "dark", framed), 0o644))

	// Chromium's sandbox does not start as root, and the browser is kept off the network.
	browser := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-gpu",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+dir, "--dump-dom",
		"file://"+file)
	browser.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	dom, err := browser.Output()
	require.NoError(t, err)
	assert.Contains(t, string(dom), "light rgb(245, 246, 248) overflow false images 0 bars 13")
	assert.Contains(t, string(dom), "dark rgb(15, 19, 24) overflow false images 0 bars 13")
}

func TestAReportWhosePhaseHasNoNumberIsStillShown(t *testing.T) {
	failed := rule.Result{Status: rule.Failed, Notes: "no disk"}
	report := &pipeline.Report{Phases: rule.Outcomes{{Name: "Edited by hand", Result: failed}}}
	assert.Contains(t, report.Markdown(), "| 0 Edited by hand | FAILED | no disk |")
}
