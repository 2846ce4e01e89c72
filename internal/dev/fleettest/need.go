package fleettest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// NeedUnix skips a test on Windows. The reason names what the test uses that Windows lacks.
func NeedUnix(t testing.TB, reason string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix: " + reason)
	}
}

// Need skips a test unless the program is installed.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s, which is not installed", program)
	}
}

// NeedGit skips a test unless git has the command. The git under wine has only those that are built in.
func NeedGit(t testing.TB, command string) {
	t.Helper()
	list := exec.Command("git", "--list-cmds=main")
	list.Dir = os.TempDir()
	commands, err := list.Output()
	must(t, err)
	if !slices.Contains(strings.Fields(string(commands)), command) {
		t.Skipf("needs `git %s`, which is not installed", command)
	}
}

// Symlink makes a symbolic link and its folder. It skips the rest of the test on Windows, where users cannot.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	NeedUnix(t, "symbolic links")
	must(t, os.MkdirAll(filepath.Dir(link), 0o755))
	must(t, os.Symlink(target, link))
}
