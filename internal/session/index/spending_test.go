package index

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/session/transcript"
)

func (m machine) savedFile() string {
	files, _ := filepath.Glob(filepath.Join(m.DataDir(), "spending", "*"))
	require.Len(m.t, files, 1)
	return files[0]
}

func TestSpendingOutlastsTheTranscriptAndTheCache(t *testing.T) {
	m := newMachine(t)
	session := m.session("s1", "/srv/tides").Prompt("Start WRK-7").Reply("one")
	require.Equal(t, map[string]int{"s1": 1}, m.replies(bySession))
	session.Reply("two")
	require.Equal(t, map[string]int{"s1": 2}, m.replies(bySession))

	require.NoError(t, os.RemoveAll(m.CacheDir()))
	require.NoError(t, os.Remove(session.Path))
	described := func(l *Ledger, r *Reply) string { return l.Dir + " " + l.ItemAt(r.Time) + " " + r.Model }
	require.Equal(t, map[string]int{"/srv/tides WRK-007 claude-opus-5": 2}, m.replies(described))
}

func TestSpendingOutlastsATranscriptThatIsRewrittenShorter(t *testing.T) {
	for name, clearsCache := range map[string]bool{"with the index": false, "without it": true} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			session := m.session("s1", "/srv/tides").Prompt("ebb").Reply("one")
			short, err := os.ReadFile(session.Path)
			require.NoError(t, err)
			for _, want := range []int{3, 5} {
				session.Reply("more").Reply("and more")
				require.Equal(t, map[string]int{"s1": want}, m.replies(bySession))
				require.NoError(t, os.WriteFile(session.Path, short, 0o600))
				if clearsCache {
					require.NoError(t, os.RemoveAll(m.CacheDir()))
				}
				require.Equal(t, map[string]int{"s1": want}, m.replies(bySession))
			}
		})
	}
}

func TestAReplyThatAnotherReaderKeyedDifferentlyCountsOnce(t *testing.T) {
	m := newMachine(t)
	session := m.session("s1", "/srv/tides").Prompt("ebb").Reply("one")
	short, err := os.ReadFile(session.Path)
	require.NoError(t, err)
	session.Reply("two")
	m.replies(bySession)

	saved, err := readSpending(m.savedFile())
	require.NoError(t, err)
	var rekeyed packer
	for reply := range saved.replies() {
		reply.Key++
		rekeyed.add(*reply)
	}
	saved.Reader, saved.Packed = transcript.Version-1, rekeyed.packed
	content, err := json.Marshal(saved)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(m.savedFile(), content, 0o600))

	require.NoError(t, os.WriteFile(session.Path, short, 0o600))
	require.Equal(t, map[string]int{"s1": 2}, m.replies(bySession))
}

func TestTheSavedSpendingOfASubagentCountsBesideItsLiveSessionAfterAnUpgrade(t *testing.T) {
	m := newMachine(t)
	subagent := m.session("s1/agent-one", "/srv/tides").Prompt("help").Prompt("now").Reply("done")
	m.replies(bySession)
	saved, err := readSpending(m.savedFile())
	require.NoError(t, err)
	// Version 1 packed a reply's texts, key, time and counts, and nothing else.
	saved.Version, saved.Reader = 1, 1
	saved.Packed = append(appendNumbers(nil, 1, 1), "m\x00\x00\x00its key."...)
	saved.Packed = appendNumbers(saved.Packed, saved.End.UnixMilli(), 10, 20, 0, 0, 0, 0)
	content, err := json.Marshal(saved)
	require.NoError(t, err)
	file := m.savedFile()
	require.NoError(t, os.Remove(subagent.Path))
	require.NoError(t, os.RemoveAll(m.CacheDir()))
	require.NoError(t, os.WriteFile(file, content, 0o600))

	m.session("s1", "/srv/tides").Prompt("ebb").Reply("one").Prompt("flow").Reply("two")
	byModel := func(_ *Ledger, r *Reply) string { return r.Model }
	require.Equal(t, map[string]int{"claude-opus-5": 2, "m": 1}, m.replies(byModel))
}

func TestAnotherProfilesSpendingIsNotThisOnes(t *testing.T) {
	m := newMachine(t)
	m.session("s1", "/srv/tides").Prompt("ebb").Reply("one")
	require.Len(t, m.replies(bySession), 1)
	m.Variables = map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}
	require.Empty(t, m.replies(bySession))
}

func TestDamagedSpendingIsNamed(t *testing.T) {
	m := newMachine(t)
	session := m.session("s1", "/srv/tides").Prompt("ebb").Reply("one")
	m.replies(bySession)
	require.NoError(t, os.Remove(session.Path))
	m.replies(bySession)
	require.NoError(t, os.Truncate(m.savedFile(), 20))
	m.view(func(v *View) {
		require.Empty(t, v.Ledgers())
		require.Contains(t, v.Problems()[0].Message, m.savedFile())
	})
}
