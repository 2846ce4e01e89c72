package source_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/source"
)

func cacheDir(h *pt.Hub) string { return h.Open().Private("cache") }

// describe spells out all that a log says about the sessions.
func describe(t *testing.T, log *source.Log) string {
	told := *log
	told.BytesRead = 0
	whole, err := json.Marshal(told)
	require.NoError(t, err)
	for _, s := range log.Sessions {
		for _, step := range s.Steps {
			whole = fmt.Appendln(whole, step.Time(), step.Source())
		}
	}
	return string(whole)
}

func requireSameAsCold(t *testing.T, h *pt.Hub, warm *source.Log) {
	t.Helper()
	aside := cacheDir(h) + ".aside"
	require.NoError(t, os.Rename(cacheDir(h), aside))
	cold := loadWith(t, h, source.Options{DryRun: true})
	require.NoError(t, os.Rename(aside, cacheDir(h)))
	require.Equal(t, describe(t, cold), describe(t, warm))
}

func TestTheNextNightReadsOnlyNewBytes(t *testing.T) {
	h := pt.New(t, pt.Files{transcript: early.Transcript(), trace + ".gz": gzipped(early.Trace())})
	first := load(t, h).BytesRead
	require.Zero(t, load(t, h).BytesRead)

	h.Write(transcript, early.Transcript()+late.Transcript())
	log := load(t, h)
	require.EqualValues(t, len(late.Transcript()), log.BytesRead)
	require.Equal(t, allCalls, calls(only(t, log)))
	require.Equal(t, first+log.BytesRead, loadWith(t, h, source.Options{AllHistory: true}).BytesRead)
}

func TestAFileThatWasReplacedIsReadAgain(t *testing.T) {
	h := pt.New(t, pt.Files{transcript: late.Transcript()})
	load(t, h)
	h.Write(transcript, early.Transcript())
	require.Equal(t, earlyCalls, calls(only(t, load(t, h))))
}

func TestAFileMayBeCaughtAtAnyByte(t *testing.T) {
	pretty := strings.Replace(late.Transcript(), `{"cwd":`, "{\n  \"cwd\":\n  ", 2)
	content := early.Transcript() + "torn\n" + pretty
	h := pt.New(t, nil)
	rapid.Check(t, func(r *rapid.T) {
		require.NoError(t, os.RemoveAll(cacheDir(h)))
		for end := 0; end < len(content); {
			end = rapid.IntRange(min(end+len(content)/4, len(content)), len(content)).Draw(r, "end")
			if rapid.Bool().Draw(r, "whole line") {
				end += strings.IndexByte(content[end:], '\n') + 1
			}
			h.Write(transcript, content[:end])
			requireSameAsCold(t, h, load(t, h))
		}
	})
}

func TestOldFilesLeaveTheCacheAndComeBackWhenResumed(t *testing.T) {
	h := pt.New(t, pt.Files{transcript: pt.Session{ID: "s1", Calls: pt.Repeat(300, "Grep")}.Transcript()})
	size := func() int {
		names, _ := filepath.Glob(filepath.Join(cacheDir(h), "*"))
		content, err := os.ReadFile(names[0])
		require.NoError(t, err)
		return len(content)
	}
	load(t, h)
	full := size()

	h.Now = h.Now.Add(2 * source.Horizon)
	require.Empty(t, load(t, h).Sessions)
	require.Less(t, size(), full/5)

	h.Write(transcript, h.Read(transcript)+pt.Session{ID: "s1", Start: h.Now.Add(-time.Hour), Calls: "Glob"}.Transcript())
	log := load(t, h)
	require.Equal(t, 301, only(t, log).Calls)
	requireSameAsCold(t, h, log)
}

func TestTheCacheIsDisposable(t *testing.T) {
	h := pt.New(t, pt.Files{transcript: early.Transcript()})
	loadWith(t, h, source.Options{DryRun: true})
	require.NoDirExists(t, cacheDir(h))

	want := describe(t, load(t, h))
	names, _ := filepath.Glob(filepath.Join(cacheDir(h), "*"))
	content, err := os.ReadFile(names[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(names[0], []byte(strings.Replace(string(content), "a.py", "b.py", 1)), 0o600))
	require.Equal(t, want, describe(t, load(t, h)))

	h.Write(".claude/hubsync.yaml", pt.Config+"machines: {beta: {root: /srv}}\n")
	require.Equal(t, []string{"hub/a.py"}, only(t, load(t, h)).Edited, "what a file yields depends on the config")
}
