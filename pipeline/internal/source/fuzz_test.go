package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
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
	h := &hub.Hub{}
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(name, data, 0o600))
		l := &loader{Options: Options{Hub: h}, gate: project.NewGate(h.Env, nil), inputs: map[string]*sessionInput{}}
		for _, agent := range []*transcript.Agent{transcript.AgentIn("transcripts"), nil} {
			listed := transcript.File{Agent: agent, Path: name, Name: filepath.Base(name), Size: int64(len(data))}
			file := l.readRaw(t.Context(), listed)
			require.NoError(t, file.err)
			l.addParts(file)
		}
		now := time.Now().AddDate(100, 0, 0)
		for _, s := range parseSignals(name, data, nil, Window{End: now}).signals {
			input := l.inputOf(s.session)
			input.signals = append(input.signals, s)
		}
		for _, input := range l.inputs {
			s := input.build(now)
			listed := 0
			for _, step := range s.Steps {
				require.Positive(t, step.Times)
				require.False(t, files.IsAbsolute(step.File) && strings.Contains(step.File[1:], "/"), step.File)
				listed += step.Times
			}
			require.LessOrEqual(t, listed, s.Calls)
		}
	})
}
