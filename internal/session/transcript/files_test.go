package transcript

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // a buffer takes everything
	w.Close()
	return out.Bytes()
}

func TestAFileReadsTheSameHoweverItIsKept(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	eachFixture(t, func(t *testing.T, file File, content []byte) {
		want, _ := readAll(t, file)
		for ending, kept := range map[string][]byte{
			".zst":        packer.EncodeAll(content, nil),
			".zst.~2~.gz": gzipped(packer.EncodeAll(content, nil)),
			".~1~":        append([]byte("\ufeff"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))...),
		} {
			got, c := readAll(t, written(t, file, file.Path+ending, kept))
			require.Equal(t, want, got, ending)
			require.Empty(t, c.Problems(""), ending)
		}
	})
}

func tree(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("gamma\n"), 0o600))
	}
	return dir
}

func TestFoldersAndNamesTellTheFormat(t *testing.T) {
	dir := tree(t,
		"elsewhere/projects/-p/live.jsonl", "elsewhere/projects/-p/copy.jsonl", "elsewhere/projects/-p/copy.hubsync-from",
		".claude/projects/-p/overridden.jsonl", ".codex/archived_sessions/rollout-a.jsonl", ".codex/history.jsonl",
		"archive/.hubsync/partial/x.jsonl", "archive/beta/hub/session_20310304.jsonl",
		"archive/beta/transcripts/-p/a.jsonl", "archive/beta/transcripts/-p/a.jsonl.gz",
		"archive/beta/transcripts/-p/a.jsonl.~1~.gz", "archive/beta/transcripts/-p/a/tool-results/long.txt",
		"archive/beta/gemini/p/chats/session-b.json", "archive/beta/gemini/p/logs.jsonl",
		"archive/beta/work/2031/rollout-c.jsonl.zst",
	)
	archived, damage := Archived(filepath.Join(dir, "archive"))
	require.Empty(t, damage)
	moved := map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(dir, "elsewhere")}
	live := Live(hub.Env{Home: dir, Variables: moved}, "alpha")
	listing, err := List(t.Context(), append(live, archived...))
	require.NoError(t, err)
	var found []string
	for _, f := range listing.Files {
		found = append(found, fmt.Sprint(f.Machine, " ", f.Agent.Name, " ", f.Folder, "/", f.Name, " ", f.Earlier))
	}
	require.Equal(t, []string{
		"alpha codex codex-archived/rollout-a.jsonl false",
		"alpha claude transcripts/-p/live.jsonl false",
		"beta claude transcripts/-p/a.jsonl false",
		"beta codex work/2031/rollout-c.jsonl false",
		"beta gemini gemini/p/chats/session-b.json false",
		"gamma claude transcripts/-p/copy.jsonl false",
		"beta claude transcripts/-p/a.jsonl true",
	}, found)
	require.Len(t, listing.Others, 1)
}

func TestNoLoginFileIsArchived(t *testing.T) {
	for _, agent := range []*Agent{Codex, Gemini, Copilot} {
		for _, name := range []string{
			"auth.json", ".credentials.json", "config.toml", "state_5.sqlite", "shell_snapshots/a.sh", "oauth_creds.json",
			"gemini-credentials.json", "google_accounts.json", "mcp-oauth-tokens.json", ".env", "settings.json",
			"config.json", "session.db",
		} {
			for _, folder := range []string{"", "p/", "p/chats/", "p/chats/parent/"} {
				require.False(t, agent.Archives(folder+name), folder+name)
			}
		}
	}
	require.True(t, Codex.Archives("2031/03/04/rollout-a.jsonl.zst"))
	require.True(t, Gemini.Archives("p/.project_root"))
}

func TestAFileOfAnotherShapeIsReported(t *testing.T) {
	rollout, err := os.ReadFile(fixtures(t, "codex")["events"].Path)
	require.NoError(t, err)
	for _, file := range []File{
		written(t, File{Agent: Claude, Name: "a.jsonl"}, filepath.Join(t.TempDir(), "a"), rollout),
		written(t, File{Agent: Codex, Name: "rollout-a.jsonl"}, filepath.Join(t.TempDir(), "a"), []byte(`{"kind":7}`)),
		written(t, File{Agent: Gemini, Name: "p/chats/a.json"}, filepath.Join(t.TempDir(), "a"), []byte(`{"turns":[]}`)),
	} {
		_, c := readAll(t, file)
		require.Equal(t, "[a: not understood as a session of "+file.Agent.Name+": a newer hubsync may read it]",
			fmt.Sprint(c.Problems("a")))
	}
}

func TestClaudeCodeNamesAFolderForItsPath(t *testing.T) {
	require.Equal(t, "C--Users-u-my-app", ClaudeFolderName(`C:\Users\u\my_app`))
	require.Equal(t, "-caf----", ClaudeFolderName("/café/🌊"))
	require.Regexp(t, `^-a{199}-[0-9a-z]{1,6}$`, ClaudeFolderName("/"+strings.Repeat("a", 250)))
}
