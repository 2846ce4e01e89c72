package clienttest

import (
	"encoding/json"
	"os"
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

func TestACodexForkOfAnotherMachineIsResumedWithItsParent(t *testing.T) {
	alpha, beta := twoMachines(t)
	model := newAPI(t, map[string][]toolUse{"low tide": nil})
	codex := func(m *fleettest.Machine, args ...string) { m.Must(codexClient(m, model, args...)) }
	codex(beta, "when is low tide?")
	original := gjson.Get(beta.MustRun("sessions", "list", "--json", "--local"), "sessions.0.id").Str
	codex(beta, "fork", original, "and tomorrow?")
	id, argv := resumeNewest(t, alpha)
	require.NotEqual(t, original, id)

	codex(alpha, append(argv[1:], "and high tide?")...)
	require.Regexp(t, `(?s)when is low tide\?.*Answer 1.*and tomorrow\?.*Answer 2.*and high tide\?`,
		model.seen("low tide")[2])
	sessions := gjson.Get(alpha.MustRun("sessions", "list", "--json"), "sessions")
	require.Equal(t, `["alpha","beta","beta"]`, sessions.Get("#.machine").Raw)
}
