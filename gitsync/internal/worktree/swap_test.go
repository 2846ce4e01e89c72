package worktree

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const name = "log.jsonl"

type scene struct {
	*testing.T
	Swapper
	now    time.Time
	writer *os.File // opened before the swap
}

func newScene(t *testing.T, content string) *scene {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix: replacing a file that is open")
	}
	s := &scene{T: t, now: time.Date(2031, time.March, 4, 0, 0, 0, 0, time.UTC)}
	s.Swapper = Swapper{
		Root: t.TempDir(),
		Dir:  filepath.Join(t.TempDir(), "replaced"),
		Now:  func() time.Time { return s.now },
	}
	var err error
	s.writer, err = os.OpenFile(filepath.Join(s.Root, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	require.NoError(t, err)
	t.Cleanup(func() { s.writer.Close() })
	s.write(content)
	return s
}

func (s *scene) write(text string) {
	_, err := s.writer.WriteString(text)
	require.NoError(s, err)
}

func (s *scene) requireAfterCarry(want string) {
	s.Helper()
	for range 2 {
		require.NoError(s, s.CarryOver())
		content, err := os.ReadFile(filepath.Join(s.Root, name))
		require.NoError(s, err)
		require.Equal(s, want, string(content))
	}
}

func replacing(seen, content string) Edit {
	return Edit{Path: name, Existed: true, Seen: []byte(seen), Content: []byte(content), Perm: 0o644}
}

func TestLinesWrittenBeforeAndAfterTheSwapAreCarriedOver(t *testing.T) {
	s := newScene(t, "a\nbefore\n")
	require.NoError(t, s.Apply([]Edit{replacing("a\n", "merged\n")}))
	s.write("after\nafter\nunfin")
	s.requireAfterCarry("merged\nbefore\nafter\nafter\n")
	s.write("ished\n")
	s.requireAfterCarry("merged\nbefore\nafter\nafter\nunfinished\n")
}

func TestALineThatSpansTheSwapStaysWhole(t *testing.T) {
	s := newScene(t, "a\nunfin")
	require.NoError(t, s.Apply([]Edit{replacing("a\nunfin", "merged\nunfin")}))
	s.write("ished\n")
	s.requireAfterCarry("merged\nunfinished\n")
}

func TestARemovedFileComesBackWithItsNewLines(t *testing.T) {
	s := newScene(t, "a\n")
	require.NoError(t, s.Apply([]Edit{{Path: name, Existed: true, Seen: []byte("a\n"), Remove: true}}))
	s.write("late\n")
	s.requireAfterCarry("late\n")
}

func TestAFileThatWasRewrittenOrCreatedMeanwhileIsLeftAlone(t *testing.T) {
	s := newScene(t, "rewritten\n")
	require.ErrorIs(t, s.Apply([]Edit{replacing("a\n", "merged\n")}), ErrChanged)
	require.ErrorIs(t, s.Apply([]Edit{{Path: name, Content: []byte("merged\n"), Perm: 0o644}}), ErrChanged)
	s.requireAfterCarry("rewritten\n")
}

func TestACrashBetweenLinkAndRenameDoublesNothing(t *testing.T) {
	s := newScene(t, "a\n")
	edit := replacing("a\n", "merged\n")
	n := s.newNote(edit)
	require.NoError(t, s.save([]note{n}))
	require.NoError(t, s.stage(n, edit))
	require.NoError(t, os.Link(s.live(n), s.old(n)))
	s.write("b\n")
	s.requireAfterCarry("a\nb\n")
	require.NoFileExists(t, s.old(n))
}

func TestACrashWithinACarryDoublesNothing(t *testing.T) {
	s := newScene(t, "a\n")
	require.NoError(t, s.Apply([]Edit{replacing("a\n", "b\n")}))
	s.write("b\nb\nc\n")
	kept, err := s.load()
	require.NoError(t, err)
	kept[0].CarryingAt = new(int64(len("b\n")))
	require.NoError(t, s.save(kept))
	require.NoError(t, s.appendTo(kept[0], []byte("b\n")))
	s.requireAfterCarry("b\nb\nb\nc\n")
}

// beginMove does what Apply does on a disk without links, up to the swap.
func (s *scene) beginMove(edit Edit) note {
	n := s.newNote(edit)
	n.Moved = true
	require.NoError(s, s.stage(n, edit))
	require.NoError(s, s.save([]note{n}))
	return n
}

func TestWithoutLinksLateLinesAreCarriedOverToo(t *testing.T) {
	s := newScene(t, "a\nbefore\n")
	edit := replacing("a\n", "merged\n")
	n := s.beginMove(edit)
	require.NoError(t, s.swap(n, edit))
	s.write("after\n")
	s.requireAfterCarry("merged\nbefore\nafter\n")

	s.now = s.now.AddDate(0, 0, 8)
	s.requireAfterCarry("merged\nbefore\nafter\n")
	require.NoFileExists(t, s.old(n))
}

func TestAMoveThatWasInterruptedIsFinished(t *testing.T) {
	for meanwhile, want := range map[string]string{
		"":                "one\ntwo\nlate\n",
		"one\ntw":         "one\ntwo\nlate\n",
		"one\ntwo\nnew\n": "one\ntwo\nnew\nlate\n",
		"new\n":           "new\none\ntwo\nlate\n",
	} {
		s := newScene(t, "one\n")
		n := s.beginMove(replacing("one\n", "one\ntwo\n"))
		require.NoError(t, os.Rename(s.live(n), s.old(n)))
		if meanwhile != "" {
			require.NoError(t, os.WriteFile(s.live(n), []byte(meanwhile), 0o644))
		}
		s.write("late\n")
		s.requireAfterCarry(want)
	}
}

func TestOldFilesAreForgottenAndOriginalsLast(t *testing.T) {
	s := newScene(t, "private\n")
	original := replacing("private\n", "redacted\n")
	original.Original = true
	require.NoError(t, s.Apply([]Edit{original}))
	require.NoError(t, s.Apply([]Edit{replacing("redacted\n", "merged\n")}))
	for _, later := range []struct{ days, files int }{{1, 2}, {7, 1}, {90, 0}} {
		s.now = s.now.AddDate(0, 0, later.days)
		s.requireAfterCarry("merged\n")
		files, err := filepath.Glob(filepath.Join(s.Dir, "*"+name))
		require.NoError(t, err)
		require.Len(t, files, later.files)
	}
}

func TestANewerStoreIsLeftAlone(t *testing.T) {
	s := newScene(t, "a\n")
	require.NoError(t, os.Mkdir(s.Dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, notesFile), []byte(`{"version":2,"files":{}}`), 0o644))
	require.ErrorContains(t, s.CarryOver(), "has version 2")
}
