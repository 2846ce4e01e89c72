package clienttest

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// holds reports whether any file below a folder has the text.
func holds(m *fleettest.Machine, folder, text string) bool {
	return m.Wait(m.Command("grep", "-rqF", text, folder)).Code == 0
}

func TestAHubGrowsFromOneMachineToAFleetWithAGuest(t *testing.T) {
	f := newFleet(t, "desk", "laptop", "visitor")
	fleettest.NeedOpenSSH(t)
	desk, laptop, visitor := f.Machine("desk"), f.Machine("laptop"), f.Machine("visitor")
	for _, m := range f.Machines {
		// The client dates its transcripts by the real clock.
		m.Now = time.Now().Add(time.Hour)
		m.Write("Makefile", "check:\n\t@true\ndocs-html:\n\t@true\n")
	}
	visitor.Git("config", "--global", "user.email", "colleague@elsewhere.example")
	model := newAPI(t, map[string][]toolUse{
		"DESK-SECRET":    {shell("make check")},
		"LAPTOP-SECRET":  {shell("make test"), shell("make check")},
		"VISITOR-SECRET": {shell("make docs"), shell("make docs-html")},
		"LATER":          nil,
	})
	found := func(m *fleettest.Machine, marker string) bool {
		return gjson.Get(m.Run("sessions", "search", marker, "--json").Stdout, "total").Int() > 0
	}

	// Alone, the desk has an archive and a nightly, and pushes nowhere.
	desk.InstallHubsync()
	require.Contains(t, desk.MustRun("join", "--no-schedule"), "pushes nothing anywhere")
	converse(desk, model, "DESK-SECRET")
	desk.MustRun("nightly")
	archive := filepath.Join(desk.Hub().DataDir(), "archive")
	require.True(t, holds(desk, archive, "DESK-SECRET"))
	require.Equal(t, "refs/heads/main", f.Origin().Git("for-each-ref", "--format=%(refname)"))

	// It moves its hub to a private repository, and the laptop joins with the restricted key that join prints.
	private := filepath.Join(f.Dir, "private.git")
	desk.Git("init", "--quiet", "--bare", private)
	published := func() string { return desk.Git("-C", private, "log", "--all", "--patch") }
	desk.MustRun("join", private, "--ssh", "desk", "--no-schedule")
	server := desk.ServeOpenSSH()
	server.Authorize(laptop, visitor)
	key := gjson.Get(laptop.MustRun("join", private, "--dry-run", "--json"), "authorized_key").Str
	require.True(t, strings.HasPrefix(key, "restrict,"), key)
	server.AcceptFirst(key + "\n")
	laptop.MustRun("join", private, "--no-schedule")

	// The end of the laptop's session sends its records and its transcript, unasked.
	converse(laptop, model, "LAPTOP-SECRET")
	require.Eventually(t, func() bool {
		return holds(desk, archive, "LAPTOP-SECRET") && strings.Contains(published(), `"machine":"laptop"`)
	}, time.Minute, 200*time.Millisecond)
	report := gjson.Parse(desk.MustRun("nightly", "--json"))
	require.EqualValues(t, 2, report.Get(`sessions.#(machine=="laptop").calls`).Int(), report.Raw)
	require.True(t, found(laptop, "DESK-SECRET"))

	// A colleague is a guest, although the desk accepts their key.
	require.Contains(t, visitor.MustRun("join", private, "--no-schedule"), "visitor, is a guest")
	converse(visitor, model, "VISITOR-SECRET")
	require.Eventually(t, func() bool { return strings.Contains(published(), `"machine":"visitor"`) },
		time.Minute, 200*time.Millisecond)
	require.Contains(t, model.seen("VISITOR-SECRET")[0], "`make check`", "the laptop's lesson")
	visitor.MustRun("push")
	desk.MustRun("nightly")
	converse(desk, model, "LATER")
	require.Contains(t, model.seen("LATER")[0], "`make docs-html`", "the guest's lesson")

	require.True(t, found(visitor, "VISITOR-SECRET"))
	for _, marker := range []string{"DESK-SECRET", "LAPTOP-SECRET"} {
		require.False(t, found(visitor, marker), marker)
		require.False(t, holds(visitor, visitor.Home, marker), marker)
	}
	require.False(t, holds(desk, desk.Home, "VISITOR-SECRET"))
	require.NotContains(t, published(), "-SECRET")
}
