package worktree

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFileThatAWriterHoldsOpenWaitsForALaterRunAndLosesNoLine(t *testing.T) {
	s := &scene{T: t, Swapper: Swapper{Root: t.TempDir(), Dir: filepath.Join(t.TempDir(), "replaced"), Now: time.Now}}
	var err error
	s.writer, err = os.Create(filepath.Join(s.Root, name))
	require.NoError(t, err)
	s.write("a\nbefore\n")
	edits := []Edit{replacing("a\n", "merged\n")}
	require.ErrorContains(t, s.Apply(edits), name)
	s.write("after\n")
	s.requireAfterCarry("a\nbefore\nafter\n")

	require.NoError(t, s.writer.Close())
	require.NoError(t, s.Apply(edits))
	s.requireAfterCarry("merged\nbefore\nafter\n")
}
