package hooks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
)

func (h *testHub) startMessage() string { return h.send("SessionStart").Get("systemMessage").Str }

func TestSessionsSyncAtBothEnds(t *testing.T) {
	h := newHub(t, "")
	require.False(t, h.send("SessionStart", object{"source": "startup"}).Exists(), "a healthy hub has nothing to say")
	h.send("SessionStart", object{"source": "compact"})
	h.send("Stop")
	h.send("SessionEnd")
	require.Equal(t, []bool{true, false}, h.syncs)
}

func TestTroubleIsToldInOneLine(t *testing.T) {
	h := newHub(t, "")
	h.write(hub.ReportsDir+"/2031-02-27-2200.md", "")
	require.NoError(t, state.UpdateSyncStatus(h.open(), func(s *state.SyncStatus) {
		s.Fail(h.now.AddDate(0, 0, -1), errors.New("no route\nto host"))
		s.Blocked = &hint.Notice{Message: "this checkout stays behind origin/main: a rebase is in progress"}
	}))
	require.Equal(
		t,
		"hubsync: pushes have been failing since 2031-03-03: no route to host; "+
			"the nightly has not run since 2031-02-27, as far as this checkout knows. Run `hubsync doctor`.",
		h.startMessage(),
	)
}

func TestOnlyAFleetThatHasWaitedIsToldOfNoNightly(t *testing.T) {
	h := newHub(t, "")
	h.stop()
	require.Empty(t, h.startMessage())
	h.now = h.now.Add(3 * 24 * time.Hour)
	require.Contains(t, h.startMessage(), "the nightly has not run yet on alpha")
	h.write(hub.ReportsDir+"/2031-03-06-2200-2.md", "")
	require.Empty(t, h.startMessage())
}

func TestAReportDatedNextYearIsNamedAndHidesNoDeadNightly(t *testing.T) {
	h := newHub(t, "")
	h.write(hub.ReportsDir+"/2031-02-27-2200.md", "")
	h.write(hub.ReportsDir+"/2032-03-03-2200.md", "")
	require.Regexp(t, "has not run since 2031-02-27.*in the future: 2032-03-03-2200.md", h.startMessage())
}

func TestAFetchedReportCountsThoughTheCheckoutIsBehind(t *testing.T) {
	h := newHub(t, "")
	h.write(hub.ReportsDir+"/2031-02-27-2200.md", "")
	const report = hub.ReportsDir + "/2031-03-03-2200.md"
	require.NoError(t, state.UpdateFetched(t.Context(), h.open(), func(string) (state.Export, error) {
		return state.Export{Commit: "c0ffee", Files: fstest.MapFS{report: {}}, Changed: []string{report}}, nil
	}))
	require.Empty(t, h.startMessage())
}

func TestTranscriptsThatWillExpireUnarchivedAreToldOfByTheUsersOwnPeriod(t *testing.T) {
	h := newHub(t, "")
	h.options.Env.Home = h.path("home")
	const transcript = "home/.claude/projects/-code/c92da8fc-d5be-44bc-a714-45f1ff00f9ca.jsonl"
	h.write(transcript, "{}\n")
	require.NoError(t, os.Chtimes(h.path(transcript), time.Time{}, h.now.AddDate(0, 0, -5)))
	require.Empty(t, h.startMessage())

	h.write("home/.claude/settings.json", `{"cleanupPeriodDays": 7}`)
	require.Contains(t, h.startMessage(), "start to expire on 2031-03-06 (cleanupPeriodDays is 7); run `hubsync archive")
}

func TestOneSettingPausesSyncRecordsAndNotices(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.write(checklistFile, checklist)
	h.addLesson(t, lesson.Draft{Text: "Mind the tide."})
	h.write(hub.ReportsDir+"/2031-01-01-2200.md", "")
	h.write(hub.LocalConfigFile, "hooks: {paused: true}\n")
	for _, event := range []string{"SessionStart", "Stop", "SessionEnd"} {
		require.False(t, h.send(event).Exists())
	}
	require.Empty(t, h.syncs)
	require.Empty(t, h.turns())
	require.Contains(t, promptOf(h.delegate("reviewer", "Go.")), checklist)
}

func TestOldSessionsAreForgotten(t *testing.T) {
	h := newHub(t, "")
	h.say("Go on")
	h.use("Read", "a.md")
	for i := range 2 * 210 {
		name := fmt.Sprintf("%s/%d.%s", h.sessionsFolder(), i/2, []string{"json", "progress"}[i%2])
		require.NoError(t, os.WriteFile(name, nil, 0o644))
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Unix(1e9, 0)))
	}
	h.send("SessionStart")
	left, err := filepath.Glob(h.sessionsFolder() + "/*.[jp]*")
	require.NoError(t, err)
	require.Len(t, left, 2*200)
	require.Equal(t, 1, h.stop().ToolCalls)
}

func TestAPauseOutlastsABrokenSharedConfig(t *testing.T) {
	h := newHub(t, "broken: [\n")
	h.write(hub.LocalConfigFile, "hooks: {paused: true}\n")
	h.use("Read", "a.md")
	h.send("Stop")
	require.Empty(t, h.turns())
}
