package files_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
)

func TestAPrivateFolderLetsInItsOwnerAlone(t *testing.T) {
	// Wine always adds the parent's access list, so the folder lies right in the private one for temporary files.
	dir, err := os.MkdirTemp("", "private")
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, files.MakePrivate(dir))
	require.False(t, files.IsExposed(dir))
	require.NoError(t, files.Write(dir+"/below/note", []byte("mine"), 0o600))
	require.False(t, files.IsExposed(dir+"/missing"))
}
