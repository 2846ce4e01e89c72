package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestANightlyReopensAnItemByWritingItBeforeRemovingIt(t *testing.T) {
	h := pt.New(t, nil)
	done := h.Item("done", 1, "fix: recurring .md correction pattern", map[string]string{
		"source": "comprehensive-learning/phase-5", "completed_at": h.Ago(11).Format(time.RFC3339),
	})
	for day := range 14 {
		h.Correct(h.Ago(day), 3, records.Correction{File: "a.md"})
	}
	snapshot := state.Snapshot{FS: h.Open().WorkingTree(), Commit: "0123abcd"}
	files := pipeline.Run(t.Context(), h.Open(), snapshot, pipeline.Options{Phases: []int{rule.Feedback}}).Changes.Files
	files = slices.DeleteFunc(files, func(file state.Change) bool { return !hub.Within(file.Path, hub.QueueDir) })
	require.Len(t, files, 2)
	assert.Equal(t, hub.QueueDir+"/pending/WRK-001.md", files[0].Path)
	assert.NotRegexp(t, "completed_at|moved_from", string(files[0].Content))
	assert.Equal(t, state.Change{Path: done, Remove: true}, files[1])
}
