package gitsync_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const (
	daily      = hub.CorrectionsDir + "/session_20310304.jsonl"
	signals    = hub.SignalsDir + "/2031-03-04.jsonl"
	candidates = hub.CandidatesDir + "/script-candidates.md"
	pattern    = hub.PatternsDir + "/sessions_2031-03-04.json"
	scores     = hub.PatternsDir + "/scores.yaml"

	// secret is split so that scanners do not take this file for a leak.
	secret = "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyzAB"
)

// world is a fleet whose hub is set to one transport. The machine alpha is its primary.
type world struct {
	testing.TB
	*fleettest.Fleet
	transport   string
	alpha, beta *fleettest.Machine
	// mayFallBack allows the built-in transport to hand over to git, which would otherwise hide its faults.
	mayFallBack bool
}

// overBoth runs a story over the built-in transport and over the git executable.
func overBoth(t *testing.T, story func(*world)) {
	forEachTransport(t, func(t *testing.T, transport string) { story(newWorld(t, transport)) })
}

// overOne runs a story about merging or the checkout, in which the transport plays no part.
func overOne(t *testing.T, story func(*world)) {
	t.Parallel()
	story(newWorld(t, hub.TransportAuto))
}

func forEachTransport(t *testing.T, story func(t *testing.T, transport string)) {
	t.Parallel()
	for _, transport := range []string{hub.TransportAuto, hub.TransportGit} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			story(t, transport)
		})
	}
}

func newWorld(t *testing.T, transport string) *world {
	w := &world{TB: t, Fleet: fleettest.New(t), transport: transport}
	w.alpha = w.join("alpha")
	w.alpha.Hubsync() // builds it, so that scripts find it on their PATH
	w.alpha.Write(hub.ConfigFile, w.config(""))
	w.alpha.Write("README.md", "# A hub\n")
	w.alpha.Write("code.txt", "one\ntwo\nthree\nfour\nfive\nsix\n")
	w.alpha.Write(daily, record("first"))
	w.alpha.Commit("Start the hub")
	w.alpha.Git("push", "--quiet", "--set-upstream", "origin", "main")
	w.beta = w.join("beta")
	t.Cleanup(func() {
		if trace, _ := os.ReadFile(filepath.Join(w.Dir, "trace")); transport == hub.TransportAuto && !w.mayFallBack {
			require.False(t, strings.Contains(string(trace), "--refmap=") || strings.Contains(string(trace), "push --porcelain"),
				"fell back on git")
		}
	})
	return w
}

func (w *world) join(name string) *fleettest.Machine {
	m := w.Clone(name)
	m.Extra = append(m.Extra, "GIT_TRACE="+filepath.Join(w.Dir, "trace"))
	return m
}

// config returns the hub's config with more lines, which may continue its sync section.
func (w *world) config(more string) string {
	return fmt.Sprintf("version: 1\nprimary: alpha\nbranch: main\nsync:\n  transport: %s\n%s", w.transport, more)
}

// share commits files on alpha and brings them to origin and beta with plain git.
func (w *world) share(pathsAndContents ...string) {
	w.send(w.alpha, pathsAndContents...)
	w.beta.Git("pull", "--quiet", "--ff-only")
}

// send commits files and pushes them with plain git.
func (w *world) send(m *fleettest.Machine, pathsAndContents ...string) {
	m.Git("pull", "--quiet", "--ff-only")
	for file := range slices.Chunk(pathsAndContents, 2) {
		m.Write(file[0], file[1])
		m.Git("add", "--force", file[0])
	}
	m.Git("commit", "--quiet", "--allow-empty", "--message", "Change files on "+m.Name)
	m.Git("push", "--quiet")
}

func record(ids ...string) (lines string) {
	for _, id := range ids {
		lines += fmt.Sprintf("{\"id\":%q}\n", id)
	}
	return lines
}

// sync runs a push or a pull, requires its exit code and returns its result.
func (w *world) sync(m *fleettest.Machine, code int, args ...string) (result gitsync.Result) {
	w.Helper()
	run := m.Run(append(args, "--json")...)
	require.Equal(w, code, run.Code, "%s: hubsync %v\n%s%s", m.Name, args, run.Stdout, run.Stderr)
	require.NoError(w, json.Unmarshal([]byte(run.Stdout), &result))
	return result
}

func (w *world) push(m *fleettest.Machine, args ...string) gitsync.Result {
	w.Helper()
	return w.sync(m, 0, append([]string{"push"}, args...)...)
}

func (w *world) pull(m *fleettest.Machine) gitsync.Result {
	w.Helper()
	return w.sync(m, 0, "pull")
}

// fails requires exit code 1 with a next step, and returns the message.
func (w *world) fails(m *fleettest.Machine, args ...string) string {
	w.Helper()
	run := m.Run(args...)
	require.Equal(w, 1, run.Code, "%s%s", run.Stdout, run.Stderr)
	require.Contains(w, run.Stderr, "next: ")
	return run.Stderr
}

// published returns a file on the remote's branch, or "" if it is not there.
func (w *world) published(path string) string {
	return w.Origin().Wait(w.Origin().Command("git", "show", "main:"+path)).Stdout
}

func (w *world) tip() string { return w.Origin().Git("rev-parse", "main") }

func (w *world) requireNoSecret() {
	w.Helper()
	require.NotContains(w, w.Origin().Git("cat-file", "--batch", "--batch-all-objects"), secret)
}

func status(m *fleettest.Machine) string {
	return m.Git("status", "--porcelain", "--untracked-files=all")
}

// usersWork describes all that is the user's in a checkout: refs, stashes, index and files, apart from state.
func usersWork(m *fleettest.Machine) string {
	work := sh(m, `git for-each-ref refs/heads refs/stash refs/tags; cat "$(git rev-parse --git-path HEAD)"
		git ls-files --stage`)
	_ = fs.WalkDir(os.DirFS(m.Dir), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && (entry.Name() == ".git" || path == hub.StateDir) {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() {
			work += fmt.Sprintf("\n%s %08x", path, crc32.ChecksumIEEE([]byte(m.Read(path))))
		}
		return nil
	})
	return work
}

func sh(m *fleettest.Machine, script string) string { return m.Must(m.Command("sh", "-ec", script)) }

func (w *world) script(path, body string) { fleettest.WriteScript(w, path, body) }

// withGit prepares hubsync with a git that first runs a shell snippet. There, $step counts git's calls from 1.
func (w *world) withGit(m *fleettest.Machine, snippet string, args ...string) *exec.Cmd {
	genuine, err := exec.LookPath("git")
	require.NoError(w, err)
	dir := w.TempDir()
	w.script(filepath.Join(dir, "git"), fmt.Sprintf(`git=%q
step=1; until (set -C; : > %q/$step) 2>/dev/null; do step=$((step+1)); done
%s
exec "$git" "$@"`, genuine, dir, snippet))
	cmd := m.Hubsync(args...)
	cmd.Env = append(cmd.Env, pathWith(dir, filepath.Dir(cmd.Path)))
	return cmd
}

// pathWith returns the variable PATH with more folders at its start.
func pathWith(folders ...string) string {
	return "PATH=" + strings.Join(append(folders, os.Getenv("PATH")), string(os.PathListSeparator))
}

func requireLines(t require.TestingT, want, got string) {
	require.Equal(t, slices.Sorted(strings.Lines(want)), slices.Sorted(strings.Lines(got)))
}
