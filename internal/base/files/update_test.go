package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
)

func TestUpdateKeepsWhatAnotherProgramWroteMeanwhile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings")
	err := files.Update(file, 100, 0o600, func(content []byte) ([]byte, error) {
		if content == nil {
			require.NoError(t, os.WriteFile(file, []byte("theirs "), 0o600))
		}
		return append(content, "ours"...), nil
	})
	require.NoError(t, err)
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, "theirs ours", string(content))
}
