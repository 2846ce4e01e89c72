// Package clienttest drives the real Claude Code, Codex and Gemini CLI against a scripted API, and
// judges the hooks by what the model is sent. `make test-client` runs it.
package clienttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const skillFile = ".claude/skills/reviewer-checklist/SKILL.md"

// newFleet returns machines on which the client can run, and reach nothing but this one.
func newFleet(t *testing.T, names ...string) *fleettest.Fleet {
	if os.Getenv("HUBSYNC_TEST_CLIENT") == "" {
		t.Skip("needs the real clients; run `make test-client`")
	}
	return newOfflineFleet(t, names...)
}

func newOfflineFleet(t *testing.T, names ...string) *fleettest.Fleet {
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, found := range interfaces {
		require.False(t, found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0,
			"the client could reach a network through %s", found.Name)
	}
	// Not TempDir: a session's last push may still be writing when its test ends.
	dir, err := os.MkdirTemp("", "client")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	f := fleettest.NewIn(t, dir, names...)
	f.Binary = os.Getenv("HUBSYNC_TEST_BINARY")
	return f
}

// newMachine returns a checkout that `hubsync init` has set up with the preset.
func newMachine(t *testing.T, preset string) (*fleettest.Machine, *fleettest.Fleet) {
	f := newFleet(t, "alpha")
	m := f.Machine("alpha")
	m.Write(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews work\n---\nYou review.\n")
	m.MustRun("init", "--preset", preset)
	m.Commit("Set the hub up")
	m.Git("push", "--quiet")
	return m, f
}

// client prepares one session. Of the caller's environment it gets the PATH alone.
func client(m *fleettest.Machine, model *api, prompt, allowedTools string) *exec.Cmd {
	session := m.Command(os.Getenv("HUBSYNC_TEST_CLIENT"),
		"--permission-mode", "default", "--allowedTools", allowedTools, "-p", prompt)
	session.Env = append(session.Env,
		"ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL="+model.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return session
}

// converse runs one session in the checkout to its end.
func converse(m *fleettest.Machine, model *api, prompt string) {
	m.Must(client(m, model, prompt, "Read,Edit,Write,Bash,Skill"))
}

// turnsOf publishes what waits, and returns the machine's turn records.
func turnsOf(m *fleettest.Machine) string {
	m.MustRun("push")
	return m.Read(hub.SignalsDir + "/2031-03-04-alpha.jsonl")
}

func delegation(t *testing.T) *api {
	return newAPI(t, map[string][]toolUse{
		"PARENT": {
			{
				"Agent",
				object{
					"description":       "Review",
					"prompt":            "CHILD: review it",
					"subagent_type":     "reviewer",
					"run_in_background": false,
				},
			},
		},
		"CHILD": nil,
	})
}

func TestAnOfferReachesTheModelAndItsLessonCanBeTaken(t *testing.T) {
	const skill, take = ".claude/skills/plan-build/SKILL.md", "hubsync lesson take getting_started_offered"
	m, _ := newMachine(t, "nexus")
	m.Write(skill, "---\nname: plan-build\ndescription: Plans a build\n---\nPlan it.\n")
	model := newAPI(t, map[string][]toolUse{
		"TYPED": nil,
		"TOOL":  {{"Skill", object{"skill": "plan-build"}}},
		"READS": {{"Read", object{"file_path": m.Path(skill)}}, {"Bash", object{"command": take}}},
		"AGAIN": {{"Read", object{"file_path": m.Path(skill)}}},
	})
	for _, prompt := range []string{"/plan-build TYPED", "TOOL", "READS", "AGAIN"} {
		converse(m, model, prompt)
	}
	require.Contains(t, model.seen("TYPED")[0], take)
	require.Contains(t, model.seen("TOOL")[1], take)
	require.NotContains(t, model.seen("READS")[0], "Skip forever")
	require.Contains(t, model.seen("READS")[1], "3) Skip forever")
	require.Contains(t, model.seen("READS")[2],
		strings.TrimSpace(m.Read("00-system/skills/learning/getting-started/SKILL.md")))
	require.NotContains(t, model.seen("AGAIN")[1], take)
}

func TestALargeSkillReachesTheSubagentWholeEveryTime(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	for round := range 10 {
		var skill strings.Builder
		for line := 0; skill.Len() < 60<<10; line++ {
			fmt.Fprintf(&skill, "%d.%d Check \"<this>\" & thât \\ too.\n", round, line)
		}
		skill.WriteString("The end.")
		m.Write(skillFile, skill.String())
		model := delegation(t)
		converse(m, model, "PARENT")
		require.Len(t, model.seen("CHILD"), 1)
		require.Equal(t, 1, strings.Count(model.seen("CHILD")[0], "CHILD: review it\n\n## Your Workflow\n\n"+skill.String()),
			"round %d", round)
	}
}

func TestAMissingSkillBlocksTheSubagent(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	model := delegation(t)
	converse(m, model, "PARENT")
	require.Empty(t, model.seen("CHILD"))
	require.Contains(t, model.seen("PARENT")[1], skillFile+" is missing")
	require.Contains(t, turnsOf(m), `{"tool":"Agent","failed":"blocked"}`)
}

func TestAMissingBinaryBlocksTheSubagent(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	m.Write(skillFile, "Check it.\n")
	m.Write(hub.SettingsFile, strings.ReplaceAll(m.Read(hub.SettingsFile), "hubsync hook", "hubsync-not-installed hook"))
	model := delegation(t)
	converse(m, model, "PARENT")
	require.Len(t, model.seen("PARENT"), 2)
	require.Empty(t, model.seen("CHILD"))
}

func TestEndingASessionPutsItsSignalsOnTheRemote(t *testing.T) {
	m, f := newMachine(t, "nextai")
	m.Write("notes.md", "alpha\n")
	model := newAPI(t, map[string][]toolUse{"PRIVATE": {
		{"Read", object{"file_path": m.Path("notes.md")}},
		{"Edit", object{"file_path": m.Path("notes.md"), "old_string": "alpha", "new_string": "PRIVATE"}},
		{"Edit", object{"file_path": m.Path("notes.md"), "old_string": "absent", "new_string": "PRIVATE"}},
		{"Bash", object{"command": "ls PRIVATE"}},
	}})
	converse(m, model, "PRIVATE work on WRK-101")

	origin, published := f.Origin(), ""
	require.Eventually(t, func() bool {
		published = origin.Wait(origin.Command("git", "grep", "-h", "session_id", "main", "--", hub.StateDir)).Stdout
		return strings.Contains(published, `"event":"turn"`)
	}, time.Minute, 100*time.Millisecond)
	require.Contains(t, published, `"wrk":"WRK-101","tool_calls":4`)
	require.Contains(t, published, `"files_edited":["notes.md"],"failures":2`)
	require.Contains(t, published, `"type":"failed-edit"`)
	require.NotContains(t, published, "PRIVATE")
}

func TestAReadASearchOrAnEditStartsNoProcess(t *testing.T) {
	m, f := newMachine(t, "nextai")
	events := f.Dir + "/events.jsonl"
	logging := "tee -a " + events + " | hubsync hook"
	m.Write(hub.SettingsFile, strings.ReplaceAll(m.Read(hub.SettingsFile), "hubsync hook", logging))
	m.Write("notes.md", "alpha\n")
	converse(m, newAPI(t, map[string][]toolUse{"WORK": {
		{"Read", object{"file_path": m.Path("notes.md")}},
		{"Read", object{"file_path": m.Path("missing.md")}},
		{"Grep", object{"pattern": "alpha"}},
		{"Edit", object{"file_path": m.Path("notes.md"), "old_string": "alpha", "new_string": "beta"}},
		{"Bash", object{"command": "ls"}},
	}}), "WORK")
	var started []string
	gjson.ForEachLine(m.Read(events), func(event gjson.Result) bool {
		started = append(started, event.Get("hook_event_name").Str+event.Get("tool_name").Str)
		return true
	})
	require.Equal(t,
		[]string{"SessionStart", "UserPromptSubmit", "PreToolUseBash", "PostToolUseBash", "Stop", "SessionEnd"}, started)
	require.Contains(t, turnsOf(m), `"tool_calls":5`)
}
