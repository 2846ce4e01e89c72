package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"hubsync/internal/base/hint"
)

// Env is what hubsync takes from the machine it runs on. It is handed down
// rather than read where it is needed, so that one test can be a whole fleet.
type Env struct {
	Hostname  string
	Home      string
	SSHConfig string           // stands in for the user's ssh config, like ssh -F
	Now       func() time.Time // in the machine's local zone

	// Folders that the user moved from their usual place below Home. Read them through the methods.
	CacheHome string // XDG_CACHE_HOME
	DataHome  string // XDG_DATA_HOME

	// Variables are the environment variables of a machine that is not the one this process runs on.
	Variables map[string]string
	inherits  bool // the process's own variables count instead

	Version string // of this build, as its commits tell the fleet; "" leaves it out
}

// SystemEnv returns the real machine, less the HUBSYNC_* stand-ins that are set.
func SystemEnv() (Env, error) {
	env := Env{
		Hostname: os.Getenv("HUBSYNC_MACHINE"),
		// git runs ssh from the hub's root, wherever hubsync was started.
		SSHConfig: pathIn("HUBSYNC_SSH_CONFIG"),
		Now:       time.Now,
		inherits:  true,
		CacheHome: pathIn("XDG_CACHE_HOME"),
		DataHome:  pathIn("XDG_DATA_HOME"),
	}
	// Syncing needs no home, and what does need one reports its lack.
	env.Home, _ = os.UserHomeDir()
	if env.Hostname == "" {
		name, err := os.Hostname()
		if err != nil {
			return env, hint.With(fmt.Errorf("read the host name: %w", err), "set HUBSYNC_MACHINE to this machine's name")
		}
		env.Hostname = name
	}
	if stamp := os.Getenv("HUBSYNC_NOW"); stamp != "" {
		fixed, err := time.Parse(time.RFC3339, stamp)
		if err != nil {
			return env, hint.With(fmt.Errorf("HUBSYNC_NOW is %q, which is not an RFC 3339 time", stamp),
				"write it like 2031-03-04T16:15:00Z, or unset it")
		}
		env.Now = fixed.Local
	}
	return env, nil
}

// pathIn returns the path in an environment variable, made absolute, or "".
func pathIn(variable string) string {
	path := os.Getenv(variable)
	if absolute, err := filepath.Abs(path); path != "" && err == nil {
		return absolute
	}
	return path
}

// Getenv returns one of the machine's environment variables.
func (e Env) Getenv(variable string) string {
	if e.inherits {
		return os.Getenv(variable)
	}
	return e.Variables[variable]
}

// PathIn is Getenv for a variable that names a folder. On this machine, the path is made absolute.
func (e Env) PathIn(variable string) string {
	if e.inherits {
		return pathIn(variable)
	}
	return e.Variables[variable]
}

// CacheDir is hubsync's own folder for what it can work out again.
func (e Env) CacheDir() string {
	usual := e.bySystem(".cache", "Library/Caches", "AppData/Local/cache")
	return below(cmp.Or(e.CacheHome, usual), "hubsync")
}

// DataDir is hubsync's own folder for what it must keep outside any checkout.
func (e Env) DataDir() string {
	usual := e.bySystem(".local/share", "Library/Application Support", "AppData/Local")
	return below(cmp.Or(e.DataHome, usual), "hubsync")
}

func (e Env) bySystem(unix, mac, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return below(e.Home, mac)
	case "windows":
		return below(e.Home, windows)
	}
	return below(e.Home, unix)
}

func below(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, filepath.FromSlash(name))
}
