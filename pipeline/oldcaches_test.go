package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/session/index"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
)

func TestTheCachesOfEarlierReleasesAreRemoved(t *testing.T) {
	h := pt.New(t, nil)
	opened := h.Open()
	caches := []string{opened.Private("cache"), filepath.Join(opened.CacheDir(), "insights")}
	plant := func() {
		for _, dir := range caches {
			require.NoError(t, os.MkdirAll(dir, 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "sessions-v2.cache"), []byte("a prompt"), 0o600))
		}
	}
	requireGone := func() {
		for _, dir := range caches {
			require.NoDirExists(t, dir)
		}
	}

	plant()
	h.LearnWith(pipeline.Options{DryRun: true})
	require.DirExists(t, caches[0])
	h.Learn()
	requireGone()

	plant()
	_, err := pipeline.FindInsights(t.Context(), opened.Env, opened, index.Filter{})
	require.NoError(t, err)
	requireGone()
}
