package source

import (
	"bufio"
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var seedRows = []string{
	`{"type":"user","sessionId":"s","timestamp":"2031-03-04T10:00:00.1Z","message":{"content":"<command-name>/clear</command-name> WRK-1"}}`,
	`{"type":"assistant","timestamp":"2031-03-04","cwd":"C:\\hub","message":{"content":[{"type":"tool_use","id":"1","name":"Edit","input":{"file_path":"a.py","old_string":"x"}}]}}` + "\n" +
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":[{"text":"no"}]}]},"toolUseResult":{"originalFile":"def f():\n x"}}`,
	`{"v":1,"ts":"2031-03-04","session_id":"s","tool":"Bash","run":"git","kind":"commit","wrk":"WRK-1"}`,
	`{"ts":"2031-03-04","hook":"pre","tool":"Bash","cmd":"echo "a""}`,
	`{"v":1,"event":"turn","ts":"2031-03-04","session_id":"s","tool_calls":3,"calls_before_commit":{"WRK-1":2},"steps":[{"tool":"Read","times":2}]}`,
	"{\n \"a\": [1, {\"b\": \"\\\\\\\"\"}]\n}",
}

func FuzzAnyFileMakesConsistentSessions(f *testing.F) {
	for _, row := range seedRows {
		f.Add([]byte(row + "\n" + row))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, d := rawFile{name: "session_20310304.jsonl"}, &digest{}
		rows := newRowReader(file, d, keywords{})
		lines := &lineReader{
			in:      bufio.NewReaderSize(bytes.NewReader(data), 64),
			long:    &longLines{},
			record:  rows.record,
			damaged: d.noteDamage,
		}
		_, err := lines.read(t.Context())
		require.NoError(t, err)
		rows.close(true)

		var packed encoder
		d.encode(&packed)
		a := &accounts{}
		for _, s := range decodeDigest(&decoder{rest: packed}).streams {
			a.streams = append(a.streams, fileStream{s, &file})
		}
		for _, s := range readSignals(file.name, data, span{now: time.Now().AddDate(100, 0, 0)}).signals {
			a.signals = append(a.signals, &s)
		}
		if s := (&merger{now: math.MaxInt64}).merge(a); s != nil {
			listed := 0
			for _, step := range s.Steps {
				require.Positive(t, step.Times)
				listed += int(step.Times)
			}
			require.LessOrEqual(t, listed, s.Calls)
		}
	})
}

func FuzzAnyCacheIsSafeToRead(f *testing.F) {
	w := &streamWriter{stream: &stream{}, numbers: map[string]int{}}
	w.add(&fact{wrk: "WRK-1"}, 1, 2, 3)
	seed := make(encoder, 8)
	seed.text("a.jsonl")
	(&digest{streams: []*stream{w.stream}}).encode(&seed)
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, d := range (cache{}).decode(data) {
			for _, s := range d.streams {
				require.LessOrEqual(t, len(new(unpacker).unpack(nil, s, &name)), len(s.packed))
			}
		}
	})
}
