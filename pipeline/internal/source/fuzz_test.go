package source

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hubpath"
	"hubsync/internal/transcript"
)

var seedRows = []string{
	`{"type":"user","timestamp":"2031-03-04T10:00:00.1Z","message":{"content":"<command-name>/clear</command-name>"}}`,
	`{"type":"assistant","timestamp":"2031-03-04","cwd":"C:\\hub","message":{"content":[{"type":"tool_use","id":"1",` +
		`"name":"Edit","input":{"file_path":"a.py","old_string":"x"}}]}}` + "\n" +
		`{"type":"user","timestamp":"2031-03-04","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]},` +
		`"toolUseResult":{"originalFile":"def f():\n x"}}`,
	`{"v":1,"ts":"2031-03-04","session_id":"s","tool":"Bash","run":"git","kind":"commit","wrk":"WRK-1"}`,
	`{"ts":"2031-03-04","hook":"pre","tool":"Bash","cmd":"echo "a""}`,
	`{"v":1,"event":"turn","ts":"2031-03-04","session_id":"s","tool_calls":3,"calls_before_commit":{"WRK-1":2},` +
		`"steps":[{"tool":"Read","file":"/home/me/a.md","times":2}]}`,
	"{\n \"a\": [1, {\"b\": \"\\\\\\\"\"}]\n}",
}

func FuzzAnyFileMakesConsistentSessions(f *testing.F) {
	for _, row := range seedRows {
		f.Add([]byte(row + "\n" + row))
	}
	name := filepath.Join(f.TempDir(), "session_20310304.jsonl")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(name, data, 0o600))
		a := &accounts{}
		for _, agent := range []*transcript.Agent{transcript.AgentIn("transcripts"), nil} {
			file := transcript.File{Agent: agent, Path: name, Name: filepath.Base(name), Size: int64(len(data))}
			d, _, err := (&loader{}).digestOf(t.Context(), file, nil, knownCalls{})
			require.NoError(t, err)
			a.streams = append(a.streams, d.Streams...)
		}
		for _, s := range readSignals(name, data, span{now: time.Now().AddDate(100, 0, 0)}).signals {
			a.signals = append(a.signals, &s)
		}
		s := (&merger{now: math.MaxInt64}).merge(a)
		if s == nil {
			return
		}
		listed := 0
		for _, step := range s.Steps {
			require.Positive(t, step.Times)
			require.False(t, hubpath.IsAbsolute(step.File) && strings.Contains(step.File[1:], "/"), step.File)
			listed += int(step.Times)
		}
		require.LessOrEqual(t, listed, s.Calls)
	})
}

func FuzzAnyStreamIsSafeToRead(f *testing.F) {
	w := &streamWriter{stream: &stream{}, numbers: map[string]int{}}
	w.add(event{fact: &fact{wrk: "WRK-1"}, key: 1})
	f.Add(w.Packed)
	f.Fuzz(func(t *testing.T, data []byte) {
		require.LessOrEqual(t, len(new(unpacker).unpack(nil, &stream{Packed: data}, "/srv/hub")), len(data))
	})
}
