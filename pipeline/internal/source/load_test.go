package source_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/source"
)

const (
	transcript = pt.TranscriptDir + "/s1.jsonl"
	trace      = pt.TraceDir + "/session_20310304_beta.jsonl"
	signals    = hub.SignalsDir + "/beta.jsonl"

	shownTranscript = "beta/transcripts/…/s1.jsonl"
)

var (
	early = pt.Session{
		ID:    "s1",
		WRK:   "WRK-1",
		Start: fleettest.Start.Add(-2 * time.Hour),
		Calls: "Read a.py, Edit a.py:low, $ pytest!",
	}
	late = pt.Session{ID: "s1", WRK: "WRK-1", Calls: "Write b.py, $ git commit"}
)

const (
	earlyCalls = "Read a.py, Edit a.py, Bash pytest network"
	allCalls   = earlyCalls + ", Write b.py, Bash git"
)

func loadWith(t *testing.T, h *pt.Hub, options source.Options) *source.Log {
	t.Helper()
	options.Hub, options.Tree, options.Now = h.Open(), os.DirFS(h.Dir), h.Now
	log, err := source.Load(t.Context(), options)
	require.NoError(t, err)
	return log
}

func load(t *testing.T, h *pt.Hub) *source.Log { return loadWith(t, h, source.Options{}) }

func only(t *testing.T, log *source.Log) *source.Session {
	t.Helper()
	require.Len(t, log.Sessions, 1)
	return log.Sessions[0]
}

func calls(s *source.Session) string {
	var words []string
	for _, step := range s.Steps {
		for range step.Times {
			words = append(words, strings.Join(strings.Fields(step.Tool+" "+step.File+" "+step.Run+" "+step.Failed), " "))
		}
	}
	return strings.Join(words, ", ")
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content)) // a buffer takes everything
	w.Close()
	return out.String()
}

func TestEachCallCountsOnce(t *testing.T) {
	turns := early.Turn() + late.Turn()
	recordedLate := regexp.MustCompile(`"ts":"[^"]+"`).
		ReplaceAllString(turns, fleettest.Start.Format(`"ts":"`+time.RFC3339+`"`))
	traced, transcribed := early.Trace()+late.Trace(), early.Transcript()+late.Transcript()
	for name, files := range map[string]pt.Files{
		"in every form":                 {signals: turns, trace: traced, transcript: transcribed},
		"the archive is behind git":     {signals: turns, trace: early.Trace(), transcript: early.Transcript()},
		"git is behind the archive":     {signals: early.Turn(), transcript: transcribed},
		"the trace is behind git":       {signals: turns, trace: early.Trace()},
		"hooks were installed half way": {signals: late.Turn(), trace: late.Trace(), transcript: transcribed},
		"the turns were recorded late": {
			signals: recordedLate, transcript: transcribed,
		},
		"a turn record came back":     {signals: turns + early.Turn()},
		"an earlier version was kept": {transcript: transcribed, transcript + ".~1~": early.Transcript()},
		"only the kept one has a call": {
			transcript: late.Transcript(), transcript + ".~1~.gz": gzipped(early.Transcript()),
		},
		"compressed":              {trace + ".gz": gzipped(traced), transcript + ".gz": gzipped(transcribed)},
		"here and in the archive": {hub.SessionsDir + "/session_20310304.jsonl": traced, trace: traced},
		"unshared signals": {
			pt.TraceDir + "/unshared/session-signals/a.jsonl": early.Turn(),
			hub.UnsharedDir + "/session-signals/b.jsonl":      turns,
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := load(t, pt.New(t, files))
			s := only(t, log)
			require.Equal(t, allCalls, calls(s))
			require.Equal(t, []int{5, 1}, []int{s.Calls, s.Failures})
			require.Len(t, s.Work, 1)
			// Only the calls that turn records have seen count against an item.
			seen := map[string]int{"hooks were installed half way": 1, "git is behind the archive": 3}
			require.Equal(t, cmp.Or(seen[name], 4), s.Work[0].BeforeCommit)
			require.Equal(t, []string{"a.py", "b.py"}, s.Edited)
			require.Empty(t, log.Damage)
		})
	}
}

func TestTheActiveItemOutranksWhatPromptsMention(t *testing.T) {
	mention := early
	mention.WRK = "WRK-9"
	s := only(t, load(t, pt.New(t, pt.Files{signals: early.Turn(), transcript: mention.Transcript()})))
	require.Equal(t, [][]string{{"WRK-1"}}, s.Contexts)
}

func oldTrace(session string, calls ...string) (lines string) {
	for i, call := range calls {
		for _, hook := range []string{"pre", "post"} {
			stamp := early.Start.Add(time.Duration(max(i, 1)+1) * time.Second).Format(time.RFC3339)
			lines += fmt.Sprintf(`{"ts":%q,"epoch":1,"hook":%q%s,"project":"hub",%s}`+"\n", stamp, hook, session, call)
		}
	}
	return lines
}

func TestTheOldTraceHasEachCallTwiceAndEscapesNothing(t *testing.T) {
	const read = `"tool":"Read","file":"C:\temp\new.py"`
	old := oldTrace("", read, read, `"tool":"Bash","cmd":"git commit -m "a \ b""`)
	log := load(
		t,
		pt.New(t,
			pt.Files{hub.ArchiveDir + "/beta/session_20310304.jsonl": old, pt.TraceDir + "/session_20310304.jsonl.~1~": old}),
	)
	s := only(t, log)
	require.Equal(t, "Read new.py, Read new.py, Bash git", calls(s))
	require.True(t, s.Pooled)
	require.Empty(t, log.Damage)
}

func TestATranscriptReplacesTheOldTraceOfItsSession(t *testing.T) {
	old := oldTrace(`,"session_id":"s1"`, `"tool":"Read"`, `"tool":"Edit"`, `"tool":"Bash"`, `"tool":"Grep"`)
	require.Equal(t, earlyCalls, calls(only(t, load(t, pt.New(t, pt.Files{trace: old, transcript: early.Transcript()})))))
}

func TestATranscriptReplacesItsDayOfATraceWithoutSessions(t *testing.T) {
	both := []string{
		`"tool":"Read","file":"/srv/hub/a.py"`,
		`"tool":"Edit","file":"/srv/hub/a.py"`,
		`"tool":"Bash","cmd":"pytest"`,
	}
	h := pt.New(t, pt.Files{trace: oldTrace("", both...), transcript: early.Transcript()})
	require.Equal(t, earlyCalls, calls(only(t, load(t, h))))

	h.Write(hub.ArchiveDir+"/gamma/session_20310304.jsonl", oldTrace("", both[1]))
	pooled := load(t, h).Sessions[1]
	require.Equal(t, "gamma: Edit a.py", pooled.Machine+": "+calls(pooled))
}

func TestLearnSeesASessionThatIsNeitherPushedNorArchived(t *testing.T) {
	h := pt.New(t, pt.Files{signals: early.Turn()})
	for _, turn := range []string{early.Turn(), late.Turn()} {
		require.NoError(t, records.AddToOutbox(h.Open(), signals, []byte(strings.TrimSpace(turn))))
	}
	require.NoError(
		t,
		records.AddToOutbox(h.Open(), hub.CorrectionsDir+"/session_20310304.jsonl", []byte(`{"file":"a.py"}`)),
	)
	live := strings.ReplaceAll(pt.Session{ID: "s2", Calls: "Grep"}.Transcript(), "/srv/hub", filepath.ToSlash(h.Dir))
	h.Write("no-home/.claude/projects/hub/s2.jsonl", live)

	require.Equal(t, earlyCalls, calls(only(t, load(t, h))), "the nightly reads only what was sent")
	log := loadWith(t, h, source.Options{Unsent: true})
	require.Equal(t, []string{allCalls, "Grep"}, pie.Map(log.Sessions, calls))
	require.Equal(t, 2, log.Signals.Records)
	require.Equal(t, 1, h.Learn().CorrectionsPerWeek[0])
}

func TestAFileFromBeforeTheWindowIsNotRead(t *testing.T) {
	written := time.Date(2020, time.March, 4, 12, 0, 0, 0, time.UTC)
	old := pt.Session{ID: "s1", Start: written.Add(-time.Hour), Calls: "Grep"}
	h := pt.New(t, pt.Files{transcript: old.Transcript() + "torn\n"})
	require.NoError(t, os.Chtimes(filepath.Join(h.Dir, transcript), written, written))
	h.Now = written.Add(2 * source.Horizon)

	log := load(t, h)
	require.Empty(t, log.Sessions)
	require.Empty(t, log.Damage)
	require.Equal(t, source.Source{Files: 1, Newest: written}, log.Raw)
	require.Equal(t, written, log.LastSeen["beta"])
	require.Equal(t, "Grep", calls(only(t, loadWith(t, h, source.Options{AllHistory: true}))))

	resumed := pt.Session{ID: "s1", Start: h.Now.Add(-time.Hour), Calls: "Glob"}
	h.Write(transcript, old.Transcript()+resumed.Transcript())
	require.Equal(t, "Grep, Glob", calls(only(t, load(t, h))))
}

func TestMemoryFollowsTheCallsAndNotTheirBytes(t *testing.T) {
	held := func(padding int) int64 {
		long := strings.Repeat("x", padding)
		s := pt.Session{ID: "s1", Calls: pt.Numbered(100, "$ cd web && tool%d --fast a.py "+long+"!tool: "+long)}
		h := pt.New(t, pt.Files{transcript: s.Transcript()})
		var with, without runtime.MemStats
		log := load(t, h)
		runtime.GC()
		runtime.GC() // The second collection empties the pools of buffers.
		runtime.ReadMemStats(&with)
		require.Equal(t, 100, only(t, log).Calls)
		runtime.GC()
		runtime.ReadMemStats(&without)
		return int64(with.HeapAlloc) - int64(without.HeapAlloc)
	}
	require.Less(t, held(20<<10), held(10)+200<<10)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"blank lines":      func(s string) string { return strings.ReplaceAll(s, "\n", "\n\n  ") },
		"joined":           func(s string) string { return strings.ReplaceAll(s, "\n", "") },
		"no final newline": strings.TrimSpace,
		"spaced dates": func(s string) string {
			return strings.ReplaceAll(s, early.Start.Format("02T"), early.Start.Format("02 "))
		},
		"UTF-16": func(s string) string {
			var out []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				out = append(out, byte(unit), byte(unit>>8))
			}
			return string(out)
		},
		"pretty-printed": func(s string) string {
			var out bytes.Buffer
			for line := range strings.Lines(s) {
				require.NoError(t, json.Indent(&out, []byte(line), "", "  "))
			}
			return out.String()
		},
	} {
		for file, content := range map[string]string{
			signals:    early.Turn() + late.Turn(),
			trace:      early.Trace() + late.Trace(),
			transcript: early.Transcript() + late.Transcript(),
		} {
			log := load(t, pt.New(t, pt.Files{file: save(content)}))
			require.Empty(t, log.Damage, "%s: %s", name, file)
			require.Equal(t, allCalls, calls(only(t, log)), "%s: %s", name, file)
			require.Equal(t, strings.Count(content, "\n"), log.Signals.Records+log.Raw.Records, "%s: %s", name, file)
		}
	}
}

func TestDamageIsNamedAndCostsOnlyItself(t *testing.T) {
	cut := gzipped(pt.Session{ID: "s1", Calls: pt.Repeat(200, "Grep")}.Trace())
	h := pt.New(t, pt.Files{
		transcript: early.Transcript() + "<<<<<<< HEAD\n" + `{"type":"user","message":{"content":"to` + "\n" +
			late.Transcript(),
		trace: `{"v":2,"tool":"Read","ts":"2031-03-04"}` + "\n",
		signals: `{"event":"summary",""ok":2""}` + "\n" + `{"v":2,"event":"turn","ts":"` + early.Start.Format(
			time.RFC3339) + `"}` + "\n{}\n",
		pt.TraceDir + "/cut.jsonl.gz": cut[:5],
	})
	for range 2 {
		log := load(t, h)
		require.Equal(t, allCalls, calls(only(t, log)))
		require.Equal(t, source.Source{Files: 1, Records: 1, Damaged: 2, Newest: early.Start}, log.Signals)
		const newer = "the record has version 2, and this hubsync reads version 1: " +
			"it was written by a newer hubsync; upgrade hubsync"
		require.Equal(t, fmt.Sprint([]string{
			signals + ":1: not a JSON object",
			signals + ":2: " + newer,
			shownTranscript + ":8: git conflict marker",
			shownTranscript + ":9: not a JSON object",
			"beta/hub/cut.jsonl.gz: could not be read to its end: unexpected EOF",
			"beta/hub/session_20310304_beta.jsonl:1: " + newer,
		}), fmt.Sprint(log.Damage))
	}
}

func TestALineOf25MBPassesAndOnePastTheLimitIsSkipped(t *testing.T) {
	padded := func(s string, megabytes int) string {
		return strings.Replace(s, `"old_string":"`, `"content":"`+strings.Repeat("x", megabytes<<20)+`","old_string":"`, 1)
	}
	log := load(t, pt.New(t, pt.Files{transcript: padded(early.Transcript(), 25) + padded(late.Transcript(), 64)}))
	require.Equal(t, earlyCalls+", Bash git", calls(only(t, log)))
	require.Equal(t, "["+shownTranscript+":9: skipped: the line is longer than the limit of 64 MB]",
		fmt.Sprint(log.Damage))
}

func TestThePrimarysArchiveMayBeALinkToItsOwnSessions(t *testing.T) {
	h := pt.New(t, pt.Files{
		hub.SessionsDir + "/session_20310304.jsonl":  early.Trace(),
		hub.ArchiveDir + "/.hubsync/partial/x.jsonl": "{",
	})
	fleettest.Symlink(t, "../sessions", filepath.Join(h.Dir, hub.ArchiveDir, "alpha"))
	log := load(t, h)
	require.Equal(t, 1, log.Raw.Files)
	require.Equal(t, "alpha", only(t, log).Machine)
}

func TestUnsharedCorrectionsAreHandedOver(t *testing.T) {
	h := pt.New(t, pt.Files{
		hub.UnsharedDir + "/corrections/a.jsonl":          "own",
		pt.TraceDir + "/unshared/corrections/b.jsonl.gz":  gzipped("archived"),
		pt.TraceDir + "/unshared/session-signals/c.jsonl": "",
	})
	var got []string
	damage, err := source.Unshared(t.Context(), h.Open(), hub.CorrectionsDir, func(_, machine string, content []byte) {
		got = append(got, machine+" "+string(content))
	})
	require.NoError(t, err)
	require.Empty(t, damage)
	require.Equal(t, []string{"alpha own", "beta archived"}, got)
	require.Empty(t, load(t, h).Damage)
}

func TestNoPrivateTextLeavesATranscript(t *testing.T) {
	const work = "Skill review, Read a.py, Edit a.py:low, $ pytest!, Edit a.py:low, $ curl!, Edit a.py:low, " +
		"$ helm, $ scripts/x.sh, Write ../PRIVATE/b.py,"
	var sessions []pt.Session
	for _, id := range []string{"s1", "s2", "s3"} {
		sessions = append(sessions, pt.Session{ID: id, WRK: "WRK-1", Calls: work + pt.Repeat(5, "Read ../PRIVATE/b.py")})
	}
	h := pt.New(t, pt.Transcripts(sessions...))
	h.Now = h.Now.AddDate(0, 0, int(7-h.Now.Weekday())%7)
	report := h.Learn()
	require.NotEmpty(t, pt.Subjects(report, "brittle-function"))
	printed, err := json.Marshal(report)
	require.NoError(t, err)
	require.NotContains(t, string(printed), pt.Private)
	require.NoError(t, fs.WalkDir(os.DirFS(h.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if !entry.IsDir() && !hub.Within(name, hub.ArchiveDir, hub.StateDir+"/.hubsync") {
			require.NotContains(t, h.Read(name), pt.Private, name)
		}
		return err
	}))
}

func TestTranscriptsOfTheRealClient(t *testing.T) {
	samples := os.DirFS("../../../../shared/samples/claude-code/transcripts")
	if _, err := fs.Stat(samples, "."); err != nil {
		t.Skip("there are no samples beside the project")
	}
	h := pt.New(t, pt.Files{hub.ConfigFile: pt.Config + "machines: {beta: {root: /home/dev/hub}}\n"})
	require.NoError(t, os.CopyFS(filepath.Join(h.Dir, hub.ArchiveDir, "beta/transcripts/-home-dev-hub"), samples))
	log := loadWith(t, h, source.Options{AllHistory: true})
	require.Empty(t, log.Damage)
	require.Len(t, log.Sessions, 3)

	basic, afterClear := log.Sessions[0], log.Sessions[2]
	require.Equal(
		t,
		"Read notes.md, Edit notes.md, Write todo.md, Bash echo, Bash ls file-not-found, Edit notes.md edit-no-match, "+
			"Read missing.md file-not-found, Agent, Read notes.md",
		calls(basic),
	)
	require.NotEmpty(t, basic.Steps[8].Agent)
	require.Equal(t, [][]string{{"WRK-101"}}, basic.Contexts)
	require.True(t, afterClear.Cleared)
	require.Equal(t, []string{"checklist", "review"}, afterClear.Skills)
	require.Equal(t, [][]string{{"WRK-7"}}, afterClear.Contexts)
}
