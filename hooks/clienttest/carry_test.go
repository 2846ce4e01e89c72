package clienttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// resumePlan is what `sessions resume --print --json` says.
type resumePlan struct {
	ID, Machine, Dir, Branch string
	Argv, Left               []string
}

func resume(t *testing.T, m *fleettest.Machine, args ...string) (plan resumePlan) {
	printed := m.MustRun(append([]string{"sessions", "resume", "--print", "--json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(printed), &plan))
	return plan
}

// carrier is how a test drives one client.
type carrier struct {
	// open plays one turn of a session, and leaves the client running.
	open func(t *testing.T, m *fleettest.Machine, model *api, prompt string)
	// goOn prepares one more turn, with the arguments that hubsync has given.
	goOn func(m *fleettest.Machine, model *api, argv []string, prompt string) *exec.Cmd
}

var carriers = map[string]carrier{
	"claude": {
		open: func(t *testing.T, m *fleettest.Machine, model *api, prompt string) {
			session := client(m, model, "--verbose", "Bash")
			session.Args = append(session.Args, "--input-format", "stream-json", "--output-format", "stream-json")
			requests, await := keepRunning(t, session)
			fmt.Fprintf(requests, `{"type": "user", "message": {"role": "user", "content": %q}}`+"\n", prompt)
			await("type", "result")
		},
		goOn: func(m *fleettest.Machine, model *api, argv []string, prompt string) *exec.Cmd {
			session := client(m, model, prompt, "Bash")
			session.Args = append(session.Args, argv[1:]...)
			return session
		},
	},
	"codex": {
		open: func(t *testing.T, m *fleettest.Machine, model *api, prompt string) {
			server := codexClient(m, model, "-c", "approval_policy=never")
			server.Args[1] = "app-server"
			requests, await := keepRunning(t, server)
			fmt.Fprintf(requests, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
{"id": 2, "method": "thread/start", "params": {"cwd": %q}}
`, m.Dir)
			const turn = `{"id": 3, "method": "turn/start", "params": {"threadId": %s, "input": [{"type": "text", "text": %q}]}}`
			fmt.Fprintf(requests, turn+"\n", await("id", "2").Get("result.thread.id").Raw, prompt)
			await("method", "turn/completed")
		},
		goOn: func(m *fleettest.Machine, model *api, argv []string, prompt string) *exec.Cmd {
			return codexClient(m, model, slices.Concat(argv[1:], []string{prompt})...)
		},
	},
}

// keepRunning starts a client that speaks JSON lines, and kills it when the test ends, so its session never does.
// await returns the next line that has a value at a path.
func keepRunning(t *testing.T, cmd *exec.Cmd) (requests io.Writer, await func(path, value string) gjson.Result) {
	requests, err := cmd.StdinPipe()
	require.NoError(t, err)
	answers, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	lines := bufio.NewScanner(answers)
	lines.Buffer(nil, 1<<24)
	return requests, func(path, value string) gjson.Result {
		for lines.Scan() {
			if line := gjson.Parse(lines.Text()); line.Get(path).String() == value {
				return line
			}
		}
		require.Fail(t, "the client ended", "before %s was %s", path, value)
		return gjson.Result{}
	}
}

// script replaces a marker's script, and forgets its requests. A new api would repeat the ids of earlier replies.
func (a *api) script(marker string, steps ...toolUse) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.scripts[marker], a.requests[marker] = steps, nil
}

// stateOf describes a checkout: its commit, its index, and the mode and bytes of each file that git does not ignore.
func stateOf(m *fleettest.Machine, dir string) string {
	describe := m.Command("sh", "-ec", `git rev-parse HEAD; git ls-files --stage; git status --porcelain
		find . -name .git -prune -o -name '*.log' -o ! -type d -printf '%p %y %m %l ' -exec sha256sum {} ';' | sort`)
	describe.Dir = dir
	return m.Must(describe)
}

const laptopsWork = `git switch -qc tides && echo 'level = 2' >tide.py && git commit -qam 'Raise the level' &&
git mv old.txt new.txt && rm gone.txt && chmod +x run.sh && echo 'level = 3' >>tide.py &&
printf '\000\377\r\n' >chart.bin && printf 'a\r\nb\r\n' >table.csv && ln -s tide.py link && echo noise >debug.log`

func TestAnOpenSessionGoesOnAtTheDeskWithItsWorkAndComesBack(t *testing.T) {
	for name, agent := range carriers {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "desk", "laptop")
			fleettest.NeedOpenSSH(t)
			desk, laptop := f.Machine("desk"), f.Machine("laptop")
			for _, file := range []string{"tide.py", "old.txt", "gone.txt", "run.sh"} {
				desk.Write(file, "# "+file+"\n")
			}
			desk.Write(".gitignore", "*.log\n")
			desk.Commit("Add the code")
			desk.Git("push", "--quiet")
			laptop.Git("pull", "--quiet")
			desk.ServeOpenSSH().Authorize(laptop)
			desk.InstallHubsync()
			joinWithEveryAgent(t, desk, "--branch", "hubsync", "--ssh", "desk")
			joinWithEveryAgent(t, laptop)
			desksOwn := stateOf(desk, desk.Dir)

			model := newAPI(t, map[string][]toolUse{"HARBOUR": {shell(laptopsWork)}})
			agent.open(t, laptop, model, "HARBOUR work on the tides")
			require.FileExists(t, laptop.Path("debug.log"))
			laptopsOwn := stateOf(laptop, laptop.Dir)
			require.Eventually(t, func() bool {
				return gjson.Get(desk.MustRun("sessions", "list", "--json"), "sessions.0.calls").Int() == 1
			}, time.Minute, 200*time.Millisecond)

			atDesk := resume(t, desk, "--last")
			require.Equal(t, "tides", atDesk.Branch)
			require.Empty(t, atDesk.Left)
			require.Equal(t, laptopsOwn, stateOf(desk, atDesk.Dir))
			require.NoFileExists(t, filepath.Join(atDesk.Dir, "debug.log"))

			// The script goes on from the number of replies that the session has had, which differs by client.
			step := shell("cat tide.py && echo from the desk >notes.txt")
			model.script("HARBOUR", step, step, step)
			turn := agent.goOn(desk, model, atDesk.Argv, "and the notes?")
			turn.Dir = atDesk.Dir
			desk.Must(turn)
			require.Regexp(t, `(?s)work on the tides.*and the notes\?.*level = 2\s+level = 3`, model.seen("HARBOUR")[1])
			require.Eventually(t, func() bool {
				bundles, _ := filepath.Glob(desk.Hub().DataDir() + "/work/*.bundle")
				waiting, _ := os.ReadDir(desk.Hub().DataDir() + "/unsent")
				return len(bundles) == 1 && len(waiting) == 0
			}, time.Minute, 200*time.Millisecond)

			back := resume(t, laptop, "--last")
			require.Equal(t, "desk", back.Machine)
			require.Equal(t, stateOf(desk, atDesk.Dir), stateOf(laptop, back.Dir))
			require.FileExists(t, filepath.Join(back.Dir, "notes.txt"))
			model.script("HARBOUR")
			turn = agent.goOn(laptop, model, back.Argv, "back again")
			turn.Dir = back.Dir
			laptop.Must(turn)
			require.Regexp(t, `(?s)work on the tides.*and the notes\?.*back again`, model.seen("HARBOUR")[0])

			require.Equal(t, desksOwn, stateOf(desk, desk.Dir))
			require.Equal(t, laptopsOwn, stateOf(laptop, laptop.Dir))
		})
	}
}

func TestASessionThatItsAgentFiledElsewhereResumesWithOneCopy(t *testing.T) {
	for name, agent := range carriers {
		t.Run(name, func(t *testing.T) {
			m := newFleet(t, "desk").Machine("desk")
			model := newAPI(t, map[string][]toolUse{"HARBOUR": nil})
			m.Must(agent.goOn(m, model, []string{name}, "HARBOUR when is low tide?"))
			id := gjson.Get(m.MustRun("sessions", "list", "--json"), "sessions.0.id").Str
			if name == "codex" {
				m.Must(m.Command(os.Getenv("HUBSYNC_TEST_CODEX"), "archive", id))
				m.Extra = []string{"PATH=" + filepath.Dir(os.Getenv("HUBSYNC_TEST_CODEX")) + ":" + os.Getenv("PATH")}
			}
			m.Write("lib/tide.py", "")
			for _, prompt := range []string{"and high tide?", "and tomorrow?"} {
				plan := resume(t, m, id, "--dir", "lib")
				turn := agent.goOn(m, model, plan.Argv, prompt)
				turn.Dir = plan.Dir
				m.Must(turn)
			}
			require.Regexp(t, `(?s)low tide\?.*high tide\?.*tomorrow\?`, model.seen("HARBOUR")[2])
			require.Regexp(t, `\A.+\n?\z`, m.Must(m.Command("find", m.Home, "-name", "*"+id+".jsonl")))
		})
	}
}
