package files

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestWriteLeavesOnlyTheNewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	require.NoError(t, Write(path, []byte("one"), 0o600))
	require.NoError(t, Write(path, []byte("two"), 0o644))
	require.Equal(t, "two", read(t, path))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestWriteKeepsPermissionsAndSymlinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither for ordinary users")
	}
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(target, nil, 0o600))
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, Write(link, []byte("new"), 0o644))
	require.Equal(t, "new", read(t, target))
	info, err := os.Stat(target)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestWriteOutlastsAReaderThatHasTheFileOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Write(path, []byte("old"), 0o644))
	reader, err := os.Open(path)
	require.NoError(t, err)
	written := make(chan error)
	go func() { written <- Write(path, []byte("new"), 0o644) }()
	require.Equal(t, 3, len(read(t, path)), "a reader sees one version or the other")
	require.NoError(t, reader.Close())
	require.NoError(t, <-written)
	require.Equal(t, "new", read(t, path))
}

func TestParallelAppendsNeverTearALine(t *testing.T) {
	path, line := filepath.Join(t.TempDir(), "log"), strings.Repeat("x", 9000)
	require.NoError(t, os.WriteFile(path, []byte("unfinished"), 0o644))
	require.NoError(t, AppendLine(path, []byte(line), 0o644))
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 25 {
				assert.NoError(t, AppendLine(path, []byte(line), 0o644))
			}
		})
	}
	writers.Wait()
	require.True(t, read(t, path) == "unfinished\n"+strings.Repeat(line+"\n", 201))
}
