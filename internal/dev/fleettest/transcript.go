package fleettest

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Transcript appends to a session as Claude Code does. Each row is a second later than the last.
type Transcript struct {
	Path  string
	At    time.Time
	Model string

	t       Failer
	id, dir string
}

// NewTranscript begins, or goes on with, a session that runs in dir for the user with that home folder.
// An id of the form ID/NAME is that of a subagent.
func NewTranscript(t Failer, home, id, dir string, at time.Time) *Transcript {
	name := strings.Replace(id, "/", "/subagents/", 1) + ".jsonl"
	folder := strings.NewReplacer("/", "-", `\`, "-", ":", "-", ".", "-", "_", "-").Replace(dir)
	session, _, _ := strings.Cut(id, "/")
	return &Transcript{
		Path: filepath.Join(home, ".claude", "projects", folder, filepath.FromSlash(name)),
		At:   at, Model: "claude-opus-5", t: t, id: session, dir: dir,
	}
}

type object = map[string]any

// Prompt adds what a person typed.
func (s *Transcript) Prompt(text string) *Transcript {
	return s.row("user", object{"role": "user", "content": text})
}

// Reply adds a request of 10,000 input and 2,000 output tokens, which cost 10 cents with the usual model.
func (s *Transcript) Reply(text string) *Transcript {
	return s.request(object{"type": "text", "text": text})
}

// Run adds such a request that runs a command, and then the command's output.
func (s *Transcript) Run(command, output string) *Transcript { return s.shell(command, output, false) }

// Fail is Run for a command that fails.
func (s *Transcript) Fail(command, output string) *Transcript { return s.shell(command, output, true) }

func (s *Transcript) shell(command, output string, failed bool) *Transcript {
	return s.call("Bash", object{"command": command}, output, failed, time.Second)
}

// Use adds a request that calls any tool, and the output that comes after some time.
func (s *Transcript) Use(tool string, input map[string]any, output string, took time.Duration) *Transcript {
	return s.call(tool, input, output, false, took)
}

func (s *Transcript) call(tool string, input object, output string, failed bool, took time.Duration) *Transcript {
	call := s.newID("toolu_")
	s.request(object{"type": "tool_use", "id": call, "name": tool, "input": input})
	s.At = s.At.Add(took - time.Second)
	result := object{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
	return s.row("user", object{"role": "user", "content": []object{result}})
}

func (s *Transcript) request(block object) *Transcript {
	return s.row("assistant", object{
		"id": s.newID("msg_"), "role": "assistant", "model": s.Model, "content": []object{block},
		"usage": object{"input_tokens": 10_000, "output_tokens": 2_000},
	})
}

func (s *Transcript) newID(prefix string) string {
	return fmt.Sprintf("%s%08x%016x", prefix, crc32.ChecksumIEEE([]byte(s.Path)), s.At.Unix())
}

func (s *Transcript) row(kind string, message object) *Transcript {
	s.t.Helper()
	s.write(object{
		"type": kind, "uuid": s.newID("row-"), "sessionId": s.id, "cwd": s.dir, "timestamp": s.At, "message": message,
	})
	s.At = s.At.Add(time.Second)
	return s
}

// appending keeps the rows of parallel calls whole, as an agent does. Under wine, two appends can overwrite each other.
var appending sync.Mutex

func (s *Transcript) write(fields object) {
	s.t.Helper()
	row, err := json.Marshal(fields)
	must(s.t, err)
	must(s.t, os.MkdirAll(filepath.Dir(s.Path), 0o755))
	appending.Lock()
	defer appending.Unlock()
	file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(s.t, err)
	defer file.Close()
	_, err = file.Write(append(row, '\n'))
	must(s.t, err)
}
