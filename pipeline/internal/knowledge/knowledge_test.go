package knowledge_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const notes = hub.MemoryDir + "/KNOWLEDGE.md"

func TestClaimsAreCheckedInRotationAndStaleOnesEveryNight(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{
		"scripts/run.sh": "",
		notes: "- Use `scripts/<name>.sh`\n- Deploy with `scripts/deploy.sh`\n" + strings.Repeat("- Run `scripts/run.sh`\n",
			11),
	})
	marked := func(day string) int { return strings.Count(h.Read(notes), day+"*") }
	stale := []string{notes + ": scripts/deploy.sh"}

	assert.Equal(t, stale, pipelinetest.Subjects(h.Learn(3), "memory-stale"))
	assert.Equal(t, 5, marked("2031-03-04"))
	assert.Contains(t, h.Read(notes),
		"- Use `scripts/<name>.sh`\n- Deploy with `scripts/deploy.sh` *stale: 2031-03-04*\n"+
			"- Run `scripts/run.sh` *verified: 2031-03-04*\n")

	first := h.Read(notes)
	assert.Equal(t, stale, pipelinetest.Subjects(h.Learn(3), "memory-stale"))
	assert.Equal(t, first, h.Read(notes), "a second run on one day")

	h.Now = h.Now.Add(rule.Day)
	h.Write(notes, "# A new heading\n"+first)
	assert.Equal(t, stale, pipelinetest.Subjects(h.Learn(3), "memory-stale"))
	assert.Equal(t, []int{4, 6}, []int{marked("2031-03-04"), marked("2031-03-05")})

	h.Now = h.Now.Add(rule.Day)
	h.Write("scripts/deploy.sh", "")
	assert.Empty(t, h.Learn(3).Phases.Findings("memory-stale"))
	assert.Equal(t, []int{1, 5, 6}, []int{marked("2031-03-04"), marked("2031-03-05"), marked("2031-03-06")})
	assert.NotContains(t, h.Read(notes), "stale")
}

func TestMemoryKeepsItsEncodingAndDamagedFilesAreLeftAlone(t *testing.T) {
	utf16 := func(s string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		require.NoError(t, err)
		return encoded
	}
	const conflicted = "<<<<<<< HEAD\n- `docs/a.md`\n=======\n>>>>>>> theirs\n"
	const own = "<!-- hubsync:begin v1 -->\n- `docs/a.md` does not exist.\n<!-- hubsync:end -->\n"
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.MemoryDir + "/topics/café.md": utf16("# Café\r\n- See `docs/a.md`\r\n"),
		notes:                             conflicted,
		lesson.File:                       own,
	})
	report := h.Learn(3)

	assert.Equal(t, utf16("# Café\r\n- See `docs/a.md` *stale: 2031-03-04*\r\n"),
		h.Read(hub.MemoryDir+"/topics/café.md"))
	assert.Equal(t, conflicted, h.Read(notes))
	assert.Equal(t, own, h.Read(lesson.File))
	assert.Contains(t, fmt.Sprint(report.Damage), notes+": git conflict marker")
}

func TestWhatGitIgnoresMayBeOnAnotherMachine(t *testing.T) {
	h := pipelinetest.In(t, fleettest.New(t, "alpha").Machine("alpha").Dir, pipelinetest.Files{
		"docs/.gitignore": "build/\n*.log\n", notes: "- `docs/build`\n- `docs/run.log`\n- `docs/gone.md`\n",
	})
	assert.Equal(t, []string{notes + ": docs/gone.md"}, pipelinetest.Subjects(h.Learn(3), "memory-stale"))
}

func TestNothingToCheckIsNotDone(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{notes: "- On beta it is `/mnt/beta/hub`\n"})
	assert.Equal(t, rule.Skipped, h.Learn(3).Phases.Phase(3).Status)
}

func turn(session, steps string) string {
	return fmt.Sprintf(
		`{"v":1,"id":%q,"ts":"2031-03-03T10:00:00Z","event":"turn","session_id":%[1]q,`+
			`"machine":"beta","tool_calls":9,"steps":[%s]}`+"\n",
		session,
		steps,
	)
}

func TestWhatTheRetiredRuleStoredStillOpens(t *testing.T) {
	const (
		ledger = hub.PipelineDir + "/lessons.json"
		stored = `{"version": 1, "lessons": [{"kind": "failure", "subject": "python", "sessions": 3}]}`
	)
	h := pipelinetest.New(t, pipelinetest.Files{
		ledger: stored, hub.ConfigFile: pipelinetest.Config + "pipeline: {lesson_sessions: 1}\n",
		hub.SignalsDir + "/2031-03-03.jsonl": turn("s1", `{"tool":"Bash","run":"python","failed":"command-not-found"}`),
		hub.ReportsDir + "/2031-03-03-0200.json": `{"version": 1, "time": "2031-03-03T02:00:00Z", "phases": [{
			"phase": 3, "status": "DONE", "rules": [{"rule": "recurring-lesson", "available": true}],
			"findings": [{"rule": "recurring-lesson", "subject": "python", "info": true}]}]}`,
	})
	h.Item("done", 1, "python keeps failing", map[string]string{
		"source": "comprehensive-learning/phase-3", "rule": "recurring-lesson", "subject": "python",
		"status": "done", "completed_at": "2031-03-01",
	})
	report := h.Learn()
	assert.Empty(t, report.Warnings)
	assert.Empty(t, report.Damage)
	assert.NotEmpty(t, report.Previous)
	assert.Len(t, report.Items, 1)
	assert.Equal(t, stored, h.Read(ledger))
}
