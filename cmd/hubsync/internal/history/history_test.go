package history

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// desk is a machine whose hub has an archive, and no git.
type desk struct {
	*Service
	t *testing.T
}

func newDesk(t *testing.T) desk {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, hub.ArchiveDir), 0o755))
	env := hub.Env{Hostname: "alpha", Home: t.TempDir(), Now: func() time.Time { return fleettest.Start }}
	h := &hub.Hub{Env: env, Root: root, MainRoot: root}
	require.NoError(t, h.UseConfig([]byte("version: 1\nprimary: alpha\nbranch: main\nredact: {patterns: [Acme]}\n")))
	s, err := New(env, h)
	require.NoError(t, err)
	return desk{s, t}
}

func (d desk) session(id string) *fleettest.Transcript {
	return fleettest.NewTranscript(d.t, d.hub.Home, id, "/srv/tides", fleettest.Start)
}

// archive copies a session's file, under its name with a suffix.
func (d desk) archive(session *fleettest.Transcript, machine, suffix string) {
	content, err := os.ReadFile(session.Path)
	require.NoError(d.t, err)
	if strings.HasSuffix(suffix, ".gz") {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(content)
		require.NoError(d.t, cmp.Or(err, packer.Close()))
		content = packed.Bytes()
	}
	dir := filepath.Join(d.hub.ArchivePath(), machine, "transcripts", "-srv-tides")
	require.NoError(d.t, os.MkdirAll(dir, 0o755))
	require.NoError(d.t, os.WriteFile(filepath.Join(dir, filepath.Base(session.Path)+suffix), content, 0o600))
}

func (d desk) search(query string) Results {
	results, err := d.Search(d.t.Context(), Request{Query: query})
	require.NoError(d.t, err)
	return results
}

func (d desk) outputTokens() int64 {
	cost, err := d.Cost(d.t.Context(), "day", index.Filter{})
	require.NoError(d.t, err)
	return cost.Total.Output
}

func (d desk) indexFile() string {
	files, _ := filepath.Glob(filepath.Join(d.hub.CacheDir(), "index", "*.db"))
	require.Len(d.t, files, 1)
	return files[0]
}

// Sessions grow, are rewritten and vanish between searches.
func TestSearchFindsEverySessionInWhichAPlainScanFindsTheWords(t *testing.T) {
	vocabulary := []string{
		"tide", "Moon", "a.go", "foo-bar", "src/x/y.rs", "don't", "c++", "NOT", "OR", "über", "数据库",
		"サーバー", "한국어", "snake_case", "(paren", `quo"te`, "->", "🚀", "col:on", "^caret",
		"v1.2.3", "Привет", "NEAR(a", `back\slash`,
	}
	word := rapid.SampledFrom(vocabulary)
	filler := strings.Repeat("filler ", 3000)
	rapid.Check(t, func(r *rapid.T) {
		d := newDesk(t)
		sessions, said := map[string]*fleettest.Transcript{}, map[string]string{}
		for range 3 {
			for range rapid.IntRange(1, 8).Draw(r, "rows") {
				id := rapid.SampledFrom([]string{"s1", "s2", "s3", "s3/agent-a"}).Draw(r, "session")
				if sessions[id] == nil {
					sessions[id] = d.session(id)
				}
				text := strings.Join(rapid.SliceOfN(word, 1, 4).Draw(r, "words"), " ")
				said[id] += "\n" + text
				switch session := sessions[id]; rapid.IntRange(0, 5).Draw(r, "kind") {
				case 0:
					session.Prompt(text)
				case 1:
					session.Reply(text)
				case 2:
					session.Run(text, "")
				case 3:
					session.Run("ls", filler+"\n"+text+"\r\n"+filler)
				case 4:
					require.NoError(r, os.RemoveAll(session.Path))
					said[id] = ""
				default:
					require.NoError(r, os.RemoveAll(session.Path))
					session.Prompt(text)
					said[id] = text
				}
			}
			words := rapid.SliceOfN(word, 1, 2).Draw(r, "query")
			for _, mode := range []index.Mode{index.ByWords, index.ByExactText} {
				query := strings.Join(words, " ")
				results, err := d.Search(t.Context(), Request{Query: query, Mode: mode})
				require.NoError(r, err)
				if mode == index.ByExactText {
					words = []string{query}
				}
				for _, id := range []string{"s1", "s2", "s3"} {
					text := said[id] + "\n" + said[id+"/agent-a"]
					scanned := !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
					at := slices.IndexFunc(results.Sessions, func(s Session) bool { return s.ID == id })
					if scanned || mode == index.ByExactText {
						require.Equal(r, scanned, at >= 0, "%q in %s, as %q", query, id, mode)
					}
				}
				for _, session := range results.Sessions {
					require.NotEmpty(r, session.Hits)
					require.NotEmpty(r, session.Hits[0].Marks)
				}
			}
		}
	})
}

func TestASessionThatIsLiveAndArchivedCountsOnce(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Prompt("low tide").Run("date", "noon")
	d.archive(session, "alpha", ".gz")
	session.Reply("and rising")
	check := func(outputTokens int64) {
		found := d.search("noon")
		require.Equal(t, 1, found.Total)
		require.Equal(t, 1, found.Sessions[0].Calls)
		require.Len(t, found.Sessions[0].Hits, 1)
		require.Equal(t, "s1:3", found.Sessions[0].Hits[0].At)
		require.Equal(t, outputTokens, d.outputTokens())
	}
	check(4000)
	d.archive(session, "beta", "")
	check(4000)
	require.NoError(t, os.Remove(session.Path))
	check(4000)
}

func TestWhatOnlyAnEarlierVersionHoldsIsFoundAndOpens(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Prompt("neap").Reply("lost words")
	d.archive(session, "alpha", ".~1~")
	require.NoError(t, os.Remove(session.Path))
	session.Prompt("spring")

	at := d.search("lost").Sessions[0].Hits[0].At
	page, err := d.Show(t.Context(), PageRequest{Place: at})
	require.NoError(t, err)
	require.Equal(t, "lost words", page.Entries[1].Text)
	require.True(t, page.Entries[1].Focus)
}

func TestOnlyNewBytesAreRead(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Run("cat", strings.Repeat("water ", 10_000))
	var read int64
	d.Progress = func(_, total int64) { read = total }
	require.NoError(t, d.Refresh(t.Context()))
	require.Greater(t, read, int64(60_000))

	session.Prompt("ebb")
	require.Equal(t, 1, d.search("water ebb").Total)
	require.Less(t, read, int64(1000))
}

func TestTheMiddleOfAHugeOutputIsFoundAndMasked(t *testing.T) {
	d := newDesk(t)
	// The phrase lies across the place where the index cuts the text.
	output := strings.Repeat("water ", 1<<20/6-1) + "red herring for Acme " + strings.Repeat("water ", 1<<18)
	d.session("s1").Run("cat", output)
	require.Contains(t, d.search(`"red herring for"`).Sessions[0].Hits[0].Text, "red herring for REDACTED")
}

func TestAnOutputThatTheClientSavedBesideTheTranscriptIsFoundAndShown(t *testing.T) {
	d := newDesk(t)
	const preview = "<persisted-output>\nOutput too large (60KB). Full output saved to: %s\n\nPreview (first 2KB):\nwater"
	session := d.session("s1").Run("make", fmt.Sprintf(preview, `C:\Users\u\s1\tool-results\b1.txt`))
	d.session("s1/agent-a").Run("make", fmt.Sprintf(preview, "/elsewhere/b2.txt"))
	saved := filepath.Join(strings.TrimSuffix(session.Path, ".jsonl"), "tool-results")
	require.NoError(t, os.MkdirAll(saved, 0o700))
	for name, end := range map[string]string{"b1.txt": "herring for Acme", "b2.txt": "mackerel for Acme"} {
		require.NoError(t, os.WriteFile(filepath.Join(saved, name), []byte(strings.Repeat("water\n", 10_000)+end), 0o600))
	}
	for _, fish := range []string{"herring", "mackerel"} {
		for _, mode := range []index.Mode{index.ByWords, index.ByExactText} {
			found, err := d.Search(t.Context(), Request{Query: fish, Mode: mode})
			require.NoError(t, err)
			require.Equal(t, 1, found.Total, fish)
			page, err := d.Show(t.Context(), PageRequest{Place: found.Sessions[0].Hits[0].At})
			require.NoError(t, err)
			require.True(t, strings.HasSuffix(page.Entries[0].Output, fish+" for REDACTED"))
		}
	}
}

func TestASavedOutputThatArrivesAfterItsTranscriptIsFound(t *testing.T) {
	d := newDesk(t)
	const preview = "<persisted-output>\nFull output saved to: /elsewhere/%s.txt\n\nPreview:\nwater"
	session := d.session("s1").Run("make", fmt.Sprintf(preview, "herring")).Run("ls", fmt.Sprintf(preview, "cod"))
	saved := filepath.Join(strings.TrimSuffix(session.Path, ".jsonl"), "tool-results")
	tokens := d.outputTokens()
	for _, name := range []string{"herring", "cod"} {
		require.Zero(t, d.search("smoked"+name).Total)
		require.NoError(t, os.MkdirAll(saved, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(saved, name+".txt"), []byte("smoked"+name), 0o600))
		found := d.search("smoked" + name)
		require.Equal(t, 1, found.Total, name)
		require.Equal(t, 2, found.Sessions[0].Calls)
		require.Equal(t, tokens, d.outputTokens())
	}
	d.Progress = func(_, total int64) { t.Errorf("%d bytes were read again", total) }
	require.Equal(t, 1, d.search("smokedherring").Total)
}

func TestEvidenceThatIsAFileOfTheHubOpens(t *testing.T) {
	d := newDesk(t)
	const file = hub.CorrectionsDir + "/session_20310304.jsonl"
	require.NoError(t, os.MkdirAll(d.hub.MainPath(hub.CorrectionsDir), 0o755))
	require.NoError(t, os.WriteFile(d.hub.MainPath(file), []byte("{}\n{\"file\":\"Acme.py\"}\n"), 0o644))
	page, err := d.Show(t.Context(), PageRequest{Place: file + ":2"})
	require.NoError(t, err)
	require.Contains(t, page.Entries[0].Output, `{"file":"REDACTED.py"}`)
	for _, place := range []string{file + ":3", file + ".gone", hub.StateDir + "/../../" + file} {
		_, err = d.Show(t.Context(), PageRequest{Place: place})
		require.ErrorIs(t, err, ErrNotFound, place)
	}
}

func TestATitleDoesNotEndInHalfASecret(t *testing.T) {
	d := newDesk(t)
	d.session("s1").Prompt(strings.Repeat("wave ", 21) + "ghp_" + strings.Repeat("a", 36))
	require.Equal(t, strings.Repeat("wave ", 21)+"…", d.search("wave").Sessions[0].Title)
}

func TestWhatTheHookRecordedNamesASessionsProjectAndItem(t *testing.T) {
	d := newDesk(t)
	d.hub.Requested.Projects = map[string]hub.Project{"webapp": {}}
	session := d.session("s1").Run("cat WRK-9.md", "")
	d.archive(session, "beta", "")
	require.NoError(t, os.Remove(session.Path))
	trace := filepath.Join(d.hub.ArchivePath(), "beta", "hub", "session_20310304.jsonl")
	require.NoError(t, os.MkdirAll(filepath.Dir(trace), 0o755))
	key := func(by string) string {
		cost, err := d.Cost(t.Context(), by, index.Filter{})
		require.NoError(t, err)
		return cost.Rows[0].Key
	}
	require.Equal(t, "tides WRK-009", key("project")+" "+key("item"))

	const call = `{"v":1,"ts":"2031-03-04T16:15:00Z","session_id":"s1","project":"webapp","tool":"Bash","wrk":"WRK-12"}`
	require.NoError(t, os.WriteFile(trace, []byte(call+"\n"), 0o600))
	require.Equal(t, "webapp WRK-012", key("project")+" "+key("item"))
}

func TestADamagedOrOutdatedIndexIsBuiltAfresh(t *testing.T) {
	d := newDesk(t)
	d.session("s1").Prompt("tide").Reply("high")
	edit := func(change func([]byte) []byte) func() {
		return func() {
			content, err := os.ReadFile(d.indexFile())
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(d.indexFile(), change(content), 0o600))
		}
	}
	run := func(sql string) func() {
		return func() {
			conn, err := sqlite3.Open(d.indexFile())
			require.NoError(t, err)
			require.NoError(t, cmp.Or(conn.Exec(sql), conn.Close()))
		}
	}
	require.NoError(t, d.Refresh(t.Context()))
	for name, damage := range map[string]func(){
		"no database":     edit(func([]byte) []byte { return bytes.Repeat([]byte("junk"), 1000) }),
		"cut short":       edit(func(b []byte) []byte { return b[:len(b)/2] }),
		"zeroed":          edit(func(b []byte) []byte { return append(b[:20_000], make([]byte, len(b)-20_000)...) }),
		"a changed word":  edit(func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("tide"), []byte("tidy")) }),
		"another version": run("DELETE FROM files; PRAGMA user_version = 7"),
		"a lost table":    run("DROP TABLE chunks"),
	} {
		damage()
		require.Equal(t, "tide", d.search("tide").Sessions[0].Hits[0].Text, name)
		require.EqualValues(t, 2000, d.outputTokens(), name)
	}
}

func TestPagesHoldEveryEntryOnceWithItsOutput(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Prompt("count")
	// The last calls lie too far into the file for it to be read from its start.
	for i := range 50 {
		session.Run(fmt.Sprint("echo ", i), fmt.Sprint(i, strings.Repeat(" wave", 60_000)))
	}
	var entries []Entry
	for from := 1; from > 0; {
		page, err := d.Show(t.Context(), PageRequest{Place: "s1", From: from, Count: 25, ToolBytes: 20})
		require.NoError(t, err)
		entries, from = append(entries, page.Entries...), page.Next
	}
	require.Len(t, entries, 51)
	for i, entry := range entries[1:] {
		require.Equal(t, transcript.KindCall, entry.Kind)
		require.Equal(t, fmt.Sprint("echo ", i), entry.Summary)
		require.Regexp(t, fmt.Sprintf("^%d( wave){2,4}$", i), entry.Output)
		require.InDelta(t, 300_000, entry.OutputCut, 30)
	}
}

func TestALongSessionIsShownFromItsStartBeforeItHasBeenIndexed(t *testing.T) {
	d := newDesk(t)
	d.CatchUpLater = func() error { return nil }
	const id, calls = "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10", 200
	session := d.session(id)
	var want, got []string
	for i := range calls {
		session.Run(fmt.Sprint("echo ", i), fmt.Sprint(i, strings.Repeat(" ", 100<<10)))
		want = append(want, fmt.Sprint("echo ", i, ": ", i))
	}

	for from := 1; from > 0; {
		page, err := d.Show(t.Context(), PageRequest{Place: id, From: from, Count: 2000, Stepwise: true, ToolBytes: 9})
		require.NoError(t, err)
		require.Equal(t, page.Next > 0, page.Midway)
		require.True(t, from > 1 || page.Midway)
		for _, entry := range page.Entries {
			got = append(got, entry.Text+": "+strings.TrimSpace(entry.Output))
		}
		from = page.Next
	}

	require.Equal(t, want, got)
}
