package records_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

const path = hub.SignalsDir + "/2031-03-04-alpha.jsonl"

func newHub(t *testing.T) *hub.Hub { return &hub.Hub{CommonDir: t.TempDir()} }

func TestParallelHooksLoseNothingWhileAPushDropsWhatItHasSeen(t *testing.T) {
	h := newHub(t)
	var hooks sync.WaitGroup
	var written, seen []string
	for i := range 100 {
		line := fmt.Sprintf(`{"id":"%d"}`, i)
		written = append(written, line)
		hooks.Go(func() { assert.NoError(t, records.AddToOutbox(h, path, []byte(line))) })
	}
	push := func() {
		waiting, unreadable, err := records.ReadOutbox(h)
		require.NoError(t, err)
		require.Empty(t, unreadable)
		for _, record := range waiting {
			require.Equal(t, path, record.Path)
			require.NoError(t, record.Drop())
			seen = append(seen, string(record.Line))
		}
	}
	push()
	hooks.Wait()
	push()
	require.ElementsMatch(t, written, seen)
	waiting, _, err := records.ReadOutbox(h)
	require.NoError(t, err)
	require.Empty(t, waiting)
}

func TestADamagedOrNewerRecordIsNamedAndStopsNoOther(t *testing.T) {
	h := newHub(t)
	require.NoError(t, records.AddToOutbox(h, path, []byte(`{"id":"good"}`)))
	for name, content := range map[string]string{
		"a.jsonl":     "",
		"b.jsonl":     "{\"version\":2}\n{}\n",
		"c.jsonl.tmp": "what a killed hook left",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(records.OutboxDir(h), name), []byte(content), 0o644))
	}
	waiting, unreadable, err := records.ReadOutbox(h)
	require.NoError(t, err)
	require.Len(t, waiting, 1)
	require.Len(t, unreadable, 2)
	require.Contains(t, unreadable[0].Next, "a.jsonl")
	require.Contains(t, unreadable[1].Next, "upgrade")
}
