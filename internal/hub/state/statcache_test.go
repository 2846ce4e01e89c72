package state

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFileIsCheckedAgainOnlyIfItMayHaveChanged(t *testing.T) {
	file, stored := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "cache")
	require.NoError(t, os.WriteFile(file, []byte("one"), 0o644))
	isChecked := func(clock time.Duration, claim string, holds bool) (checked bool) {
		cache := OpenStatCache(stored)
		defer cache.Save()
		cache.now = cache.now.Add(clock)
		require.Equal(t, holds, cache.Holds(file, claim, func() bool { checked = true; return holds }))
		return checked
	}
	require.True(t, isChecked(-time.Hour, "short", true))
	require.True(t, isChecked(time.Hour, "short", true), "it was too new to be remembered")
	require.False(t, isChecked(time.Hour, "short", true))
	require.True(t, isChecked(time.Hour, "long", false))
	require.True(t, isChecked(time.Hour, "long", false), "a failure is not remembered")

	require.NoError(t, os.WriteFile(file, []byte("longer"), 0o644))
	require.True(t, isChecked(time.Hour, "short", false))
	require.NoError(t, os.WriteFile(stored, []byte("a cache that was damaged"), 0o644))
	require.True(t, isChecked(time.Hour, "long", true))
}
