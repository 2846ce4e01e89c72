package clienttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// codexClient prepares `codex exec`, which is Codex without its terminal interface. The last argument is the prompt.
func codexClient(m *fleettest.Machine, model *api, args ...string) *exec.Cmd {
	options := []string{
		"exec", "-c", "model=gpt-5.2-codex", "-c", "sandbox_mode=danger-full-access", "-c", "model_provider=scripted",
		"-c", "model_providers.scripted={name='scripted', wire_api='responses', base_url='" + model.url + "/v1'}",
	}
	return m.Command(os.Getenv("HUBSYNC_TEST_CODEX"), slices.Concat(options, args)...)
}

// codexHooks asks Codex for the hooks that it knows.
func codexHooks(t *testing.T, m *fleettest.Machine) []gjson.Result {
	server := m.Command(os.Getenv("HUBSYNC_TEST_CODEX"), "app-server")
	requests, err := server.StdinPipe()
	require.NoError(t, err)
	answers, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	fmt.Fprintf(requests, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
{"id": 2, "method": "hooks/list", "params": {"cwds": [%q]}}
`, m.Dir)
	for lines := bufio.NewScanner(answers); lines.Scan(); {
		if answer := gjson.Parse(lines.Text()); answer.Get("id").Int() == 2 {
			return answer.Get("result.data.0.hooks").Array()
		}
	}
	require.Fail(t, "Codex did not list its hooks")
	return nil
}

// trustCodexHooks stores what Codex stores when its user trusts every new hook.
func trustCodexHooks(t *testing.T, m *fleettest.Machine) {
	for _, hook := range codexHooks(t, m) {
		if hook.Get("trustStatus").Str != "trusted" {
			m.Append(filepath.Join(m.Home, ".codex", "config.toml"),
				fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Get("key").Str, hook.Get("currentHash").Str))
		}
	}
}

func (a *api) answerCodex(w http.ResponseWriter, body []byte) {
	input := gjson.GetBytes(body, "input")
	id, use := a.next(input, input.Get(`#.content`).Raw, count(input, `#(type=="function_call")#`))
	item := object{
		"type": "message", "role": "assistant", "id": fmt.Sprint("msg_", id),
		"content": []object{{"type": "output_text", "text": fmt.Sprint("Answer ", id)}},
	}
	if use != nil {
		item = object{"type": "function_call", "call_id": fmt.Sprint("call_", id), "name": use.name}
		arguments := use.input
		if use.name == "Bash" {
			item["name"], arguments = "exec_command", object{"cmd": use.input["command"], "login": false}
		}
		if namespace, name, found := strings.Cut(use.name, "."); found {
			item["namespace"], item["name"] = namespace, name
		}
		encoded, _ := json.Marshal(arguments)
		item["arguments"] = string(encoded)
	}
	usage := object{"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": fmt.Sprint("resp_", id)}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": fmt.Sprint("resp_", id), "usage": usage}})
}
