package hooks_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// transcript writes to the session's file, or a subagent's, without telling the hook.
func (h *testHub) transcript(subagent ...string) *fleettest.Transcript {
	h.now = h.now.Add(time.Minute)
	return fleettest.NewTranscript(h.t, h.home, strings.Join(append([]string{h.session}, subagent...), "/"), h.root, h.now)
}

// programs lists, for each recorded turn, what its steps ran.
func (h *testHub) programs() (turns []string) {
	for _, turn := range h.turns() {
		var ran []string
		for _, step := range turn.Steps {
			ran = append(ran, step.Run)
		}
		turns = append(turns, strings.Join(ran, " "))
	}
	return turns
}

func TestTurnsThatWaitedEachGetTheirOwnRecord(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	h.options.StartFinishing = func() error { return nil }
	for _, program := range []string{"make", "cargo", "npm"} {
		h.transcript().Prompt("Build it").Run(program, "")
		h.write(hub.ActiveWRKFile, "WRK-"+string(rune('0'+len(program))))
		h.send("Stop")
	}
	require.Empty(t, h.turns())
	require.NoError(t, h.finish())
	require.Equal(t, []string{"make", "cargo", "npm"}, h.programs())
	require.Equal(t, "WRK-5", h.turns()[1].WRK, "the item that was active when the turn ended")
}

func TestRowsThatReachTheDiskLateGoIntoTheNextRecord(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	file := h.transcript().Prompt("Build it").Run("make", "").Run("cargo", "").Path
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(file, int64(len(whole)-20)))
	h.send("Stop")
	require.NoError(t, os.WriteFile(file, whole, 0o600))
	h.send("SessionEnd")
	require.Equal(t, []string{"make", "cargo"}, h.programs())
}

func TestABackgroundSubagentIsTakenUpByTheNextTurn(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	h.transcript().Prompt("Build both").Run("make", "")
	h.transcript("agent-a1").Prompt("WRK-9 is no word of the user's").Run("cargo", "")
	h.transcript().Run("npm", "")
	first := h.stop()
	h.transcript("agent-a1").Run("mvn", "")
	h.transcript().Prompt("<task-notification>Done</task-notification>").Reply("Both are built.")
	h.stop()
	require.Equal(t, []string{"make cargo npm", "mvn"}, h.programs())
	require.Equal(t, "a1", first.Steps[1].Agent)
	require.Empty(t, first.WRK)
}

func TestAnUpgradeDoesNotRecordASessionsOldTurnsAgain(t *testing.T) {
	h := newHub(t, "")
	h.transcript().Prompt("Start WRK-4").Run("make", "")
	h.transcript("agent-a1").Run("mvn", "")
	h.transcript().Prompt("Go on").Run("cargo", "")
	require.Equal(t, "WRK-4", h.stop().WRK)
	require.Equal(t, []string{"cargo"}, h.programs())

	h.session = "ends-after-the-upgrade"
	h.transcript().Prompt("Build it").Run("make", "")
	h.send("SessionEnd")
	require.Len(t, h.turns(), 1)
}

func TestTurnsFromAnotherMachineOrAPauseAreNotRecorded(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	h.transcript().Prompt("Here").Run("make", "")
	h.send("Stop")
	h.transcript().Prompt("On the laptop").Run("mvn", "")
	h.send("SessionStart", object{"source": "resume"})
	h.transcript().Prompt("Here again").Run("cargo", "")
	h.send("Stop")

	h.write(hub.LocalConfigFile, "hooks: {paused: true}\n")
	h.transcript().Prompt("In private").Run("gpg", "")
	h.send("Stop")
	h.write(hub.LocalConfigFile, "")
	h.transcript().Prompt("Go on").Run("npm", "")
	h.send("Stop")
	require.Equal(t, []string{"make", "cargo", "npm"}, h.programs())
}

func TestATurnThatACrashCutShortIsRecordedWhenTheSessionResumes(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	h.say("Build it")
	h.run("make")
	h.send("SessionStart", object{"source": "resume"})
	require.Equal(t, []string{"make"}, h.programs())
}

func TestARewrittenTranscriptDoublesNothing(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	file := h.transcript().Prompt("One").Run("make", "").Path
	h.send("Stop")
	rows, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, append([]byte("not a row\n"), rows...), 0o600))
	h.transcript().Prompt("Two").Run("cargo", "")
	h.send("Stop")
	require.Equal(t, []string{"make", "cargo"}, h.programs())
}

func TestOnlyTheNewPartOfATranscriptIsRead(t *testing.T) {
	h := newHub(t, "")
	h.send("SessionStart")
	padding := strings.Repeat("x", 8<<10)
	file := h.transcript().Prompt(padding).Run("make", "").Reply(padding).Path
	h.send("Stop")
	// A reader that went over the old part again would take this row for a new one.
	rows, err := os.ReadFile(file)
	require.NoError(t, err)
	middle := string(rows[6<<10 : len(rows)-6<<10])
	changed := strings.Replace(string(rows), middle, strings.ReplaceAll(middle, `"2031-`, `"2032-`), 1)
	require.NotEqual(t, string(rows), changed)
	require.NoError(t, os.WriteFile(file, []byte(changed), 0o600))
	h.transcript().Prompt("Two").Run("cargo", "")
	h.send("Stop")
	require.Equal(t, []string{"make", "cargo"}, h.programs())
}

func TestATurnWithoutATranscriptStillGetsItsRecord(t *testing.T) {
	h := newHub(t, "")
	gone := object{"transcript_path": h.path("gone.jsonl")}
	h.say("Start WRK-7", gone)
	h.send("Stop", gone)
	h.send("Stop", object{"transcript_path": h.root})
	require.Equal(t, []string{"", ""}, h.programs())
	require.Equal(t, "WRK-7", h.turns()[0].WRK)
}

func TestTheEntriesOfAnEarlierReleaseDoubleNothing(t *testing.T) {
	h := newHub(t, "")
	h.say("Read it")
	read := h.call("Read", object{"file_path": "a.md"})
	h.send("PostToolUse", read)
	h.send("PostToolBatch", object{"tool_calls": []object{read}})
	require.Equal(t, 1, h.stop().ToolCalls)
}
