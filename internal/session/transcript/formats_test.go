package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fixtures lists the invented sessions in one of testdata's folders, by the session part that each holds.
func fixtures(t testing.TB, folder string) map[string]File {
	listing, err := List(t.Context(), []Root{{Machine: "beta", Folder: folder, Dir: filepath.Join("testdata", folder)}})
	require.NoError(t, err)
	files := map[string]File{}
	for _, file := range listing.Files {
		named := file.Named()
		files[named.Ref()] = file
	}
	return files
}

// told spells out an event on one line.
func told(e *Event) string {
	words := []any{e.At.Line, e.Kind}
	switch e.Kind {
	case KindPrompt:
		words = append(words, fmt.Sprintf("%q", e.Typed()))
	case KindCall:
		words = append(words, e.Subagent, e.Call.Op, e.Call.Command, e.Call.Path, e.Call.Skill, "in", e.Call.Dir)
	case KindResult:
		words = append(words, "of", e.Call.Line, e.Outcome, e.Function())
	case KindUsage:
		u := e.Usage
		words = append(words, fmt.Sprintf("{%s %d %d %d %d %d %d %s %s}",
			u.Model, u.Input, u.Output, u.CacheRead, u.CacheWrite5m, u.CacheWrite1h, u.WebSearches, u.Speed, u.Geo))
	case KindHook:
		words = append(words, e.Hook, e.Text())
	case KindReply:
		words = append(words, e.Text())
	}
	return strings.Join(strings.Fields(fmt.Sprintln(words...)), " ")
}

func readAll(t *testing.T, file File) (events []string, c Cursor) {
	t.Helper()
	require.NoError(t, file.Read(t.Context(), &c, func(e *Event) { events = append(events, told(e)) }))
	return events, c
}

func requireEvents(t *testing.T, file File, want ...string) Session {
	t.Helper()
	events, c := readAll(t, file)
	require.Equal(t, want, events)
	require.Empty(t, c.Problems(file.Name))
	return c.Session
}

const claudeID = "0a1b2c3d-0000-4000-8000-000000000001"

func TestClaudeCode(t *testing.T) {
	s := requireEvents(t, fixtures(t, "transcripts")[claudeID],
		`1 prompt "/clear"`, `2 prompt ""`, `3 prompt "Mend the tide table"`,
		"4 usage {model-a 10 1 200 30 40 1 fast us}", "5 reply Looking.", "5 usage {model-a 10 25 200 30 40 1 fast us}",
		"6 call shell pytest | tail -1 in /srv/tides", "7 result of 6 failed",
		"8 call edit /srv/tides/tide.py in /srv/tides", "9 result of 8 low",
		"10 call shell make deploy in /srv/tides", "11 result of 10 rejected", `12 prompt ""`,
		"13 call shell make deploy in /srv/tides", "14 result of 13 blocked",
		"15 call shell sleep 99 in /srv/tides", "16 result of 15 interrupted",
		"17 call read /srv/tides/a.md in /srv/tides", "18 call skill review in /srv/tides",
		"19 result of 18 cancelled", "20 result of 17 failed",
		"21 call agent-a1 search /srv/tides/lib in /srv/tides",
		"22 hook {PreToolUse:Edit guard.sh 300ms true false} no such rule", `23 prompt "And the moon"`,
		"24 hook {Stop notify.sh 4s true false} Failed with non-blocking status code: no display",
	)
	require.Equal(t, []string{"Mend the tide table", "/srv/tides", "ebb"}, []string{s.Title, s.Dir, s.Branch})
	// Two calls share the id t1, and the subagent's call is in two files.
	require.Equal(t, totals{1, 3, 1, 8, 2, 10, 25, 70, 200}, totalsOf(t, Root{Folder: "x", Dir: "testdata/transcripts"}))
}

func TestCodex(t *testing.T) {
	files := fixtures(t, "codex")
	s := requireEvents(t, files["events"],
		`3 prompt "Mend the tide table"`, "6 call shell pytest in /srv/tides/lib", "7 usage {model-b 60 5 40 0 0 0 }",
		"8 result of 6 failed", "10 call shell make deploy in /srv/tides/lib", "11 result of 10 rejected",
		"12 call edit tide.py in /srv/tides", "13 result of 12", "14 reply Mended.",
	)
	require.Equal(t, "ebb https://example.com/me/tides.git", s.Branch+" "+s.Remote)

	s = requireEvents(t, files["helper"],
		`3 prompt ""`, "5 usage {model-c 50 5 40 10 0 0 }", "6 call helper shell ls neaps in /srv/tides",
		"6 result of 6 failed", "10 call helper edit tide.py in /srv/tides", "10 result of 10 failed",
	)
	require.Equal(t, "events/helper", s.Ref())

	s = requireEvents(t, files["bare"],
		`3 prompt ""`, `4 prompt "List the files"`, "5 call shell ls in /srv/tides/lib", "6 result of 5", "7 reply One file.",
	)
	require.Equal(t, "/srv/tides", s.Dir)
}

func TestGemini(t *testing.T) {
	files := fixtures(t, "gemini")
	s := requireEvents(t, files["9e8d7c6b"],
		`2 prompt ""`, `3 prompt "Mend the tide table"`, "4 reply Testing.", "4 usage {model-d 60 8 40 0 0 0 }",
		"6 call shell pytest in /srv/tides", "7 result of 6 failed", "7 call edit tide.py in /srv/tides",
		"7 result of 7 rejected",
	)
	require.Equal(t, "9e8d7c6b-1111 Tide table", s.ID+" "+s.Title)

	s = requireEvents(t, files["9e8d7c6b-1111/helper"], `2 prompt ""`)
	require.Equal(t, "9e8d7c6b-1111/helper /srv/tides", s.Ref()+" "+s.Dir)

	s = requireEvents(t, files["5a5a5a5a"],
		`4 prompt "Read the phases"`, "10 call read /srv/moon/phases.md in /srv/moon", "10 result of 10 failed")
	require.Equal(t, "5a5a5a5a-2222", s.ID)
}

func TestCopilot(t *testing.T) {
	s := requireEvents(t, fixtures(t, "copilot")["c0c0c0c0-0000-4000-8000-000000000001"],
		`2 prompt "Mend the tide table"`, "3 usage {model-e 50 5 40 10 0 0 }",
		"5 call shell pytest in /srv/tides", "6 result of 5 failed", "7 call edit tide.py in /srv/tides", "8 result of 7 low",
		"9 call shell make deploy in /srv/tides", "10 result of 9 blocked",
		`11 prompt ""`, "12 call a1 read neaps.md in /srv/tides", "13 result of 12 failed", "14 reply Mended.",
	)
	require.Equal(t, []string{"Mend the tide table", "/srv/tides", "ebb"}, []string{s.Title, s.Dir, s.Branch})
}

func TestAnOlderCopilotHasTheExitCodeInTheOutputAndTokensOnlyAtItsEnd(t *testing.T) {
	requireEvents(t, session(t, Copilot, "s/events.jsonl", `"type":"session.start","data":{}`,
		`"type":"tool.execution_start","data":{"toolCallId":"t","toolName":"bash","arguments":{"command":"make"}}`,
		`"type":"tool.execution_complete","data":{"toolCallId":"t","success":true,`+
			`"result":{"content":"no rule\n<exited with exit code 2>"}}`,
		`"type":"session.shutdown","data":{"modelMetrics":{"model-e":{"usage":{"inputTokens":9,"outputTokens":2}}}}`,
	), "2 call shell make in", "3 result of 2 failed", "4 usage {model-e 9 2 0 0 0 0 }")
}

func written(t testing.TB, like File, path string, content []byte) File {
	require.NoError(t, os.WriteFile(path, content, 0o600))
	like.Path, like.Size = path, int64(len(content))
	return like
}

// eachFixture runs a test on every invented session, with a path to write its own version of it to.
func eachFixture(t *testing.T, test func(t *testing.T, file File, content []byte)) {
	for _, folder := range []string{"transcripts", "codex", "gemini", "copilot"} {
		for ref, file := range fixtures(t, folder) {
			content, err := os.ReadFile(file.Path)
			require.NoError(t, err)
			file = written(t, file, filepath.Join(t.TempDir(), filepath.Base(file.Path)), content)
			t.Run(ref, func(t *testing.T) { test(t, file, content) })
		}
	}
}

func TestAGrowingFileGivesTheSameEventsAsAWholeOne(t *testing.T) {
	eachFixture(t, func(t *testing.T, file File, content []byte) {
		var whole, pieces []string
		into := func(list *[]string) func(*Event) {
			return func(e *Event) { *list = append(*list, fmt.Sprint(told(e), e.Key, e.Time)) }
		}
		require.NoError(t, file.Read(t.Context(), &Cursor{}, into(&whole)))
		stored, restarts := []byte("{}"), 0
		for end := range content {
			if content[end] != '\n' {
				continue
			}
			grown := written(t, file, file.Path, content[:end+1])
			var c Cursor
			require.NoError(t, json.Unmarshal(stored, &c))
			if !grown.Resumes(&c) {
				c, pieces = Cursor{}, nil
				restarts++
			}
			require.NoError(t, grown.Read(t.Context(), &c, into(&pieces)))
			stored, _ = json.Marshal(c)
		}
		require.Equal(t, whole, pieces)
		require.True(t, restarts == 1 || file.isDocument(), "it was read from its start %d times", restarts)
	})
}

func TestAPageStartsAtAnyEvent(t *testing.T) {
	eachFixture(t, func(t *testing.T, file File, content []byte) {
		places, texts := map[Position]bool{}, map[string]bool{}
		name := func(e *Event) string { return fmt.Sprint(e.At.Line, e.Text()) }
		require.NoError(t, file.Read(t.Context(), &Cursor{}, func(e *Event) {
			if e.Kind == KindResult || e.Typed() != "" {
				places[e.At], texts[name(e)] = true, true
			}
		}))
		packed := written(t, file, file.Path+".gz", gzipped(content))
		for at := range places {
			require.NoError(t, packed.Page(t.Context(), at, func(e *Event) bool {
				if e.At == at {
					delete(texts, name(e))
				}
				return e.At == at
			}))
		}
		require.Empty(t, texts)
	})
}

func fuzzFormat(f *testing.F, folder string) {
	files := fixtures(f, folder)
	for _, file := range files {
		content, err := os.ReadFile(file.Path)
		require.NoError(f, err)
		f.Add(content, file.isDocument())
	}
	path := filepath.Join(f.TempDir(), "fuzzed")
	f.Fuzz(func(t *testing.T, content []byte, isDocument bool) {
		file := written(t, File{Agent: AgentIn(folder), Name: "a/chats/b.jsonl"}, path, content)
		if isDocument {
			file.Name = "a/chats/b.json"
		}
		var c Cursor
		require.NoError(t, file.Read(t.Context(), &c, func(e *Event) {
			require.NotEmpty(t, told(e))
			require.Positive(t, e.At.Line)
			require.NotEmpty(t, e.Session.ID)
			require.GreaterOrEqual(t, min(e.Usage.Input, e.Usage.Output, e.Usage.CacheWrite5m), int64(0))
		}))
		_, err := json.Marshal(c)
		require.NoError(t, err)
	})
}

func FuzzClaudeCode(f *testing.F) { fuzzFormat(f, "transcripts") }

func FuzzCodex(f *testing.F) { fuzzFormat(f, "codex") }

func FuzzGemini(f *testing.F) { fuzzFormat(f, "gemini") }

func FuzzCopilot(f *testing.F) { fuzzFormat(f, "copilot") }
