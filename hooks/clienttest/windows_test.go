package clienttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// windowsMachine runs Windows programs under wine. The test reaches its files by their Linux paths.
type windowsMachine struct {
	*fleettest.Machine
	t     *testing.T
	drive string // where C: is
}

// newWindowsFleet returns a Linux desk that serves the remote over OpenSSH, and a Windows laptop with a clone of it.
func newWindowsFleet(t *testing.T) (desk *fleettest.Machine, laptop windowsMachine, address string) {
	if os.Getenv("HUBSYNC_TEST_WINE") == "" {
		t.Skip("needs wine; run `make test-windows`")
	}
	f := newOfflineFleet(t, "desk")
	desk = f.Machine("desk")
	desk.Write("tide.py", "level = 1\n")
	desk.Commit("Add the code")
	desk.Git("push", "--quiet")

	laptop = windowsMachine{f.Origin(), t, filepath.Join(os.Getenv("WINEPREFIX"), "drive_c")}
	users, err := os.MkdirTemp(laptop.drive, "people")
	require.NoError(t, err)
	laptop.Name, laptop.Home = "laptop", filepath.Join(users, "Zoë Müller")
	laptop.Dir = laptop.Home
	require.NoError(t, os.MkdirAll(laptop.Path("AppData/Local"), 0o700))
	laptop.Write(".gitconfig", desk.Read(desk.Home+"/.gitconfig")+"[core]\n\tautocrlf = true\n")
	// The client dates its transcripts by the real clock.
	desk.Now, laptop.Now = time.Now().Add(time.Hour), time.Now().Add(time.Hour)

	server := desk.ServeOpenSSH()
	server.Authorize(desk, laptop.Machine)
	desk.Append(desk.SSHConfig(), fmt.Sprintf("Host *\n  IdentityFile %s\n  UserKnownHostsFile %s\n",
		desk.SSHFile("id_ed25519"), desk.SSHFile("known_hosts")))
	desk.Extra = []string{"GIT_SSH_COMMAND=ssh -F " + desk.SSHConfig()}
	desk.InstallHubsync()
	address = server.User + "@" + server.Address()
	desk.Git("remote", "set-url", "origin", "ssh://"+address+f.Remote)
	laptop.must("git", "clone", "--quiet", "ssh://"+address+f.Remote, "app")
	laptop.Dir = filepath.Join(laptop.Home, "app")
	require.Equal(t, "level = 1\r\n", laptop.Read("tide.py"))
	return desk, laptop, address
}

func (w windowsMachine) windowsPath(path string) string {
	return "C:" + strings.ReplaceAll(strings.TrimPrefix(path, w.drive), "/", `\`)
}

func (w windowsMachine) linuxPath(path string) string {
	return w.drive + files.Slashed(strings.TrimPrefix(path, "C:"))
}

// command prepares a Windows program. Wine sets the home's variables itself, so a shell changes them afterwards.
func (w windowsMachine) command(args ...string) *exec.Cmd {
	const script = `export HOME=$1 USERPROFILE=$1; shift; "$@"`
	cmd := w.Command(os.Getenv("HUBSYNC_TEST_WINE"),
		append([]string{"wine64", "sh.exe", "-c", script, "sh", w.windowsPath(w.Home)}, args...)...)
	cmd.Env = append(cmd.Env, "WINE_TOOLS="+os.Getenv("WINE_TOOLS"), "WINEPREFIX="+os.Getenv("WINEPREFIX"),
		"HUBSYNC_SSH_CONFIG=")
	return cmd
}

// run requires a command to succeed, and returns its output. That goes through files, because under wine a
// background process keeps its parent's pipes open.
func (w windowsMachine) run(cmd *exec.Cmd) string {
	w.t.Helper()
	capture := func() *os.File {
		file, err := os.CreateTemp(filepath.Dir(w.Home), "output")
		require.NoError(w.t, err)
		w.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	stdout, stderr := capture(), capture()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	require.NoError(w.t, err, "%s\n%s%s", cmd, w.Read(stdout.Name()), w.Read(stderr.Name()))
	return w.Read(stdout.Name())
}

func (w windowsMachine) must(args ...string) string {
	w.t.Helper()
	return w.run(w.command(args...))
}

func (w windowsMachine) json(args ...string) gjson.Result {
	w.t.Helper()
	return gjson.Parse(w.must(append(append([]string{"hubsync"}, args...), "--json")...))
}

// converse runs one session of the Windows Claude Code to its end.
func (w windowsMachine) converse(model *api, prompt string, args ...string) {
	w.t.Helper()
	session := w.command(append([]string{
		"claude", "--permission-mode", "default", "--allowedTools", "Bash,Write,mcp__hubsync", "-p", prompt,
	}, args...)...)
	session.Env = append(session.Env, `CLAUDE_CODE_GIT_BASH_PATH=C:\bin\bash.exe`,
		"ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL="+model.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	w.run(session)
}

func TestAWindowsLaptopSharesACheckedOutHubAndKeepsItsSideOfAConflict(t *testing.T) {
	t.Parallel()
	const notes, signals = hub.StateDir + "/patterns/plan.md", hub.SignalsDir + "/2031-03-04.jsonl"
	desk, laptop, _ := newWindowsFleet(t)
	desk.MustRun("init")
	desk.Write(notes, "Sail at noon.\n")
	desk.Write(signals, `{"id":"first"}`+"\n")
	desk.Commit("Set up hubsync")
	desk.MustRun("push")

	laptop.must("git", "pull", "--quiet")
	require.Equal(t, "desk", laptop.json("init").Get("primary").Str)
	laptop.must("git", "commit", "--quiet", "--all", "--message", "Add the laptop")
	desk.Write(notes, "Sail at dawn.\n")
	desk.Append(signals, `{"id":"desk"}`+"\n")
	desk.MustRun("push")
	laptop.Write(notes, "Sail at dusk.\r\n")
	laptop.Append(signals, `{"id":"laptop"}`+"\r\n")

	laptop.must("hubsync", "push")
	require.Equal(t, "Sail at dawn.", strings.TrimSpace(laptop.Read(notes)))
	require.Contains(t, laptop.must("hubsync", "conflicts", "show", notes), "Sail at dusk.")
	require.Empty(t, laptop.must("git", "status", "--porcelain"))
	desk.MustRun("pull")
	require.Equal(t, `{"id":"first"}`+"\n"+`{"id":"desk"}`+"\n"+`{"id":"laptop"}`+"\n", desk.Read(signals))
	require.Contains(t, desk.Read(hub.ConfigFile), "laptop")
}

func TestAWindowsLaptopAndALinuxPrimaryCarryOnEachOthersWork(t *testing.T) {
	t.Parallel()
	desk, laptop, address := newWindowsFleet(t)
	desk.MustRun("join", "--branch", "hubsync", "--ssh", address, "--no-schedule")
	// Wine keeps an access list as a mode. This one lets everybody in, as the root of a drive does.
	dataDir := laptop.Home + "/AppData/Local/hubsync"
	require.NoError(t, errors.Join(os.Mkdir(dataDir, 0o700), os.Chmod(dataDir, 0o755)))
	laptop.must("hubsync", "join", "--no-schedule")

	// The desk's set-up and one of its lessons reach a session on the laptop.
	desk.Write(desk.Home+"/.claude/CLAUDE.md", "Mind the harbour wall.\n")
	desk.MustRun("profile", "on")
	desk.MustRun("lesson", "add", "Levels are in metres")
	desk.MustRun("push")
	laptop.must("hubsync", "profile", "on")
	laptop.must("hubsync", "pull")
	model := newAPI(t, map[string][]toolUse{"HARBOUR": {
		shell("git switch -qc tides && echo 'level = 2' >tide.py && git commit -qam 'Raise the level'"),
		shell("echo the gauge reads $((6 * 7)) fathoms"),
		{"Write", object{"file_path": laptop.windowsPath(laptop.Path("café notes.txt")), "content": "Unfinished.\n"}},
	}})
	laptop.converse(model, "HARBOUR work on the tides")
	requests := model.seen("HARBOUR")
	require.Contains(t, requests[0], "Mind the harbour wall.")
	require.Contains(t, requests[0], "Levels are in metres")
	require.Contains(t, requests[len(requests)-1], "reads 42 fathoms")

	// The hook sends the session and its work to the desk by itself.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.EqualValues(c, 3, gjson.Get(desk.Run("sessions", "list", "--json").Stdout, "sessions.0.calls").Int())
		waiting, _ := filepath.Glob(laptop.Home + "/AppData/Local/hubsync/unsent/*.json")
		assert.Empty(c, waiting)
	}, 3*time.Minute, time.Second)
	require.Contains(t, laptop.must("hubsync", "sessions", "search", "fathoms"), "reads 42")
	require.Contains(t, laptop.json("cost").Raw, `"output_tokens": 40`)

	atDesk := resume(t, desk, "--last")
	require.Equal(t, "laptop", atDesk.Machine)
	require.Equal(t, "tides", atDesk.Branch)
	require.Equal(t, "level = 2\n", desk.Read(atDesk.Dir+"/tide.py"))
	require.Equal(t, "Unfinished.\n", desk.Read(atDesk.Dir+"/café notes.txt"))

	// A session of the desk goes on in the Windows client, with its work.
	desk.Write("chart.txt", "From the desk.\n")
	desk.Now = desk.Now.Add(time.Hour)
	const id = "0b5e55ed-0000-4000-8000-000000000001"
	for _, event := range []string{`"UserPromptSubmit", "prompt": "CHART draw the chart"`, `"Stop"`} {
		desk.Hook(fmt.Appendf(nil, `{"session_id": %q, "cwd": %q, "hook_event_name": %s}`, id, desk.Dir, event))
	}
	back := laptop.json("sessions", "resume", id, "--print")
	laptop.Dir = laptop.linuxPath(back.Get("dir").Str)
	require.Equal(t, "From the desk.", strings.TrimSpace(laptop.Read("chart.txt")))
	var argv []string
	for _, word := range back.Get("argv").Array()[1:] {
		argv = append(argv, word.Str)
	}
	// The client may add a reply of its own to the unanswered prompt, which moves the script on.
	search := toolUse{"mcp__hubsync__search_sessions", object{"query": "fathoms"}}
	model.script("CHART", search, search)
	laptop.converse(model, "and the soundings?", argv...)
	require.Regexp(t, `(?s)draw the chart.*and the soundings\?.*reads 42`, model.seen("CHART")[1])

	data, err := os.Stat(dataDir)
	require.NoError(t, err)
	require.Zero(t, data.Mode()&0o007)
}
