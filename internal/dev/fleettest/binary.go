package fleettest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Build compiles hubsync into dir and returns the binary's path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "hubsync")
	build := exec.Command("go", "build", "-trimpath", "-o", binary, "hubsync/cmd/hubsync")
	build.Dir, build.Env = startDir, append(slices.Clone(startEnv), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build hubsync: %w\n%s", err, output)
	}
	return binary, nil
}

// The Go toolchain needs the folder and environment that Main and tests go on to replace.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
)

// scratch lives as long as the test process. Main sets it.
var scratch string

var buildOnce = sync.OnceValues(func() (string, error) {
	// Under wine there is no Go toolchain.
	if built := os.Getenv("HUBSYNC_TEST_BINARY"); built != "" {
		return built, nil
	}
	return Build(filepath.Join(scratch, "bin"))
})

func (f *Fleet) binary() string {
	f.t.Helper()
	if f.Binary == "" {
		if scratch == "" {
			f.t.Fatalf("call fleettest.Main from TestMain, or set Fleet.Binary")
		}
		binary, err := buildOnce()
		must(f.t, err)
		f.Binary = binary
	}
	return f.Binary
}

// Main runs a package's tests with a scratch home and none of the developer's
// git, ssh or Claude Code settings, and returns the exit code. Call it from TestMain.
func Main(tests interface{ Run() int }) int {
	var err error
	scratch, err = os.MkdirTemp("", "hubsync-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	for _, variable := range startEnv {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"GIT_", "SSH_", "XDG_", "CLAUDE", "ANTHROPIC"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	for name, value := range map[string]string{"HOME": scratch, "USERPROFILE": scratch, "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value)
	}
	return tests.Run()
}
