package habits_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const dailyFile = hub.CorrectionsDir + "/session_20310303.jsonl"

func record(stamp string) string {
	return fmt.Sprintf(`{"timestamp":%q,"file":"lib/größe.py","tool":"Edit","correction_gap_seconds":90}`, stamp)
}

func TestAFileCountsTheSameHoweverItWasSaved(t *testing.T) {
	one := record("2031-03-03T10:15:00-06:00")
	clean := one + "\n" + one + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "blank lines": "\n" + one + "\n \n" + one,
		"UTF-16": utf16,
		"joined": one + one, "pretty-printed": strings.NewReplacer("{", "{\n", `",`, "\",\n", "}", "\n}").Replace(clean),
		"numbers in quotes":  strings.ReplaceAll(clean, "90", `"90"`),
		"UTC, microseconds":  record("2031-03-03T16:15:00Z") + record("2031-03-03T16:15:00.123456+00:00"),
		"no zone, a space":   record("2031-03-03T10:15:00.123456") + record("2031-03-03 16:15:00+00:00"),
		"dates alone":        record("2031-03-03") + record("20310303"),
		"dated by file name": record("") + `{"file":"lib\\größe.py"}`,
	} {
		report := pipelinetest.New(t, pipelinetest.Files{dailyFile: saved}).Learn(5)
		assert.Empty(t, report.Damage, name)
		assert.Equal(t, []rule.HotFile{{File: "lib/größe.py", Count: 2}}, report.HotFiles, name)
	}
}

func TestDamageIsNamedAndHidesNoNeighbour(t *testing.T) {
	good := record("2031-03-03")
	report := pipelinetest.New(t, pipelinetest.Files{
		dailyFile: strings.Join(
			[]string{good, "<<<<<<< ours", `{"torn":"ab`, record("03/04/2031"), good, record("2031-03-05")}, "\n"),
	}).Learn(5)

	source := report.Sources["corrections"]
	assert.Equal(t, [3]int{1, 3, 3}, [3]int{source.Files, source.Records, source.Damaged})
	assert.Equal(t, []int{2, 0, 0, 0, 0}, report.CorrectionsPerWeek, "tomorrow's record is left out")
	require.Len(t, report.Damage, 3)
	assert.Equal(t, dailyFile+":2: git conflict marker", report.Damage[0].String())
	assert.Contains(t, report.Damage[2].String(), `:4: "03/04/2031" is not a date`)
}

func TestOneFileIsOneFileOnEveryMachine(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.ConfigFile: pipelinetest.Config + "machines: {beta: {root: 'E:\\hub'}}\n", "lib/tide.py": "",
	})
	for _, file := range []string{
		"lib/tide.py", `e:\hub\lib\tide.py`, "/mnt/one/lib/tide.py", "/srv/two/.claude/work-queue/pending/WRK-001.md",
		"/srv/two/lib/new.py", "/etc/hosts",
	} {
		h.Correct(h.Now, 1, records.Correction{File: file})
	}
	assert.Equal(t,
		[]rule.HotFile{{File: "lib/tide.py", Count: 3}, {File: "lib/new.py", Count: 1}, {File: "…/hosts", Count: 1}},
		h.Learn(5).HotFiles)
}

func TestArchivedCorrectionsCountOnce(t *testing.T) {
	own := `{"id":"a1","timestamp":"2031-03-03","file":"a.py"}` + "\n"
	report := pipelinetest.New(t, pipelinetest.Files{
		dailyFile: own + own,
		hub.ArchiveDir + "/beta/hub/unshared/corrections/session_20310303_beta.jsonl": own + strings.Replace(own, "a1", "b2",
			1),
	}).Learn(5)
	assert.Equal(t, 2, report.CorrectionsPerWeek[0])
}

func FuzzEveryRecordHasADateAndAGroup(f *testing.F) {
	f.Add(record("2031-03-03") + "\n" + `{"type":7,"file":"/a/.claude/work-queue/","error":{"a":1},"chain_position":"x"}`)
	h := pipelinetest.New(f, nil).Open()
	f.Fuzz(func(t *testing.T, content string) {
		tree := fstest.MapFS{dailyFile: {Data: []byte(content)}}
		found, err := source.LoadCorrections(t.Context(), source.Options{Hub: h, Now: fleettest.Start, Tree: tree})
		require.NoError(t, err)
		for _, c := range found.All {
			require.False(t, c.Time.IsZero())
			require.NotEmpty(t, habits.Group(c))
		}
	})
}

func TestAnErrorHasOneClassHoweverItWasRecorded(t *testing.T) {
	for recorded, want := range map[string]string{
		"import-error": "import-error", "ModuleNotFoundError": "import-error", "No module named tide": "import-error",
		"CIRCULAR_IMPORT": "circular-import", "flaky-mount": "flaky-mount", "the client's name leaked": "", "error": "",
		"": "",
	} {
		assert.Equal(t, want, habits.ErrorClass(recorded), recorded)
	}
}

func TestACorrectionOfANewerVersionIsReportedAndNotCounted(t *testing.T) {
	report := pipelinetest.New(t,
		pipelinetest.Files{dailyFile: `{"v":9,"file":"a.py"}` + "\n" + `{"v":1,"file":"b.py"}`}).Learn(5)
	assert.Equal(t, []rule.HotFile{{File: "b.py", Count: 1}}, report.HotFiles)
	require.Len(t, report.Damage, 1)
	assert.Regexp(t, `:1: the record has version 9`, report.Damage[0].String())
}
