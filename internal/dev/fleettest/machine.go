package fleettest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/hub"
)

// Machine is one clone of the hub.
type Machine struct {
	fleet *Fleet
	Name  string
	Dir   string
	Home  string
	Now   time.Time
	Extra []string // NAME=value pairs added to its environment
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// SSHConfig is the path of the machine's ssh config file.
func (m *Machine) SSHConfig() string { return filepath.Join(m.Home, ".ssh", "config") }

// Identity is the part of the environment that tells this machine from the others.
func (m *Machine) Identity() []string {
	return []string{
		"HOME=" + m.Home, "USERPROFILE=" + m.Home, "GIT_CONFIG_NOSYSTEM=1", "TZ=UTC",
		"HUBSYNC_MACHINE=" + m.Name, "HUBSYNC_NOW=" + m.Now.Format(time.RFC3339), "HUBSYNC_SSH_CONFIG=" + m.SSHConfig(),
	}
}

// Command prepares a program in the checkout. Of the caller's environment it gets the PATH alone.
func (m *Machine) Command(name string, args ...string) *exec.Cmd {
	path := os.Getenv("PATH")
	if m.fleet.Binary != "" {
		path = filepath.Dir(m.fleet.Binary) + string(os.PathListSeparator) + path
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = m.Dir
	cmd.Env = append(append(m.Identity(), "PATH="+path, "TMPDIR="+m.fleet.Dir), m.Extra...)
	return cmd
}

// Hubsync prepares the real binary in the checkout.
func (m *Machine) Hubsync(args ...string) *exec.Cmd {
	m.fleet.t.Helper()
	return m.Command(m.fleet.binary(), args...)
}

// Run runs the real binary, whatever its exit code.
func (m *Machine) Run(args ...string) Result { return m.Wait(m.Hubsync(args...)) }

// MustRun runs the real binary, requires exit code 0 and returns its output.
func (m *Machine) MustRun(args ...string) string {
	m.fleet.t.Helper()
	return m.Must(m.Hubsync(args...))
}

// Wait runs a prepared command to its end.
func (m *Machine) Wait(cmd *exec.Cmd) Result {
	m.fleet.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(m.fleet.t, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Must is Wait for a command that has to succeed. It returns the output without its final newline.
func (m *Machine) Must(cmd *exec.Cmd) string {
	m.fleet.t.Helper()
	result := m.Wait(cmd)
	if result.Code != 0 {
		m.fleet.t.Fatalf("%s: %s: exit %d\n%s%s", m.Name, cmd, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Git runs git in the checkout and requires it to succeed.
func (m *Machine) Git(args ...string) string {
	m.fleet.t.Helper()
	return m.gitIn(m.Dir, args...)
}

func (m *Machine) gitIn(dir string, args ...string) string {
	m.fleet.t.Helper()
	cmd := m.Command("git", args...)
	cmd.Dir = dir
	stamp := m.Now.Format(time.RFC3339)
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_DATE="+stamp, "GIT_COMMITTER_DATE="+stamp)
	return m.Must(cmd)
}

// Commit commits everything in the working tree, dated by the machine's clock.
func (m *Machine) Commit(subject string) {
	m.fleet.t.Helper()
	m.Git("add", "--all")
	m.Git("commit", "--quiet", "--message", subject)
}

// Path resolves a path against the checkout, unless it is absolute.
func (m *Machine) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Dir, filepath.FromSlash(path))
}

// Write replaces a file, creating its folder.
func (m *Machine) Write(path, content string) {
	m.fleet.t.Helper()
	m.write(path, content, os.O_TRUNC)
}

// Append adds to a file as the shell's >> does.
func (m *Machine) Append(path, content string) {
	m.fleet.t.Helper()
	m.write(path, content, os.O_APPEND)
}

func (m *Machine) write(path, content string, mode int) {
	m.fleet.t.Helper()
	must(m.fleet.t, os.MkdirAll(filepath.Dir(m.Path(path)), 0o755))
	file, err := os.OpenFile(m.Path(path), os.O_WRONLY|os.O_CREATE|mode, 0o644)
	must(m.fleet.t, err)
	_, err = file.WriteString(content)
	must(m.fleet.t, errors.Join(err, file.Close()))
	if path == hub.ConfigFile {
		m.Agree()
	}
}

// Agree stands for the user who accepts the checkout's config as it is, which Write and Append imply for that file.
// A config that arrives through git waits, as it does for users.
func (m *Machine) Agree() {
	m.fleet.t.Helper()
	if _, common := hub.GitDirs(m.Dir); common != "" {
		// A clone without this record adopts the config that it has.
		must(m.fleet.t, os.RemoveAll(filepath.Join(common, "hubsync", "membership.json")))
	}
}

// Read returns a file that must exist.
func (m *Machine) Read(path string) string {
	m.fleet.t.Helper()
	content, err := os.ReadFile(m.Path(path))
	must(m.fleet.t, err)
	return string(content)
}

// Hub opens the checkout in this process, following the machine's clock.
func (m *Machine) Hub() *hub.Hub {
	m.fleet.t.Helper()
	h, err := hub.Open(m.Dir,
		hub.Env{Hostname: m.Name, Home: m.Home, SSHConfig: m.SSHConfig(), Now: func() time.Time { return m.Now }})
	must(m.fleet.t, err)
	return h
}

// InstallHubsync puts the real binary where a command over SSH finds it, with the machine's name and present time.
func (m *Machine) InstallHubsync() {
	m.fleet.t.Helper()
	program := filepath.Join(m.Home, ".local", "bin", "hubsync")
	command := shellquote.Join(slices.Concat([]string{"env"}, m.Identity(), m.Extra, []string{m.fleet.binary()})...)
	WriteScript(m.fleet.t, program, "exec "+command+` "$@"`)
}
