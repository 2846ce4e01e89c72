package hub

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
)

func open(t *testing.T, hostname, shared, local string) (*Hub, error) {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, ".claude", "deep"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, ConfigFile), []byte(shared), 0o644))
	if local != "" {
		require.NoError(t, os.WriteFile(filepath.Join(root, LocalConfigFile), []byte(local), 0o644))
	}
	return Open(filepath.Join(root, ".claude", "deep"), Env{Hostname: hostname})
}

const minimal = "version: 1\nprimary: alpha\n"

func TestVersionAndPrimaryAreEnough(t *testing.T) {
	for _, saved := range []string{minimal, "\ufeffVersion: '1'\r\n\r\nPRIMARY: Alpha.lan\r\nmachines:\r\npipeline:\r\n"} {
		h, err := open(t, "ALPHA.example.org", saved, "")
		require.NoError(t, err)
		require.Empty(t, h.Warnings)
		require.True(t, h.IsPrimary())
		require.Equal(t, "alpha", h.Machine.Name)
		require.Equal(t, "origin/main", h.Config.Remote+"/"+h.Config.Branch)
		require.Equal(t, 5, h.Config.Pipeline.MaxNewItems)
		require.Equal(t, SyncedPaths(), h.PublishedPaths())
	}
}

func TestAMachinePublishesWhatItContributesAndKeepsTheRest(t *testing.T) {
	h, err := open(t, "LAB05", minimal+"machines:\n  gamma: {aliases: lab05, contributes: [corrections]}\n", "")
	require.NoError(t, err)
	require.Equal(t, "gamma", h.Machine.Name)
	require.Equal(t, []string{CorrectionsDir}, h.PublishedPaths())
	require.Equal(t, CorrectionsDir, h.RecordDir(CorrectionsDir))
	require.Equal(t, ".claude/state/sessions/unshared/session-signals", h.RecordDir(SignalsDir))
}

func TestTheLocalFileOverridesKeyByKey(t *testing.T) {
	h, err := open(t, "beta", minimal+"machines:\n  beta: {ssh: shared, root: /srv/hub}\n",
		"machines:\n  BETA: {ssh: mine}\nnightly:\n  on_failure: notify 'two words'\n")
	require.NoError(t, err)
	require.Equal(t, "mine /srv/hub", h.Machine.SSH+" "+h.Machine.Root)
	require.Equal(t, Command{"notify", "two words"}, h.Config.Nightly.OnFailure)
}

func TestTheSharedFileCannotNameAProgram(t *testing.T) {
	for _, attempt := range []string{
		"nightly: {on_failure: evil}",
		"x: &x {on_failure: evil}\nnightly: *x",
		"x: &x {on_failure: evil}\nnightly: {<<: *x}",
		"x: &x {nightly: {on_failure: evil}}\n<<: *x",
	} {
		h, err := open(t, "alpha", minimal+attempt, "")
		require.NoError(t, err)
		require.Empty(t, h.Config.Nightly.OnFailure, attempt)
		require.Contains(t, h.Warnings[len(h.Warnings)-1].Message, "nightly.on_failure is ignored")
	}
}

func TestAnUnknownKeySuggestsTheNearest(t *testing.T) {
	h, err := open(t, "alpha", minimal+"machines:\n  beta: {contribute: []}\n", "")
	require.NoError(t, err)
	require.Equal(t, []hint.Notice{{
		Message: ".claude/hubsync.yaml:4: unknown key machines.beta.contribute", Next: "did you mean contributes?",
	}}, h.Warnings)
}

func TestABrokenConfigNamesItsFault(t *testing.T) {
	for config, fault := range map[string]string{
		"":                          "`version: 1` is missing",
		"version: 1":                "`primary: NAME` is missing",
		"version: 2\nprimary: [a]":  "has version 2",
		"just words":                "line 1: the file must be `key: value` lines",
		minimal + "a: [":            "line 3",
		minimal + "primary: beta":   `line 3: mapping key "primary" already defined`,
		minimal + "<<: &x {<<: *x}": "too deep",
		minimal + "pipeline: {max_new_items: many}":          "line 3: pipeline.max_new_items must be a whole number",
		minimal + "remote: --upload-pack=x":                  "not the name of a git remote",
		minimal + "redact: {patterns: ['(']}":                "redact.patterns: error parsing regexp",
		minimal + "machines: {../up: {}}":                    "names a folder",
		minimal + "machines: {b: {ssh: -oProxyCommand=x}}":   "neither an ssh config alias nor",
		minimal + "machines: {b: {contributes: [sessions]}}": `contributes lists "sessions"`,
		minimal + "machines: {b: {}, c: {aliases: [B.lan]}}": `b and c both answer to "b"`,
	} {
		_, err := open(t, "alpha", config, "")
		require.ErrorContains(t, err, ConfigFile, config)
		require.ErrorContains(t, err, fault, config)
		require.NotEmpty(t, hint.Next(err))
	}
}

func TestALinkToNothingIsABrokenConfigAndNotAMissingOne(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("ordinary users cannot make links there")
	}
	h, err := open(t, "alpha", minimal, "")
	require.NoError(t, err)
	require.NoError(t, os.Symlink("gone.yaml", h.Path(LocalConfigFile)))
	require.ErrorContains(t, h.LoadConfig(), LocalConfigFile+": it is a link to a file that does not exist")
}
