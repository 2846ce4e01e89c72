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
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, ".ssh", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(content, "HOME", home)), 0o600))
	}
	return hub.Env{Home: home, SSHConfig: filepath.Join(home, ".ssh", "config")}
}

// Where ssh is installed, each case is also put to `ssh -G`.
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
			h, err := resolve(env, "beta")
			require.NoError(t, err)
			assert.Equal(t, test.want, h.user()+"@"+h.address())
			assert.Empty(t, h.beyondDirect())

			if _, err := exec.LookPath("ssh"); err == nil {
				resolved, err := exec.Command("ssh", "-G", "-F", env.SSHConfig, "beta").Output()
				require.NoError(t, err)
				assert.Contains(t, string(resolved), "user "+h.user()+"\nhostname "+h.hostname()+"\nport "+h.port()+"\n")
			}
		})
	}
}

func TestPathsInTheConfigFollowTheGivenHome(t *testing.T) {
	env := homeWith(
		t,
		map[string]string{
			"config": "\ufeffInclude hosts ~/.ssh/more",
			"hosts":  "IdentityFile ~/%r-%h",
			"more":   `IdentityFile "C:\Users\m e\key"`,
		},
	)
	h, err := resolve(env, "me@beta:2222")
	require.NoError(t, err)
	assert.Equal(t, []string{env.Home + "/me-beta", `C:\Users\m e\key`}, h.identityFiles())
	assert.Equal(t, "beta:2222", h.address())
}

func TestWhatOnlySSHCanDecideIsLeftToIt(t *testing.T) {
	for config, want := range map[string]string{
		"Match exec true\n Port 1": "Match exec", "Match host other exec true\n Port 1": "",
		"ProxyCommand none": "", "ProxyJump gate\nProxyCommand nc %h %p": "",
		"CanonicalizeHostname ALWAYS": "CanonicalizeHostname",
	} {
		h, err := resolve(homeWith(t, map[string]string{"config": config}), "beta")
		require.NoError(t, err)
		assert.Equal(t, want, h.beyondDirect(), config)
	}
}

func TestBadTargetsAndConfigsAreNamed(t *testing.T) {
	env := homeWith(t, map[string]string{"config": "Host loop\n Include config"})
	for target, problem := range map[string]string{
		"-V": "not an SSH host", "a;b": "not an SSH host", "me@": "not an SSH host",
		"beta:/srv": "port of", "loop": "includes itself",
	} {
		_, err := resolve(env, target)
		assert.ErrorContains(t, err, problem, target)
	}
}
