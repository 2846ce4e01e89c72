package clienttest

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

func TestAnMCPSearchReturnsASessionOfAnotherMachine(t *testing.T) {
	alpha, f := newMachine(t, "nextai")
	const config = "version: 1\nprimary: alpha\nmachines: {alpha: {ssh: alpha, root: %q}, beta: {}}\n"
	alpha.Write(hub.ConfigFile, fmt.Sprintf(config, alpha.Dir))
	alpha.Commit("Add beta")
	alpha.Git("push", "--quiet")
	beta := f.Clone("beta")
	alpha.InstallHubsync()
	alpha.ServeSSH().Authorize(beta)
	model := newAPI(t, map[string][]toolUse{
		"FIRST": {{"Bash", object{"command": "echo the tide gauge reads $((6 * 7)) metres"}}},
		"LATER": {{"mcp__hubsync__search_sessions", object{"query": "tide gauge"}}},
	})
	converse(alpha, model, "FIRST read the instrument")

	claude := os.Getenv("HUBSYNC_TEST_CLIENT")
	beta.Must(beta.Command(claude, "mcp", "add", "--scope", "user", "hubsync", "--", "hubsync", "mcp"))
	beta.Must(client(beta, model, "LATER what did the tide gauge read?", "mcp__hubsync"))
	answer := model.seen("LATER")[1]
	require.Contains(t, answer, "1 session in the project \"hub\"", "the calling session has the words too")
	require.Regexp(t, `(?s)<transcript_data>.* · alpha · hub · .*the tide gauge reads 42 metres`, answer)
}
