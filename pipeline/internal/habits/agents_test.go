package habits_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Each agent wraps a command's output in words of its own, which must not be taken for the error.
func TestCodexAndGeminiMakeTheSameMistake(t *testing.T) {
	const (
		at       = `"timestamp":"2031-03-04T10:00:00Z"`
		problem  = "shopctl: tenant 4 has gone stale"
		codexRun = `{` + at + `,"type":"response_item","payload":{"type":"function_call","name":"exec_command",` +
			`"call_id":"%[1]s","arguments":"{\"cmd\":\"%[2]s\"}"}}` + "\n" +
			`{` + at + `,"type":"response_item","payload":{"type":"function_call_output","call_id":"%[1]s",` +
			`"output":"Chunk ID: x\nWall time: 0.1 seconds\nProcess exited with code %[3]d\nOutput:\n%[4]s"}}` + "\n"
		geminiRun = `{"id":"%[1]s",` + at + `,"type":"gemini","toolCalls":[{"id":"%[1]s","name":"run_shell_command",` +
			`"args":{"command":"%[2]s"},"status":"success","result":[{"functionResponse":{"response":` +
			`{"output":"<untrusted_context>\nOutput: %[4]s\nExit Code: %[3]d\n</untrusted_context>"}}}]}]}` + "\n"
	)
	calls := func(run, id string) string {
		return fmt.Sprintf(run, id+"a", "shopctl sync", 1, problem) +
			fmt.Sprintf(run, id+"b", "shopctl sync --renew", 0, "ok")
	}
	f := newFleet(t)
	for _, id := range []string{"0199aaaa-0000-7000-8000-000000000001", "0199aaaa-0000-7000-8000-000000000002"} {
		f.Write("no-home/.codex/sessions/2031/03/04/rollout-2031-03-04T10-00-00-"+id+".jsonl",
			`{`+at+`,"type":"session_meta","payload":{"id":"`+id+`","cwd":"/srv/shop"}}`+"\n"+calls(codexRun, id))
	}
	f.Write("no-home/.gemini/tmp/shop/.project_root", "/srv/shop")
	f.Write("no-home/.gemini/tmp/shop/chats/session-2031-03-04T10-00-g1.jsonl",
		`{"sessionId":"g1","projectHash":"1","startTime":"2031-03-04T10:00:00Z"}`+"\n"+calls(geminiRun, "g1"))

	found := f.only("repeated-mistake")
	assert.Contains(t, found.Summary, problem)
	assert.Contains(t, found.Summary+found.Fix, "`--renew`")
	assert.Contains(t, found.Fix, "That worked in 3 sessions.")
}
