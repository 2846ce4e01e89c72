package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/change"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/phase"
	pt "hubsync/pipeline/internal/pipelinetest"
)

func TestANightlyReopensAnItemByWritingItBeforeRemovingIt(t *testing.T) {
	h := pt.New(t, nil)
	done := h.Item("done", 1, "fix: recurring .md correction pattern", map[string]string{
		"source": "comprehensive-learning/phase-5", "completed_at": h.Ago(11).Format(time.RFC3339),
	})
	for day := range 14 {
		h.Correct(h.Ago(day), 3, records.Correction{File: "a.md"})
	}
	snapshot := change.Snapshot{FS: h.Open().WorkingTree(), Commit: "0123abcd"}
	files := pipeline.Run(t.Context(), h.Open(), snapshot, pipeline.Options{Phases: []int{phase.Feedback}}).Changes.Files
	files = slices.DeleteFunc(files, func(file change.File) bool { return !hub.Within(file.Path, hub.QueueDir) })
	require.Len(t, files, 2)
	assert.Equal(t, hub.QueueDir+"/pending/WRK-001.md", files[0].Path)
	assert.NotRegexp(t, "completed_at|moved_from", string(files[0].Content))
	assert.Equal(t, change.File{Path: done, Remove: true}, files[1])
}
