package hooks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

const (
	signalsFile     = hub.SignalsDir + "/2031-03-04-alpha.jsonl"
	correctionsFile = hub.CorrectionsDir + "/session_20310304_alpha.jsonl"
)

func TestATurnBecomesOneRecordWithoutItsWords(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart", object{"source": "clear"})
	h.say("SECRET: not WRK-1 but wrk-42, the Wall Thickness one", object{"permission_mode": "plan"})
	h.send("PostToolUse", h.call("Skill", object{"skill": "review", "args": "SECRET"}))
	h.send(
		"PostToolUse",
		h.call("Edit",
			object{"file_path": h.path("lib/tide.py"), "old_string": "SECRET", "new_string": "SECRET data-source"}),
		object{"tool_response": object{"originalFile": "def ebb():\n  SECRET\n"}},
	)
	h.runFailing("bash scripts/test.sh SECRET", "AssertionError: SECRET")
	h.runFailing("bash scripts/test.sh SECRET", "AssertionError: SECRET")
	h.run("git commit -m SECRET")
	h.use("Read", "lib/tide.py")
	h.send("Stop", object{"last_assistant_message": "SECRET"})

	require.JSONEq(
		t,
		`{"v": 1, "id": "`+h.turns()[0].ID+`", "ts": "2031-03-04T16:15:00Z",
		"event": "turn", "session_id": "s1", "machine": "alpha",
		"project": "hub", "cleared": true, "plan_mode": true, "wrk": "WRK-42", "tool_calls": 6, "failures": 2,
		"calls_before_commit": {"WRK-42": 4}, "committed": ["WRK-42"],
		"files_edited": ["lib/tide.py"], "skills": ["review"], "scripts": ["scripts/test.sh"],
		"audit": ["wall_thickness"], "provenance": ["data_source"],
		"steps": [{"tool": "Skill", "skill": "review"}, {"tool": "Edit", "file": "lib/tide.py"},
			{"tool": "Bash", "run": "scripts/test.sh", "kind": "test", "failed": "assertion", "times": 2},
			{"tool": "Bash", "run": "git", "kind": "commit"}, {"tool": "Read", "file": "lib/tide.py"}]}`,
		h.read(signalsFile),
	)
	require.NotContains(t, h.read(correctionsFile), "SECRET")
	require.NoDirExists(t, h.path(hub.SessionsDir), "no trace is written")

	h.use("Read", "a.md")
	next := h.stop()
	require.Equal(t, 1, next.ToolCalls)
	require.Equal(t, "WRK-42", next.WRK)
	require.Empty(t, next.BeforeCommit, "the item has had its commit")
	require.False(t, next.Cleared || next.PlanMode)
}

func TestTheActiveWRKFileOutranksPrompts(t *testing.T) {
	h := newHub(t, "")
	h.say("do WRK-1")
	h.say("<task-notification>see WRK-2</task-notification>")
	require.Equal(t, "WRK-1", h.stop().WRK)
	h.write(hub.ActiveWRKFile, "\xff\xfeW\x00R\x00K\x00-\x003\x00\r\x00\n\x00")
	require.Equal(t, "WRK-3", h.stop().WRK)
	h.write(hub.ActiveWRKFile, "none\n")
	require.Equal(t, "WRK-1", h.stop().WRK)
}

func TestSessionsKeepTheirOwnTurns(t *testing.T) {
	h := newHub(t, "")
	h.use("Read", "a.md")
	h.session = "../../s2"
	require.Zero(t, h.stop().ToolCalls)
	h.session = "s1"
	require.Equal(t, 1, h.stop().ToolCalls)
}

func TestALongTurnStaysSmallAndKeepsItsLoop(t *testing.T) {
	h := newHub(t, "")
	for i := range 150 {
		h.use("Write", fmt.Sprintf("lib/file%d.py", i))
		for j := 0; i == 100 && j < 6; j++ {
			h.use("Read", "stuck.py")
		}
	}
	turn := h.stop()
	require.Equal(t, 156, turn.ToolCalls)
	require.True(t, turn.Partial)
	stuck := records.Step{Tool: "Read", File: "stuck.py"}
	require.Contains(t, turn.Steps, records.Repeat{Step: stuck, Times: 6, Again: 5})
	require.Less(t, len(h.read(signalsFile)), 4096)
}

func TestAnEditThatTheClientTurnsDownIsRecorded(t *testing.T) {
	h := newHub(t, "")
	read, edit := h.call("Read", object{"file_path": "a.md"}), h.call("Edit", object{"file_path": "a.md"})
	h.send("PostToolUse", read)
	h.send("PostToolUseFailure", edit, object{"error": "<tool_use_error>String to replace not found in file."})

	turn := h.stop()
	require.Equal(t, []records.Repeat{
		{
			Step: records.Step{Tool: "Read", File: "a.md"},
		},
		{Step: records.Step{Tool: "Edit", File: "a.md", Failed: "edit-no-match"}},
	}, turn.Steps)
	require.Empty(t, turn.Edited)
	require.Equal(t, []string{"failed-edit a.md edit-no-match"}, summaries(h))
}

func TestARefusedCallChangedNothing(t *testing.T) {
	h := newHub(t, "")
	h.say("WRK-7")
	commit, write := h.call("Bash", object{"command": "git commit -m x"}), h.call("Write", object{"file_path": "a.md"})
	h.send("PostToolUseFailure", commit, object{"error": "PreToolUse:Bash hook error: Not on a Friday, please."})
	h.send("PostToolUseFailure", write, object{"error": "PreToolUse:Write hook error: Ask Ops first"})

	turn := h.stop()
	require.Equal(t, "blocked", turn.Steps[0].Failed)
	require.Equal(t, "blocked", turn.Steps[1].Failed)
	require.Empty(t, turn.Committed)
	require.Empty(t, turn.Edited)
}

var refused = object{"error": "The user doesn't want to proceed with this tool use."}

func TestAFailureBehindAPipeCountsAndARefusalDoesNot(t *testing.T) {
	h := newHub(t, "")
	h.use("Edit", "a.py")
	h.send("PostToolUse", h.call("Bash", object{"command": "pytest | tail"}),
		object{"tool_response": object{"stdout": "FAILED a.py::test_a - AssertionError\n=== 1 failed in 0.1s ==="}})
	h.runFailing("git status && frobnicate", "bash: line 1: frobnicate: command not found")
	h.send("PostToolUseFailure", h.call("Bash", object{"command": "pytest"}), refused)

	turn := h.stop()
	require.Equal(t, 2, turn.Failures)
	require.Equal(t, records.Step{Tool: "Bash", Run: "pytest", Kind: "test", Failed: "assertion"}, turn.Steps[1].Step)
	require.Equal(t, "frobnicate", turn.Steps[2].Run)
	require.Equal(t, "rejected", turn.Steps[3].Failed)
	require.Equal(t, []string{"test a.py assertion"}, summaries(h))
}

func TestApprovalsAreCountedByNameAndRefusalsAreNot(t *testing.T) {
	h := newHub(t, "")
	ask := func(command string) object {
		request := object{"tool_name": "Bash", "tool_input": object{"command": command}}
		require.False(t, h.send("PermissionRequest", request).Exists(), "the decision is the user's")
		return h.call("Bash", object{"command": command})
	}
	h.send("PostToolUse", ask("go test ./SECRET"))
	h.send("PostToolUseFailure", ask("go test ./other"), object{"error": "Exit code 1"})
	h.send("PostToolUseFailure", ask("rm -r SECRET"), refused)
	h.run("go test ./SECRET")

	require.Equal(t, []records.Approval{{Tool: "Bash", Command: "go test", Times: 2}}, h.stop().Approved)
	require.NotContains(t, h.read(signalsFile), "SECRET")
}

func TestAFileOutsideTheProjectIsRecordedByItsBaseName(t *testing.T) {
	h := newHub(t, "")
	h.options.Env.Home, h.options.Env.DataHome = "/home/quillon", h.home
	for _, file := range []string{"/home/quillon/clients/acme/terms.md", "~/clients/acme/terms.md", `C:\acme\terms.md`} {
		h.send("PostToolUse", h.call("Edit", object{"file_path": file, "old_string": "def acme():"}))
	}
	h.send("PostToolUse", h.call("Edit", object{"file_path": "../acme/terms.md"}), object{"cwd": ""})
	h.send("PostToolUse", h.call("Read", object{"file_path": "/home/quillon"}))
	h.send("PostToolUse", h.call("Read", object{"file_path": "/home/quillon/clients/acme/SKILL.md"}))
	for _, command := range []string{"/home/quillon/clients/acme/bill.sh", "python3 ../clients/acme/bill.py"} {
		h.send("PermissionRequest", h.call("Bash", object{"command": command}))
		h.run(command)
	}
	h.run("bash /home/quillon/clients/acme/bill.sh && ~/clients/acme/post.sh")

	require.Equal(t, []string{"terms.md"}, h.stop().Edited)
	for _, file := range []string{signalsFile, correctionsFile} {
		require.NotRegexp(t, "quillon|clients|acme", h.read(file))
	}
}

func TestAnInterruptedTurnIsRecordedWhenTheSessionEnds(t *testing.T) {
	h := newHub(t, "")
	h.say("Go on")
	h.use("Read", "a.md")
	h.send("SessionEnd")
	h.send("SessionEnd")
	require.Len(t, h.turns(), 1)
}

func TestParallelHooksLoseNoCall(t *testing.T) {
	h := newHub(t, "")
	inParallel(20, func() { h.use("Read", "a.md") })
	inParallel(20, func() { h.send("Stop") })
	calls, ids := 0, map[string]bool{}
	for _, turn := range h.turns() {
		calls += turn.ToolCalls
		ids[turn.ID] = true
	}
	require.Equal(t, []int{20, 20}, []int{calls, len(ids)})
}

func TestRecordsOfAFolderThatIsNotContributedStayUnshared(t *testing.T) {
	h := newHub(t, "machines: {alpha: {contributes: [candidates]}}\n")
	h.send("Stop")
	require.NoDirExists(t, h.path(hub.SignalsDir))
	require.Len(t, recordsIn[records.Turn](h, hub.UnsharedDir+"/session-signals"), 1)
}

func TestKeywordsAreConfigurable(t *testing.T) {
	h := newHub(t, "hooks: {audit_keywords: [Mooring], provenance_keywords: []}\n")
	h.say("fatigue of the mooring dataset")
	turn := h.stop()
	require.Equal(t, []string{"Mooring"}, turn.Audit)
	require.Empty(t, turn.Provenance)
}

func TestAHubOpenedThroughALinkHasRelativePaths(t *testing.T) {
	h, beside := newHub(t, ""), newHub(t, "")
	link := beside.path("link")
	_ = os.Symlink(h.root, link)
	if _, err := os.Stat(link); err != nil {
		t.Skip("this system makes no links")
	}
	h.options.Dir = link
	h.send("PostToolUse", h.call("Write", object{"file_path": link + "/a.md"}), object{"cwd": link})
	require.Equal(t, []string{"a.md"}, h.stop().Edited)
}

func summaries(h *testHub) (all []string) {
	for _, c := range h.corrections() {
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(c.Type, " ", c.File, " ", c.ErrorClass)), " "))
	}
	return all
}

func TestAReEditHasTheShapeOfOlderCorrections(t *testing.T) {
	h := newHub(t, "")
	h.say("WRK-7")
	h.use("Write", "lib/tide.py")
	h.now = h.now.Add(42 * time.Second)
	h.use("Edit", "lib/tide.py")
	h.stop()
	got := h.corrections()[0]
	require.Regexp(t, `^20310304_[0-9a-f]{8}$`, got.ChainID)
	require.JSONEq(t, `{"timestamp": "2031-03-04T16:15:42Z", "file": "lib/tide.py", "basename": "tide.py", "tool": "Edit",
		"correction_gap_seconds": 42, "diff_stat": "", "type": "re-edit", "file_extension": "py",
		"chain_id": "`+got.ChainID+`", "chain_position": 1, "chain_files": ["lib/tide.py"], "edit_sequence_id": 2,
		"v": 1, "id": "`+got.ID+`", "session_id": "s1", "machine": "alpha", "project": "hub", "wrk": "WRK-7"}`,
		h.read(correctionsFile))

	h.use("Edit", "lib/tide.py")
	h.stop()
	require.Equal(t, 2, h.corrections()[1].ChainPosition)
	h.now = h.now.Add(10 * time.Minute)
	h.use("Edit", "lib/tide.py")
	h.stop()
	require.Len(t, h.corrections(), 2, "an edit ten minutes later is new work")
}

func TestEachCorrectionIsCountedOnceUnderItsCause(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	h.runFailing("ruff check", "F401 imported but unused")
	h.use("Edit", "a.py")
	h.use("Edit", "b.py")
	h.runFailing("pytest", "a.py: most likely due to a circular import")
	h.runFailing("pytest", "the same again")
	h.runFailing("ls missing", "No such file")
	h.use("Edit", "a.py")
	h.say("No problem, and don't forget the docs")
	h.say("No, that’s the wrong sign")
	h.use("Edit", "a.py")
	h.use("Edit", "c.py", object{"tool_response": object{"userModified": true}})
	h.send("PostToolUseFailure", h.call("Bash", object{"command": "pytest"}), object{"is_interrupt": true})
	h.stop()
	require.Equal(t, []string{
		"lint a.py unused-code",
		"test a.py circular-import",
		"user-correction a.py objection",
		"user-correction c.py modified",
	}, summaries(h))
}

func TestAHubWithItsOwnScriptTurnsCorrectionsOff(t *testing.T) {
	h := newHub(t, "hooks: {corrections: false}\n")
	h.use("Edit", "a.py")
	h.use("Edit", "a.py")
	require.Equal(t, 2, h.stop().ToolCalls)
	require.NoDirExists(t, h.path(hub.CorrectionsDir))
}

func TestEveryScriptOfAChainIsRecorded(t *testing.T) {
	h := newHub(t, "")
	h.run("bash scripts/ebb.sh secret.py && ./tools/flood.py | sort && git commit -m scripts/secret.sh")
	require.Equal(t, []string{"scripts/ebb.sh", "tools/flood.py"}, h.stop().Scripts)
}
