package learned_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/pipelinetest"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const (
	notes   = hub.MemoryDir + "/KNOWLEDGE.md"
	lessons = hub.PipelineDir + "/lessons.json"
)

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

	h.Now = h.Now.Add(phase.Day)
	h.Write(notes, "# A new heading\n"+first)
	assert.Equal(t, stale, pipelinetest.Subjects(h.Learn(3), "memory-stale"))
	assert.Equal(t, []int{4, 6}, []int{marked("2031-03-04"), marked("2031-03-05")})

	h.Now = h.Now.Add(phase.Day)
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
	own, err := memory.Replace(nil,
		[]memory.Lesson{{Mistakes: []mistake.Mistake{{Kind: mistake.NoFile, Name: "docs/a.md"}}}})
	require.NoError(t, err)
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.MemoryDir + "/topics/café.md": utf16("# Café\r\n- See `docs/a.md`\r\n"),
		notes:                             conflicted,
		memory.File:                       string(own),
	})
	report := h.Learn(3)

	assert.Equal(t, utf16("# Café\r\n- See `docs/a.md` *stale: 2031-03-04*\r\n"), h.Read(hub.MemoryDir+"/topics/café.md"))
	assert.Equal(t, conflicted, h.Read(notes))
	assert.Equal(t, string(own), h.Read(memory.File))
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
	assert.Equal(t, phase.Skipped, h.Learn(3).Phases.Phase(3).Status)
	assert.Empty(t, h.Read(lessons))
}

func turn(session, steps string) string {
	return fmt.Sprintf(
		`{"v":1,"id":%q,"ts":"2031-03-03T10:00:00Z","event":"turn","session_id":%[1]q,`+
			`"machine":"beta","tool_calls":9,"steps":[%s]}`+"\n",
		session,
		steps,
	)
}

func TestALessonNeedsThreeSessions(t *testing.T) {
	const (
		missing  = `{"tool":"Bash","run":"python","failed":"command-not-found"}`
		denied   = `{"tool":"Bash","run":"docker","failed":"permission","times":4}`
		ordinary = `{"tool":"Bash","run":"pytest","kind":"test","failed":"assertion"},` +
			`{"tool":"Bash","run":"ls","failed":"file-not-found"}`
	)
	var corrections string
	for _, day := range []string{"01", "02", "03"} {
		corrections += `{"timestamp":"2031-03-` + day + `T10:00:00Z","file":"lib/tide.py"}` + "\n" +
			`{"timestamp":"2031-03-03T10:` + day + `:00Z","file":"lib/wave.py"}` + "\n"
	}
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.SignalsDir + "/2031-03-03.jsonl": turn("s1",
			missing+","+denied+","+ordinary) + turn("s2", missing+","+denied+","+ordinary) + turn("s3", missing+","+ordinary),
		hub.CorrectionsDir + "/session_20310303.jsonl": corrections,
	})
	assert.Equal(t, []string{"python", "lib/tide.py"}, pipelinetest.Subjects(h.Learn(3, 4), "recurring-lesson"))

	kept := h.Read(lessons)
	assert.Equal(t, `[1,2,3]`, gjson.Get(kept, "lessons.0.evidence.#.line|@ugly").Raw)
	assert.Equal(t, hub.SignalsDir+"/2031-03-03.jsonl", gjson.Get(kept, "lessons.0.evidence.0.file").Str)
	assert.Empty(t, h.Read(memory.File), "a line without a remedy is told to no session")

	h.Learn(3, 4)
	assert.Equal(t, kept, h.Read(lessons), "a second run")

	h.Now = h.Now.Add(40 * phase.Day)
	h.Learn(3, 4)
	assert.Equal(t, kept, h.Read(lessons), "a lesson outlasts its records")

	h.Now = h.Now.Add(60 * phase.Day)
	h.Learn(3)
	assert.JSONEq(t, `{"version": 1, "lessons": []}`, h.Read(lessons))
}

func TestLessonsThatCannotBeReadAreNotOverwritten(t *testing.T) {
	for content, cause := range map[string]string{`{"version": 2}`: "has version 2",
		`{"version": 1, "les`: "cannot be read"} {
		h := pipelinetest.New(t, pipelinetest.Files{
			lessons: content, hub.ConfigFile: pipelinetest.Config + "pipeline: {lesson_sessions: 1}\n",
			hub.CorrectionsDir + "/session_20310303.jsonl": `{"file":"lib/tide.py"}`,
		})
		assert.Contains(t, fmt.Sprint(h.Learn(3).Warnings), lessons+" "+cause)
		assert.Equal(t, content, h.Read(lessons))
	}
}

func TestWhatPhasesOneAndTwoKeepFindingIsALesson(t *testing.T) {
	const loop = `{"tool":"Edit","file":"a.py","failed":"error","times":6}`
	signals := turn("s1", loop) + turn("s2", loop)
	h := pipelinetest.New(t, pipelinetest.Files{hub.SignalsDir + "/2031-03-03.jsonl": signals})
	assert.Empty(t, h.Learn(1, 2, 3).Phases.Findings("recurring-lesson"))

	h.Write(hub.SignalsDir+"/2031-03-03.jsonl", signals+turn("s3", loop))
	h.Write(hub.TrendsDir+"/trends_2031-03-03.json",
		`{"recurring_patterns": [{"message": "fix: login test", "occurrences": 3}]}`)
	assert.Equal(t, []string{"agent-loop", "login test"}, pipelinetest.Subjects(h.Learn(1, 2, 3, 4), "recurring-lesson"))
}
