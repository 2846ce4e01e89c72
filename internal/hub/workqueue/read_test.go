package workqueue

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/hub"
)

const itemPath = hub.QueueDir + "/pending/WRK-042-tides.md"

func TestAnItemReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\ntitle: \"fix: tides\"\nstatus: done\ncreated_at: 2031-03-04T00:00:00Z\n" +
		"computer: [alpha, beta]\n---\nBody\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, saved := range []string{
		clean, utf16,
		"\ufeff\r\n--- \r\nTitle: 'fix: tides'\r\n\r\nSTATUS: Done\r\ncreated: 20310304\r\ncomputer: alpha, beta\r\n" +
			"---\r\nBody\r\n",
		"---\nstatus: pending\ntitle: \"fix: tides\"\nstatus: done\ncreated_at: '2031-03-04 00:00:00+00:00'\n" +
			"completed: true\ncomputer:\n- alpha\n- beta\n---\nBody\n",
	} {
		items, damage, err := Read(fstest.MapFS{itemPath: {Data: []byte(saved)}})
		require.NoError(t, err)
		require.Empty(t, damage, "%q", saved)
		item := items[0]
		require.Equal(
			t,
			[]string{"WRK-042", "fix: tides", "done", "2031-03-04T00:00:00Z", "alpha, beta", "Body\n"},
			[]string{
				item.ID,
				item.Title,
				item.Status,
				item.Created.UTC().Format(time.RFC3339),
				item.Field("computer"),
				item.Body,
			},
			"%q",
			saved,
		)
		require.True(t, item.Finished(), "its status counts, though its folder disagrees")
	}
}

func TestAnAmbiguousDateIsNamedAndCostsNothingElse(t *testing.T) {
	items, damage, err := Read(fstest.MapFS{itemPath: {Data: []byte("---\ntitle: Tides\ncreated_at: 03/04/2031\n---\n")}})
	require.NoError(t, err)
	require.Equal(t, "Tides", items[0].Title)
	require.Contains(t, damage[0].String(), `WRK-042-tides.md: created_at: "03/04/2031" is not a date`)
}

func TestShellScriptsCannotTakeAnIDWhileHubsyncDoes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need flock")
	}
	unlock, err := Lock(t.Context(), &hub.Hub{Root: t.TempDir()})
	require.NoError(t, err)
	defer unlock()
	locked, err := flock.New(scriptLock, flock.SetFlag(os.O_RDONLY)).TryLock()
	require.NoError(t, err)
	require.False(t, locked)
}

func FuzzSettingAFieldKeepsTheBody(f *testing.F) {
	f.Add("---\nstatus: pending # why\n---\nBody\n---\n")
	f.Add("# No frontmatter\r\n")
	f.Fuzz(func(t *testing.T, content string) {
		before, _ := parseItem(itemPath, []byte(content))
		edited, err := withFields([]byte(content), field{"status", "done"})
		if err != nil {
			return
		}
		after, _ := parseItem(itemPath, edited)
		require.Equal(t, "done", after.Status)
		require.Equal(t, before.Body, after.Body)
	})
}

func TestAnUnreadableLastIDIsNotCalledLagging(t *testing.T) {
	audit, err := Check(fstest.MapFS{
		stateFile:                               {Data: []byte("```yaml\nlast_id: 900\n```\n")},
		".claude/work-queue/pending/WRK-001.md": {},
	})
	require.NoError(t, err)
	require.False(t, audit.Lagging())
	require.Len(t, audit.Unreadable, 1)
	require.Equal(t, 1, strings.Count(audit.Unreadable[0].String(), "state.yaml"))
}

func TestAnItemThatCouldNotBeReadIsNeverRewritten(t *testing.T) {
	items, damage, err := Read(fstest.MapFS{itemPath: {Data: make([]byte, MaxItemBytes+1)}})
	require.NoError(t, err)
	require.Len(t, damage, 1)
	_, err = items[0].Judge(Verdict{Text: "It helped"}, time.Time{})
	require.ErrorContains(t, err, "over the limit")
	_, err = items[0].atStageOf(Item{Status: "done"})
	require.ErrorContains(t, err, "over the limit")
}
