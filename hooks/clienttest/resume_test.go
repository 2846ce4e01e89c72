package clienttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// twoMachines returns the primary and another machine, each with the hub under a path of its own.
func twoMachines(t *testing.T) (alpha, beta *fleettest.Machine) {
	alpha, f := newMachine(t, "nexus")
	beta = f.Clone("beta")
	beta.ServeSSH().Authorize(alpha)
	alpha.Append(hub.ConfigFile, "machines:\n  beta: {ssh: beta, root: "+beta.Dir+"}\n")
	return alpha, beta
}

// resumeNewest archives the fleet's sessions, and returns the id of the newest and the command that resumes it.
func resumeNewest(t *testing.T, m *fleettest.Machine) (id string, argv []string) {
	m.MustRun("archive", "pull")
	id = gjson.Get(m.MustRun("sessions", "list", "--json"), "sessions.0.id").Str
	var plan struct {
		Dir  string   `json:"dir"`
		Argv []string `json:"argv"`
	}
	require.NoError(t, json.Unmarshal([]byte(m.MustRun("sessions", "resume", id[:18], "--print", "--json")), &plan))
	require.Equal(t, m.Dir, plan.Dir)
	return id, plan.Argv
}

func TestASessionOfAnotherMachineIsResumedAsAFork(t *testing.T) {
	alpha, beta := twoMachines(t)
	model := newAPI(t, map[string][]toolUse{"HARBOUR": {{"Bash", object{"command": "echo low tide at noon"}}}})
	converse(beta, model, "HARBOUR when is low tide?")
	id, argv := resumeNewest(t, alpha)

	client := alpha.Command(os.Getenv("HUBSYNC_TEST_CLIENT"), append(argv[1:], "-p", "and high tide?")...)
	client.Env = append(client.Env, "ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL="+model.url,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	alpha.Must(client)

	requests := model.seen("HARBOUR")
	require.Regexp(t, `(?s)when is low tide\?.*low tide at noon.*and high tide\?`, requests[len(requests)-1])
	sessions := gjson.Get(alpha.MustRun("sessions", "list", "--json"), "sessions")
	require.Equal(t, `["alpha","beta"]`, sessions.Get("#.machine").Raw)
	require.Equal(t, id, sessions.Get("1.id").Str)
	require.Equal(t, `[0,1]`, sessions.Get("#.calls").Raw, "the fork's copy of the call is not counted again")
}

// codexAPI stands in for the model behind Codex CLI. It answers each request with a few words.
type codexAPI struct {
	mu     sync.Mutex
	inputs []string
}

func (a *codexAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.URL.Path != "/v1/responses" {
		http.NotFound(w, r)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inputs = append(a.inputs, textOf(gjson.GetBytes(body, "input")))
	n := len(a.inputs)
	usage := object{"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
	response := object{"id": fmt.Sprint("resp_", n), "usage": usage}
	reply := object{
		"type": "message", "role": "assistant", "id": fmt.Sprint("msg_", n),
		"content": []object{{"type": "output_text", "text": fmt.Sprint("Answer ", n)}},
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "response.created", "response": object{"id": response["id"]}},
		{"type": "response.output_item.done", "item": reply},
		{"type": "response.completed", "response": response},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}

func TestACodexForkOfAnotherMachineIsResumedWithItsParent(t *testing.T) {
	if os.Getenv("HUBSYNC_TEST_CODEX") == "" {
		t.Skip("needs Codex CLI; run `make test-client`")
	}
	alpha, beta := twoMachines(t)
	model := &codexAPI{}
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	// exec is the same Codex without its terminal interface.
	codex := func(m *fleettest.Machine, args ...string) {
		m.Write(filepath.Join(m.Home, ".codex", "config.toml"), "model_provider = 'scripted'\n"+
			"[model_providers.scripted]\nname = 'scripted'\nwire_api = 'responses'\nbase_url = '"+server.URL+"/v1'\n")
		m.Must(m.Command(os.Getenv("HUBSYNC_TEST_CODEX"), slices.Insert(args, 0, "exec")...))
	}
	codex(beta, "when is low tide?")
	original := gjson.Get(beta.MustRun("sessions", "list", "--json", "--local"), "sessions.0.id").Str
	codex(beta, "fork", original, "and tomorrow?")
	id, argv := resumeNewest(t, alpha)
	require.NotEqual(t, original, id)

	codex(alpha, append(argv[1:], "and high tide?")...)
	require.Regexp(t, `(?s)when is low tide\?.*Answer 1.*and tomorrow\?.*Answer 2.*and high tide\?`,
		model.inputs[len(model.inputs)-1])
	sessions := gjson.Get(alpha.MustRun("sessions", "list", "--json"), "sessions")
	require.Equal(t, `["alpha","beta","beta"]`, sessions.Get("#.machine").Raw)
}
