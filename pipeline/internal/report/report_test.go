package report_test

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/candidates"
	"hubsync/internal/fleettest"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/phase"
	pt "hubsync/pipeline/internal/pipelinetest"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

func TestTheReportSaysWhatIsNewSinceTheLastOne(t *testing.T) {
	h := pt.New(t, nil)
	h.Correct(h.Ago(6), 3, records.Correction{File: "old.py"})
	h.Correct(h.Now, 3, records.Correction{File: "still.py"})
	assert.Contains(t, h.Learn().Markdown(), "there is no earlier report")

	h.Wait(1)
	h.Learn(5)
	h.Correct(h.Now, 3, records.Correction{File: "new.py"})
	assert.Contains(t, h.Learn().Markdown(),
		"## New since last night\n- edits-without-test: new.py\n- No longer found: edits-without-test (1)\n")
	assert.Contains(t, h.Learn().Markdown(), "- Nothing new since 2031-03-05-1615-2.md.\n")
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

func TestRulesWithoutASignalShareALineThatSaysWhy(t *testing.T) {
	h := pt.New(t, nil)
	h.Correct(h.Now, 1, records.Correction{File: "a.md"})
	markdown := h.Learn().Markdown()
	assert.Contains(t, markdown, "| 2 Reflect | SKIPPED | signal not available: no commits in 4 weeks")
	assert.Contains(t, markdown, "- agent-loop: signal not available: no session was recorded\n")
	assert.Regexp(t,
		`- Signal not available for \d+ other rules: no session was recorded \(10\), no ensemble results this week \(5\)`,
		markdown)
}

func TestAFloodOfFindingsLeavesTheReportShort(t *testing.T) {
	h := pt.New(t, nil)
	var entries []string
	for i := range 800 {
		entries = append(entries, fmt.Sprintf("- **flow %d** — 3 occurrences", i))
	}
	h.Append(candidates.Skill.Path(), entries...)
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
	require.Equal(t, phase.Done, report.Phases.Phase(5).Status)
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
	this.replaceWith([this.style.colorScheme, getComputedStyle(page.body).backgroundColor, 'overflow', root.scrollWidth > root.clientWidth,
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
