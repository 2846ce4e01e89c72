package doctor

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// published returns the primary of a hub with that config.
func published(t *testing.T, config string) *fleettest.Machine {
	t.Helper()
	desk := fleettest.New(t, "desk").Machine("desk")
	desk.Write(hub.ConfigFile, "version: 1\nprimary: desk\n"+config)
	desk.Commit("Set up hubsync")
	desk.Git("push", "--quiet")
	return desk
}

func TestAPublicHubFailsUntilTheUserAcceptsIt(t *testing.T) {
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
	}))
	defer forge.Close()
	desk := published(t, "")
	found, advice := adviseOnReaders(t.Context(), desk.Hub())
	assert.Empty(t, append(found, advice...))

	desk.Git("remote", "set-url", "origin", forge.URL+"/hub.git")
	h := desk.Hub()
	found, _ = adviseOnReaders(t.Context(), h)
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Next, "make the repository private")

	h.Membership.Public = true
	found, advice = adviseOnReaders(t.Context(), h)
	assert.Empty(t, found)
	assert.Len(t, advice, 1)
}

func TestOnlyAMachineThatNobodyVouchedForMixesOwners(t *testing.T) {
	desk := published(t,
		"machines:\n  work: {email: me@work.example}\n  visitor: {guest: true}\n  old: {}\n  laptop: {}\n")
	for machine, email := range map[string]string{
		"work": "me@work.example", "visitor": "v@elsewhere.example", "old": "o@elsewhere.example",
		"laptop": "OWNER@fleet.example",
	} {
		desk.Git("-c", "user.email="+email, "commit", "--allow-empty", "-qm", "chore: session learnings from "+machine)
	}
	desk.Git("push", "--quiet")

	found, advice := adviseOnOwner(t.Context(), desk.Hub())
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Message, "old has another git e-mail, o@elsewhere.example")
	require.Len(t, advice, 1)
	assert.Contains(t, advice[0].Message, "visitor is a guest")
}

func TestANewPrimaryFailsAndOtherChangesAreAdvice(t *testing.T) {
	h := published(t, "").Hub()
	require.NoError(t, h.UseConfig([]byte("version: 1\nprimary: spare\nprojects: {api: {remote: /srv/api.git}}\n")))

	found, advice := adviseOnConsent(t.Context(), h)
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Message, "makes spare the primary")
	require.Len(t, advice, 1)
	assert.Contains(t, advice[0].Message, "lists the project api")
}

func TestSettingsThatClaudeCodeRejects(t *testing.T) {
	for content, want := range map[string]string{
		"{\n  // mine\n}": "line 2 is not valid JSON",
		`{"hooks": {"Stop": [{}, {"matcher": ["Edit"]}]}}`: "a matcher of hooks.Stop must be text",
		`[]`:                                "it must be a JSON object",
		`{"permissions": {"deny": "Bash"}}`: "permissions.deny must be a list",
		`{"cleanupPeriodDays": 0}`:          "cleanupPeriodDays must be a whole number above 0",
	} {
		require.ErrorContains(t, checkSettings([]byte(content)), want)
	}
	require.NoError(t, checkSettings([]byte(`{"cleanupPeriodDays": 90, "hooks": {"Stop": [{}, {"matcher": ""}]}}`)))
}

func TestAnAdministratorsSettingThatStopsTheHookIsNamed(t *testing.T) {
	const ours = `"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "hubsync hook"}]}]}`
	managed, own := filepath.Join(t.TempDir(), "managed-settings.json"), filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.WriteFile(own, []byte(`{"disableAllHooks": false, "allowManagedHooksOnly": true}`), 0o600))
	for content, key := range map[string]string{
		`{"disableAllHooks": true}`:                     "disableAllHooks",
		`{"allowManagedHooksOnly": true}`:               "allowManagedHooksOnly",
		`{"allowManagedHooksOnly": true, ` + ours + `}`: "",
		`{}`: "",
	} {
		require.NoError(t, os.WriteFile(managed, []byte(content), 0o600))
		found := hooksDisabled([]string{managed}, []string{own})
		if key == "" {
			assert.Empty(t, found, content)
			continue
		}
		require.Len(t, found, 1, content)
		assert.Contains(t, found[0].Message, managed+" sets "+key)
		assert.Contains(t, found[0].Next, "administrator")
	}
}
