package machines

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

func homeWith(t *testing.T, files map[string]string) hub.Env {
	if version, _ := exec.Command("ssh", "-V").CombinedOutput(); !strings.HasPrefix(string(version), "OpenSSH") {
		t.Skip("needs OpenSSH's client, which reads the config")
	}
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, ".ssh", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(content, "HOME", home)), 0o600))
	}
	return hub.Env{Home: home, SSHConfig: filepath.Join(home, ".ssh", "config")}
}

func TestTheConfigIsReadAsSSHReadsIt(t *testing.T) {
	for _, test := range []struct{ name, config, want string }{
		{"the first value wins", "Host beta\n Port 1\nHost *\n Port 2\n User me", "me@beta:1"},
		{"equals signs, case, quotes and comments",
			"# note\n\nHOST=\"beta\" b\n\thostname = Lab.Example # note\n user \"m e\"\n", "m e@lab.example:22"},
		{"CRLF", "Host beta\r\n User me\r\n Port 3\r\n", "me@beta:3"},
		{"patterns and negation", "Host * !be?a\n Port 1\nHost b*\n User me\n HostName %h.lan", "me@beta.lan:22"},
		{"includes, in order and only where they apply",
			"Host other\n Include HOME/.ssh/never\nHost *\nInclude HOME/.ssh/conf.d/*\nPort 9", "first@beta:9"},
		{"Match on the real name",
			"Host beta\n HostName lab\nMatch host lab,x originalhost beta\n User me\nMatch !user me\n Port 1", "me@lab:22"},
		{"Match final", "Match final host lab\n Port 4\nMatch all\n HostName lab\n User me", "me@lab:4"},
	} {
		t.Run(test.name, func(t *testing.T) {
			env := homeWith(t, map[string]string{
				"config":         test.config,
				"never":          "User never",
				"conf.d/.hidden": "User hidden",
				"conf.d/a":       "User first\nHost other",
				"conf.d/b":       "User second",
			})
			h, err := resolve(t.Context(), env, "beta")
			require.NoError(t, err)
			assert.Equal(t, test.want, h.user()+"@"+h.address())
			assert.Empty(t, h.beyondDirect())
		})
	}
}

func TestPathsInTheConfigFollowTheGivenHome(t *testing.T) {
	env := homeWith(t, map[string]string{
		"config": "IdentityFile ~/%r-%h\nIdentityFile \"/keys/m e\"\nUserKnownHostsFile ~/.ssh/known \"/hosts/m e\"",
	})
	h, err := resolve(t.Context(), env, "me@beta:2222")
	require.NoError(t, err)
	assert.Equal(t, []string{env.Home + "/me-beta", "/keys/m e"}, h.identityFiles())
	assert.Equal(t, []string{env.Home + "/.ssh/known", "/hosts/m e"}, h.userKnownHosts())
	assert.Equal(t, "beta:2222", h.address())
}

func TestOnlyANameThatAHostLineSpellsOutIsAnAlias(t *testing.T) {
	env := homeWith(t, map[string]string{"config": "Host desk lab\n User me\nHost *\n HostName %h.lan\n LogLevel QUIET"})
	for name, want := range map[string]bool{"desk": true, "lab": true, "laptop": false} {
		assert.Equal(t, want, HasAlias(env, name), name)
	}
}

func TestWhatOnlySSHCanDecideIsLeftToIt(t *testing.T) {
	for config, want := range map[string]string{
		"Match exec true\n Compression yes": "Compression", "Match exec false\n Compression yes": "",
		"ProxyCommand none": "", "ProxyJump gate\nProxyCommand nc %h %p": "",
		"SendEnv LANG LC_*": "", "SendEnv TOKEN": "SendEnv", "ProxyCommand false": "ProxyCommand",
	} {
		h, err := resolve(t.Context(), homeWith(t, map[string]string{"config": config}), "beta")
		require.NoError(t, err)
		assert.Equal(t, want, h.beyondDirect(), config)
	}
}

func TestBadTargetsAndConfigsAreNamed(t *testing.T) {
	env := homeWith(t, map[string]string{"config": "Port none-at-all"})
	for target, problem := range map[string]string{
		"-V": "not an SSH host", "a;b": "not an SSH host", "me@": "not an SSH host",
		"beta:/srv": "port of", "beta": "line 1",
	} {
		_, err := resolve(t.Context(), env, target)
		assert.ErrorContains(t, err, problem, target)
	}
}
