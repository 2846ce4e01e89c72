package setup_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// become makes this process the machine's, since git and ssh read their settings from the environment.
// A stand-in keeps the developer's own Claude Code and scheduler out of the test.
func become(t *testing.T, m *fleettest.Machine) hub.Env {
	t.Helper()
	tools := t.TempDir()
	for _, name := range []string{"claude", "crontab"} {
		fleettest.WriteScript(t, filepath.Join(tools, name), "")
	}
	fleettest.WriteScript(t, filepath.Join(tools, "schtasks"), "exit 1") // there is no such task
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", m.Home)
	t.Setenv("USERPROFILE", m.Home)
	return hub.Env{Hostname: m.Name, Home: m.Home, SSHConfig: m.SSHConfig(), Now: func() time.Time { return m.Now }}
}

// join runs in the machine's checkout, without a schedule.
func join(t *testing.T, m *fleettest.Machine, options setup.JoinOptions) (*setup.Joined, error) {
	t.Helper()
	options.NoSchedule = true
	if options.Announce == nil {
		options.Announce = func(string) {}
	}
	return setup.Join(t.Context(), become(t, m), m.Dir, options)
}

func mustJoin(t *testing.T, m *fleettest.Machine, options setup.JoinOptions) *setup.Joined {
	t.Helper()
	joined, err := join(t, m, options)
	require.NoError(t, err)
	return joined
}

// emptyRepository returns the path of a new bare repository beside the fleet's.
func emptyRepository(f *fleettest.Fleet, name string) string {
	path := filepath.Join(f.Dir, name)
	f.Origin().Git("init", "--quiet", "--bare", path)
	return path
}
