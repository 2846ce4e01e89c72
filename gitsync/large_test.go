package gitsync_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
)

func TestAFileTooLargeToReadIsLeftToGitWhileTheRestGoes(t *testing.T) {
	overOne(t, func(w *world) {
		require.NoError(w, os.Truncate(w.alpha.Path(daily), gitsync.MaxMergeBytes+1))
		w.alpha.Commit("Let a file grow")
		require.Contains(w, w.sync(w.alpha, 3, "push").NotReplayed.Message, "over the limit of 64 MB")
		w.alpha.Git("push", "--quiet")

		w.beta.Write(daily, record("first", "waits"))
		w.beta.Write(signals, record("goes"))
		result := w.sync(w.beta, 3, "push")
		require.Len(w, result.Held, 1)
		require.Contains(w, result.Held[0].Reason, "over the limit of 64 MB")
		require.Equal(w, record("goes"), w.published(signals))
		require.Equal(w, w.alpha.Git("rev-parse", "HEAD:"+daily), w.Origin().Git("rev-parse", "main:"+daily))
		require.Equal(w, record("first", "waits"), w.beta.Read(daily))

		w.beta.Git("restore", daily)
		require.True(w, w.pull(w.beta).UpToDate)
		require.Empty(w, status(w.beta))
	})
}
