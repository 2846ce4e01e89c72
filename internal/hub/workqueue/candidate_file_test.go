package workqueue

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/base/text"
)

var lastRun = time.Date(2031, time.March, 4, 22, 0, 0, 0, time.UTC)

var entryForms = map[string]Candidate{
	"- **Read→Edit→Bash** — 4 occurrences (session: s1)": {
		Name:     "Read→Edit→Bash",
		Count:    4,
		Sessions: []string{"s1"},
	},
	"* **tidy** - 1 Occurrence": {Name: "tidy", Count: 1},
	"- **tidy**: 1,200 times (sessions: s1, s2)\n  sorts imports": {
		Name:        "tidy",
		Count:       1200,
		Sessions:    []string{"s1", "s2"},
		Description: "sorts imports",
	},
	"- **ls **/*.py** — 3 occurrences":               {Name: "ls **/*.py", Count: 3},
	"- **tidy** \x97 4 occurrences":                  {Name: "tidy", Count: 4},
	"- tidy — 3 occurrences":                         {Name: "tidy", Count: 3},
	"- **Missing tag** — score: 0.6 (source: audit)": {Name: "Missing tag", Score: 0.6, Source: "audit"},
	"- **Missing tag** — score: 0,8":                 {Name: "Missing tag", Score: 0.8},
	"- `/srv/hub/notes/a.md`":                        {Name: "/srv/hub/notes/a.md"},
	"- retried the upload 5 times by hand":           {Name: "retried the upload 5 times by hand"},
	"- **** — 3 occurrences":                         {Count: 3},
	"## Candidate: tidy\n- Found by: audit\n-\u00a0Occurrence:\u00a03": {
		Name:        "tidy",
		Count:       3,
		Description: "Found by: audit",
	},
	"## Candidate: plan-drift-high\n- Occurrence: 5 times in last 7 days\n\n- **Description:** plans miss\n" +
		"  the tests\n- Signal source: synthesis.md\n- Suggested action: audit": {
		Name:        "plan-drift-high",
		Count:       5,
		Days:        7,
		Description: "plans miss the tests",
		Source:      "synthesis.md",
		Action:      "audit",
	},
}

func TestEveryEntryFormIsRead(t *testing.T) {
	for form, want := range entryForms {
		want.Type = ScriptCandidate
		file := ReadCandidates(ScriptCandidate, []byte(ScriptCandidate.template(lastRun)+form+"\n"))
		require.Len(t, file.Entries, 1, form)
		assert.Equal(t, want, file.Entries[0], form)
		assert.Empty(t, file.Other, form)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := SkillCandidate.template(lastRun) + "- **größe** — 4 occurrences\n\n## Candidate: b\n- Occurrence: 3\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + clean, crlf, utf16, strings.ReplaceAll(clean, "\n", " \n\n"),
		strings.TrimSpace(clean)} {
		assert.Equal(t, ReadCandidates(SkillCandidate, []byte(clean)), ReadCandidates(SkillCandidate, []byte(saved)))
	}
}

func TestResettingKeepsWhatWasNotUnderstood(t *testing.T) {
	kept := "Ask before scripting these.\n\n```\n- **example** — 9 occurrences\n```\n" +
		"- key: k  status: candidate  summary: for review\n## Candidate: vague\n- Occurrence: many\n" +
		"and a stray field:\n- Occurrence: 4\n"
	file := ReadCandidates(
		HookCandidate,
		[]byte(
			"# Hook Candidates\n## Candidates (from 2031-03-01)\n<<<<<<< ours\n- **a** — 3 occurrences\n=======\n"+
				">>>>>>> theirs\n"+kept),
	)
	assert.Len(t, file.Entries, 1)
	assert.Len(t, file.Damage, 3)

	assert.Equal(t, HookCandidate.template(lastRun)+"\n"+kept, string(file.Reset(lastRun)))
}

func TestAppendingReplacesOnlyTheSameRollingCount(t *testing.T) {
	theirs := "# Skill Candidates\r\n- **deploy** — 2 occurrences (session: s1)\r\n"
	first := AppendCandidates(SkillCandidate, []byte(theirs), []Candidate{{Name: "deploy", Count: 3, Days: 7}}, lastRun)
	second := AppendCandidates(SkillCandidate, first, []Candidate{{Name: "deploy", Count: 5, Days: 7}}, lastRun)
	assert.Equal(t, theirs+"\r\n## Candidate: deploy\r\n- Occurrence: 5 times in last 7 days\r\n", string(second))
}

func FuzzResettingKeepsTheOtherText(f *testing.F) {
	for form := range entryForms {
		f.Add("prose\n" + form + "\n<!--\n- x\n")
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := ReadCandidates(ScriptCandidate, []byte(content))
		reset := string(file.Reset(lastRun))
		for _, block := range file.Other {
			require.Contains(t, reset, block.Text)
		}
	})
}

func FuzzAnEntryReadsBackAsItWasWritten(f *testing.F) {
	f.Add("- a `b` **c** \\ | <d>", "## Candidate: x\n- Occurrence: 99")
	f.Fuzz(func(t *testing.T, name, description string) {
		entry := Candidate{
			Type:        PlanningCandidate,
			Name:        text.Line(name),
			Description: text.Line(description),
			Count:       3,
			Days:        7,
			Rule:        "some-rule",
		}
		if len(entry.String()) > maxEntryBytes {
			t.Skip()
		}
		require.Equal(
			t,
			[]Candidate{entry},
			ReadCandidates(PlanningCandidate, AppendCandidates(PlanningCandidate, nil, []Candidate{entry}, lastRun)).Entries,
		)
	})
}
