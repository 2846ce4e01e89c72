package habits_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	pt "hubsync/pipeline/internal/pipelinetest"
)

func TestOnlyLogicThatNoTestUsesNeedsTests(t *testing.T) {
	files := pt.Files{
		"lib/tide.py":  pt.Logic,
		"lib/named.py": pt.Logic, "tests/unit/test_named.py": "",
		"lib/imported.py": pt.Logic, "tests/test_flow.py": "from lib.imported import *\n",
		"sea/swell.go": "func Height() int {\n\treturn 1\n}\n", "sea/sea_test.go": "Height()",
		"sea/inline.rs":      "fn rise() {\n    return;\n}\n#[cfg(test)]\n",
		"lib/limits.py":      "# Raise this if needed.\nMOST = 3\n",
		"web/vite.config.ts": pt.Logic, "web/testutil/fake.ts": pt.Logic, "notes.md": pt.Logic,
		"lib/unpushed.py": pt.Logic,
	}
	edits := "Edit lib/gone.py, Edit ../other/tide.py, Write tests/test_unpushed.py,"
	for file := range files {
		edits += "Edit " + file + ","
	}
	h := pt.New(t, files)
	for name, content := range pt.Turns(pt.Times(2, edits)...) {
		h.Write(name, content)
	}
	assert.Equal(t, []string{"lib/tide.py"}, pt.Subjects(h.Learn(7), "module-without-test"))

	for file := range files {
		h.Correct(h.Now, 3, records.Correction{File: file})
	}
	report := h.Learn(7)
	assert.Equal(t, []string{"lib/tide.py"}, pt.Subjects(report, "edits-without-test"))
	assert.Empty(t, pt.Subjects(report, "module-without-test"), "one file is one finding")
	assert.Empty(t, report.Created, "and one item")
}

func TestAProjectsFilesAreLookedUpInItsOwnCheckout(t *testing.T) {
	checkout := pt.New(t, pt.Files{"lib/tide.py": pt.Logic, ".git/HEAD": ""}).Dir
	h := pt.New(t, pt.Files{
		hub.ConfigFile: pt.Config + fmt.Sprintf("projects: {shop: {paths: [%q]}}\n", filepath.ToSlash(checkout)+"/**"),
		"lib/moon.py":  pt.Logic,
	})
	for _, s := range pt.Times(2, "Edit lib/tide.py, Edit lib/moon.py") {
		h.Write(hub.ArchiveDir+"/alpha/transcripts/shop/"+s.ID+".jsonl",
			strings.ReplaceAll(s.Transcript(), "/srv/hub", filepath.ToSlash(checkout)))
	}
	found := h.Learn(7).Phases.Findings("module-without-test")
	require.Len(t, found, 1)
	assert.Equal(t, "shop: lib/tide.py: was edited in 2 sessions, and no test uses it", found[0].About())
}

func TestTestsAreAskedForOnceADayAndLast(t *testing.T) {
	long := strings.Repeat("a-long-folder-name/", 5) + "tide.py"
	h := pt.New(t, pt.Files{long: pt.Logic, "moon.py": pt.Logic})
	h.Correct(h.Now, 90, records.Correction{File: long})
	h.Correct(h.Now, 3, records.Correction{File: "moon.py"})
	h.Append(workqueue.HookCandidate.Path(), "- **links** — 3 occurrences")
	assert.Equal(t, []string{
		"[hook]: links — auto-actioned from candidates",
		"add tests for …/a-long-folder-name/a-long-folder-name/a-long-folder-name/tide.py",
	}, pt.Titles(h.Learn(7)))
	assert.Empty(t, h.Learn(7).Created)
	h.Wait(1)
	assert.Equal(t, []string{"add tests for moon.py"}, pt.Titles(h.Learn(7)))
}

func TestABrittleFunctionIsMoreThanRedThenGreen(t *testing.T) {
	const (
		try      = "Edit tide.py:low, $ pytest!,"
		cure     = "Edit tide.py:low, $ pytest"
		struggle = try + try + cure
	)
	elsewhere := func(name string) string { return strings.ReplaceAll(struggle, "low", name) }
	for name, story := range map[string]struct {
		files pt.Files
		want  string
	}{
		"in transcripts":            {pt.Transcripts(pt.Times(2, struggle)...), "tide.py:low"},
		"in traces":                 {pt.Traces(pt.Times(2, struggle)...), "tide.py:low"},
		"red, then green":           {pt.Traces(pt.Times(9, pt.Repeat(3, try+cure))...), ""},
		"in one session":            {pt.Traces(pt.Each(pt.Repeat(3, struggle))...), ""},
		"another function":          {pt.Traces(pt.Each(struggle, elsewhere("high"))...), ""},
		"all code takes tries":      {pt.Traces(pt.Each(struggle, struggle, elsewhere("high"), elsewhere("mean"))...), ""},
		"only the linter failed":    {pt.Traces(pt.Times(3, strings.ReplaceAll(struggle, "pytest!", "ruff!"))...), ""},
		"a search found nothing":    {pt.Traces(pt.Times(3, strings.ReplaceAll(struggle, "pytest!", "grep!"))...), ""},
		"turns name only the file":  {pt.Turns(pt.Times(3, struggle)...), "tide.py"},
		"and need one session more": {pt.Turns(pt.Times(2, struggle)...), ""},
		"a file that is just busy":  {pt.Turns(pt.Each(struggle, struggle, struggle, cure, cure, cure)...), ""},
	} {
		assert.Equal(t, story.want, strings.Join(pt.Subjects(pt.New(t, story.files).Learn(7), "brittle-function"), " "), name)
	}
}
