package clienttest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub/notes"
)

// Git runs this in the remote, as a host does its branch protection.
const protectMain = "#!/bin/sh\n[ \"$1\" != refs/heads/main ] || { echo 'main is protected' >&2; exit 1; }\n"

func TestADeskAndALaptopShareWhatTheyLearnWithoutTouchingTheCode(t *testing.T) {
	f := newFleet(t, "desk", "laptop")
	fleettest.NeedOpenSSH(t)
	desk, laptop, origin := f.Machine("desk"), f.Machine("laptop"), f.Origin()
	// The client dates its transcripts by the real clock.
	desk.Now, laptop.Now = time.Now().Add(time.Hour), time.Now()
	desk.Write("src/tide.py", "level = 1\n")
	desk.Commit("Add the code")
	desk.Git("push", "--quiet")
	laptop.Git("pull", "--quiet")
	origin.Write("hooks/update", protectMain)
	origin.Must(origin.Command("chmod", "+x", "hooks/update"))
	code := origin.Git("rev-parse", "main")

	// Only the desk can be reached.
	desk.ServeOpenSSH().Authorize(laptop)
	desk.InstallHubsync()
	desk.MustRun("join", "--branch", "hubsync", "--ssh", "desk", "--no-schedule")
	laptop.MustRun("join", "--no-schedule")
	desk.MustRun("project", "add", "--memory")
	laptop.MustRun("join", "--no-schedule")

	private := filepath.Join(laptop.Home, "clients", "acme")
	laptop.Write(private+"/terms.md", "Net 30.\n")
	laptop.Git("init", "--quiet", private)
	notes := notes.FolderOf(laptop.Hub().Env, laptop.Dir)
	model := newAPI(t, map[string][]toolUse{
		"UNLISTED": {{"Read", object{"file_path": private + "/terms.md"}}, {"Bash", object{"command": "acme-billing"}}},
		"SUBFOLDER": {
			{"Read", object{"file_path": laptop.Path("src/tide.py")}},
			{"Write", object{"file_path": notes + "/tides.md", "content": "---\nname: tides\n---\nIn metres.\n"}},
			{"Write", object{"file_path": notes + "/MEMORY.md", "content": "- [Levels are in metres](tides.md)\n"}},
		},
		"LATER": nil,
	})
	for _, session := range [][2]string{{"UNLISTED", private}, {"SUBFOLDER", laptop.Path("src")}} {
		started := client(laptop, model, session[0], "Read,Write,Bash")
		started.Dir = session[1]
		laptop.Must(started)
	}

	// The session's end sends its records and notes to the remote, and then the transcripts to the desk.
	require.Eventually(t, func() bool {
		archived, _ := filepath.Glob(desk.Hub().DataDir() + "/archive/laptop/transcripts/*/*.jsonl")
		return len(archived) == 2
	}, time.Minute, 100*time.Millisecond)
	require.Contains(t, origin.Git("grep", "-h", "turn", "hubsync", "--", ".claude/state"), `"file":"src/tide.py"`)

	desk.MustRun("nightly")
	report := gjson.Parse(desk.MustRun("report", "--json"))
	require.Equal(t, `[["laptop",3]]`, report.Get("sessions.#.[machine,calls]").Raw, report.Raw)
	require.NotContains(t, report.Raw, "no transcript of the hub or a listed project")
	converse(desk, model, "LATER")
	require.Contains(t, model.seen("LATER")[0], "- [Levels are in metres](tides.md)")

	published := origin.Git("log", "--patch", "--all")
	require.NotRegexp(t, "acme|terms.md|UNLISTED|SUBFOLDER", published)
	require.NotContains(t, published, laptop.Home)
	require.NoDirExists(t, private+"/.git/hubsync")
	require.Equal(t, code, origin.Git("rev-parse", "main"))
	for _, m := range f.Machines {
		require.Equal(t, code, m.Git("rev-parse", "HEAD"))
		require.Empty(t, m.Git("status", "--porcelain", "--ignored"))
	}
}
