package redact

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The sample has no secrets, but it has thousands of ids, hashes and paths.
func TestARealHubLosesNothingButTheAssistantsProse(t *testing.T) {
	packed, err := os.Open("../../../../shared/samples/hub.tar.gz")
	if err != nil {
		t.Skip("the sample hub is absent")
	}
	defer packed.Close()
	expanded, err := gzip.NewReader(packed)
	require.NoError(t, err)

	r, lines := redactor(t), 0
	for files := tar.NewReader(expanded); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		content, err := io.ReadAll(files)
		require.NoError(t, err)
		if path.Ext(header.Name) == ".gz" {
			continue
		}
		before := strings.Split(string(content), "\n")
		after := strings.Split(string(r.File(header.Name, content)), "\n")
		require.Len(t, after, len(before), header.Name)
		for i, line := range before {
			if !strings.Contains(line, proseKey) {
				assert.Equal(t, line, after[i], header.Name)
				lines++
			}
		}
	}
	t.Logf("%d lines are unchanged", lines)
	assert.Greater(t, lines, 10_000)
}
