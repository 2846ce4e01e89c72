package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
)

// published returns all that a run would put in git.
func published(t *testing.T, h *pt.Hub, options pipeline.Options) string {
	opened := h.Open()
	result := pipeline.Run(t.Context(), opened, state.Snapshot{FS: opened.WorkingTree()}, options)
	require.NoError(t, result.Err)
	var all strings.Builder
	for _, file := range result.Changes.Files {
		all.Write(file.Content)
	}
	return all.String()
}

func TestNoSubjectOfAnUnpushedCommitIsPublished(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	h := pt.In(t, m.Dir, pt.Files{"scripts/analysis/derive.sh": "", hub.PatternsDir + "/notes.txt": ""})
	m.Now = h.Ago(3)
	m.Commit("Set up the hub")
	m.Git("push", "origin", "HEAD")
	m.Git("switch", "--create", "topic")
	for day := range 3 {
		m.Now = h.Ago(2 - day)
		m.Append("scripts/analysis/derive.sh", "x\n")
		m.Commit("fix: merger terms")
	}

	all := published(t, h, pipeline.Options{})
	assert.Contains(t, all, "re-derivation needed: yes")
	assert.NotContains(t, all, "merger")

	m.Git("push", "origin", "topic")
	assert.Equal(t, []string{"merger terms"}, pt.Subjects(h.Learn(), "recurring-blocker"))
}

func TestNoHomeFolderOrOutsidePathIsPublished(t *testing.T) {
	h := pt.New(t, pt.Files{
		hub.PatternsDir + "/corrections_2031-03-03.json": `{"correction_patterns": [
			{"file": "/home/kestrel/clients/acme/old.md", "correction_count": 9}]}`,
		hub.ArchiveDir + "/beta/transcripts/-home-kestrel-clients-acme/s1.jsonl": "torn\n",
	})
	for _, file := range []string{"/home/kestrel/clients/acme/terms.md", `C:\Users\Kestrel Hawk\acme\plan.md`,
		"~/acme/a.py"} {
		h.CorrectWeekly(records.Correction{File: file, ErrorClass: "no such file: /Users/kestrel/acme/x"}, 10, 20, 40)
	}
	all := published(t, h, pipeline.Options{
		Warnings: []hint.Notice{
			{Message: "open /home/kestrel: denied", Next: "see " + h.Dir + "/notes.md and ~/.ssh/config"},
		},
		Health: []hint.Notice{{Message: `"C:\\Users\\Kestrel Hawk\\acme" and \\nas\acme\b.txt are locked; try /clear`}},
		Archives: []pipeline.Archive{
			{Machine: "beta", Outcome: "failed", Warning: "beta:/mnt/acme/deep/key at https://example.com/a/b"},
		},
	})
	assert.NotRegexp(t, `(?i)kestrel|hawk|clients|acme[/\\]+\w`, all)
	for _, kept := range []string{"…/terms.md", "…/plan.md", "open ~: denied", "see notes.md and ~/.ssh/config",
		"try /clear", "https://example.com/a/b"} {
		assert.Contains(t, all, kept)
	}
}

func TestAReportDatedNextYearIsNamedAndSetAside(t *testing.T) {
	h := pt.New(t, nil)
	h.Wait(365)
	future := h.Learn().Path
	h.Wait(-365)

	report := h.Learn()
	assert.Empty(t, report.Previous)
	require.Len(t, report.Warnings, 1)
	assert.Contains(t, report.Warnings[0].Message, future+" is dated in the future")
}

func TestAVanishedArchiveIsReportedEveryNightUntilItIsBack(t *testing.T) {
	h := pt.New(t, pt.Transcripts(pt.Session{ID: "s1", Calls: "Grep"}, pt.Session{ID: "s2", Calls: "Grep"}))
	require.Empty(t, h.Learn().Risks)
	archive, elsewhere := filepath.Join(h.Dir, hub.ArchiveDir), filepath.Join(t.TempDir(), "archive")
	require.NoError(t, os.Rename(archive, elsewhere))
	for range 2 {
		h.Wait(1)
		assert.Contains(t, h.Learn().Markdown(), "the archive is gone: there were 2 files of raw sessions on 2031-03-04")
	}
	require.NoError(t, os.Rename(elsewhere, archive))
	assert.Empty(t, h.Learn().Risks)
}
