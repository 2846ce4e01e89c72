package store

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// laptop is the store of one machine in a new archive.
type laptop struct {
	*Store
	t       *testing.T
	archive string
}

func newLaptop(t *testing.T) *laptop {
	l := &laptop{t: t, archive: t.TempDir()}
	l.reopen()
	return l
}

// reopen reads the index from the disk again, without closing it first, as after a kill.
func (l *laptop) reopen() {
	s, err := Open(l.archive, "laptop", false)
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = s.Close() })
	l.Store = s
}

func (l *laptop) put(name, content string, modTime int64) (keptVersion bool) {
	_, err := l.Prepare(name, "")
	require.NoError(l.t, err)
	partial, err := l.Begin(name, "")
	require.NoError(l.t, err)
	require.NoError(l.t, partial.Restart())
	_, err = io.WriteString(partial, content)
	require.NoError(l.t, err)
	keptVersion, err = partial.Commit(modTime, false)
	require.NoError(l.t, err)
	return keptVersion
}

// holds requires exactly these files in the index on disk, each with the right content and hash.
func (l *laptop) holds(want map[string]string) {
	l.t.Helper()
	l.reopen()
	got := map[string]string{}
	for _, name := range l.Names() {
		require.NoError(l.t, l.Verify(name), name)
		file, err := l.Content(name)
		require.NoError(l.t, err)
		content, err := io.ReadAll(file)
		require.NoError(l.t, err)
		require.NoError(l.t, file.Close())
		got[name] = string(content)
	}
	assert.Equal(l.t, want, got)
}

func TestAGrownFileIsReplacedAndARewrittenOneKeptAsAVersion(t *testing.T) {
	l := newLaptop(t)
	l.put("logs/a", "one", 1)
	assert.False(t, l.put("logs/a", "one two", 2))
	assert.True(t, l.put("logs/a", "one", 3))
	assert.True(t, l.put("logs/a", "other", 4))
	l.holds(map[string]string{"logs/a": "other", "logs/a.~1~": "one two", "logs/a.~2~": "one"})
	assert.Equal(t, Size{Files: 3, Bytes: 15}, l.Present())
}

func TestAFileAndAFolderCanSwapPlaces(t *testing.T) {
	l := newLaptop(t)
	l.put("logs/a", "file", 1)
	l.put("logs/a/b", "inside", 2)
	l.put("logs/a", "again", 3)
	l.holds(map[string]string{"logs/a": "again", "logs/a.~1~": "file", "logs/a.~2~/b": "inside"})
}

func TestAnInterruptedCopyIsInvisibleAndResumes(t *testing.T) {
	l := newLaptop(t)
	for _, piece := range []string{"first ", "second"} {
		l.holds(map[string]string{})
		partial, err := l.Begin("logs/a", "")
		require.NoError(t, err)
		require.NoError(t, partial.Resume())
		_, err = io.WriteString(partial, piece)
		require.NoError(t, err)
		if piece == "second" {
			_, err = partial.Commit(1, false)
			require.NoError(t, err)
		}
		partial.Close()
	}
	l.holds(map[string]string{"logs/a": "first second"})
}

func TestACompressedFileKeepsItsNameAndGivesWayToARealGzFile(t *testing.T) {
	l := newLaptop(t)
	l.put("logs/a", "plain", 1)
	_, err := l.Compress("logs/a")
	require.NoError(t, err)
	assert.NoFileExists(t, l.path("logs/a"))
	l.holds(map[string]string{"logs/a": "plain"})

	l.put("logs/a.gz", "the source's own", 2)
	l.holds(map[string]string{"logs/a": "plain", "logs/a.gz": "the source's own"})
	assert.False(t, l.Compressible("logs/a"))
}

func TestDamageIsFoundAndNeverCompressedAway(t *testing.T) {
	l := newLaptop(t)
	l.put("logs/flipped", "right", 1)
	l.put("logs/missing", "gone", 1)
	require.NoError(t, os.WriteFile(l.path("logs/flipped"), []byte("wrong"), 0o600))
	require.NoError(t, os.Remove(l.path("logs/missing")))
	assert.ErrorIs(t, l.Verify("logs/flipped"), errDamaged)
	assert.ErrorIs(t, l.Verify("logs/missing"), errMissing)
	_, err := l.Compress("logs/flipped")
	assert.ErrorIs(t, err, errDamaged)
	assert.True(t, l.Present().Below(l.Recorded()))
}

func TestADamagedIndexLineCostsOnlyItsOwnHash(t *testing.T) {
	l := newLaptop(t)
	const odd = "logs/a \"quoted\"\nname"
	l.put("logs/a", "a", 1)
	require.NoError(t, l.Close())
	index := filepath.Join(l.archive, Bookkeeping, "laptop", indexFile)
	lines := indexHeader + "1\nnot a line\n" + Entry{}.line(odd) + "cut sho"
	require.NoError(t, os.WriteFile(index, []byte(lines), 0o600))
	l.reopen()
	assert.Equal(t, 1, l.DamagedLines())
	assert.Equal(t, []string{odd}, l.Names())

	require.NoError(t, l.Forget(odd))
	adopted, err := l.AdoptStrays(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, adopted)
	l.holds(map[string]string{"logs/a": "a"})
}

func TestRemovingAndOverwritingLeaveNoTrace(t *testing.T) {
	l := newLaptop(t)
	l.put("logs/private/a", "secret", 1)
	l.put("logs/b", "secret and more", 1)
	_, err := l.Compress("logs/b")
	require.NoError(t, err)
	require.NoError(t, l.Remove([]string{"logs/private/a"}))
	require.NoError(t, l.Overwrite("logs/b", []byte("more")))

	l.holds(map[string]string{"logs/b": "more"})
	left, err := os.ReadDir(l.path("logs"))
	require.NoError(t, err)
	assert.Len(t, left, 1)
	index, err := os.ReadFile(l.index.path)
	require.NoError(t, err)
	assert.NotContains(t, string(index), "private")
}

func TestAddingAnotherStoreKeepsEveryContentOnce(t *testing.T) {
	ours, theirs := newLaptop(t), newLaptop(t)
	for name, contents := range map[string][2]string{
		"a/same": {"x", "x"}, "a/shorter": {"xy", "x"}, "a/longer": {"x", "xy"}, "a/older": {"ours", "theirs"},
	} {
		ours.put(name, contents[0], 2)
		theirs.put(name, contents[1], 1)
	}
	ours.put("a/newer", "ours", 1)
	theirs.put("a/newer", "theirs", 2)
	theirs.put("a/new", "theirs", 1)
	for range 2 {
		for _, name := range theirs.Names() {
			_, err := ours.Add(theirs.Store, name)
			require.NoError(t, err)
		}
		ours.holds(map[string]string{
			"a/same": "x", "a/shorter": "xy", "a/longer": "xy", "a/new": "theirs",
			"a/older": "ours", "a/older.~1~": "theirs", "a/newer": "theirs", "a/newer.~1~": "ours",
		})
	}
}
