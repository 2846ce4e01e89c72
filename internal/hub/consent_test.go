package hub_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

const agreedConfig = `version: 1
primary: desk
remote: origin
branch: main
machines:
  desk: {ssh: desk}
  laptop: {contributes: [corrections], sessions: {codex: ~/.codex/sessions}}
  visitor: {guest: true}
projects:
  webapp: {remote: 'example.com:webapp', memory: false}
  notes: {folders: {laptop: [~/notes]}}
archive: {exclude: [~/private]}
redact: {patterns: [acme]}
`

// agreedLaptop has agreed to agreedConfig.
func agreedLaptop(t *testing.T) *fleettest.Machine {
	laptop := fleettest.New(t).Clone("laptop")
	laptop.Write(hub.ConfigFile, agreedConfig)
	require.NoError(t, laptop.Hub().Agree())
	return laptop
}

// arrives changes the shared config as a pull does, without a word from this machine's user.
func arrives(t *testing.T, m *fleettest.Machine, replacements ...string) *hub.Hub {
	content := strings.NewReplacer(replacements...).Replace(agreedConfig)
	require.NoError(t, os.WriteFile(m.Path(hub.ConfigFile), []byte(content), 0o644))
	return m.Hub()
}

func TestAChangeThatSendsMoreWaitsUntilTheMachineAgrees(t *testing.T) {
	obeysPrimary := func(h *hub.Hub) bool { return h.CheckPrimary() == nil }
	for notice, test := range map[string]struct {
		old, new string
		obeyed   func(*hub.Hub) bool
	}{
		"lists the project api": {"projects:\n", "projects:\n  api: {remote: 'example.com:api'}\n",
			func(h *hub.Hub) bool { return len(h.Config.Projects) == 3 }},
		"lists the project webapp (example.com:secret)": {":webapp", ":secret",
			func(h *hub.Hub) bool { return h.Config.Projects["webapp"].Remote != "" }},
		"adds ~/diary to the project notes": {"[~/notes]", "[~/notes, ~/diary]",
			func(h *hub.Hub) bool { return len(h.Config.Projects["notes"].Paths) == 2 }},
		"adds ** to the project notes": {"notes: {", "notes: {paths: ['**'], ",
			func(h *hub.Hub) bool { return len(h.Config.Projects["notes"].Paths) == 2 }},
		"notes on webapp": {"memory: false", "memory: true",
			func(h *hub.Hub) bool { return h.Config.Projects["webapp"].Memory }},
		"publish its patterns": {"[corrections]", "[corrections, patterns]",
			func(h *hub.Hub) bool { return len(h.Machine.Contributes) == 2 }},
		"usual session folders": {", sessions: {codex: ~/.codex/sessions}", "",
			func(h *hub.Hub) bool { return h.Machine.Sessions == nil }},
		"folder ~/Documents": {"laptop: {c", "laptop: {extra_sessions: {all: ~/Documents}, c",
			func(h *hub.Hub) bool { return len(h.Machine.ExtraSessions) == 1 }},
		"no longer excludes ~/private": {"[~/private]", "[]",
			func(h *hub.Hub) bool { return len(h.Config.Archive.Exclude) == 0 }},
		"drops one of redact.patterns": {"[acme]", "[]",
			func(h *hub.Hub) bool { return len(h.Config.Redact.Patterns) == 0 }},
		"no longer calls visitor a guest": {"{guest: true}", "{}",
			func(h *hub.Hub) bool { return !h.Config.Machines["visitor"].Guest }},
		`remote to "upstream"`: {"remote: origin", "remote: upstream",
			func(h *hub.Hub) bool { return h.Config.Remote == "upstream" }},
		`branch to "pages"`: {"branch: main", "branch: pages",
			func(h *hub.Hub) bool { return h.Config.Branch == "pages" }},
		"makes attic the primary": {"primary: desk", "primary: attic", obeysPrimary},
		"at me@elsewhere":         {"ssh: desk", "ssh: me@elsewhere", obeysPrimary},
	} {
		t.Run(notice, func(t *testing.T) {
			laptop := agreedLaptop(t)
			h := arrives(t, laptop, test.old, test.new)
			assert.False(t, test.obeyed(h))
			require.Len(t, h.Waiting, 1)
			assert.Contains(t, h.Waiting[0].Message, notice)
			assert.Contains(t, h.Waiting[0].Next, "hubsync join")

			require.NoError(t, h.Agree())
			for _, after := range []*hub.Hub{h, laptop.Hub()} {
				assert.True(t, test.obeyed(after))
				assert.Empty(t, after.Waiting)
			}
		})
	}
}

func TestAChangeThatSendsLessHoldsAtOnceAndCannotBeTakenBack(t *testing.T) {
	laptop := agreedLaptop(t)
	h := arrives(t, laptop, "[~/private]", "[~/private, ~/diary]", "laptop: {c", "laptop: {guest: true, c",
		"[corrections]", "[]", "  notes: {folders: {laptop: [~/notes]}}\n", "  theirs: {folders: {desk: [~/notes]}}\n")
	assert.Empty(t, h.Waiting)
	assert.True(t, h.IsGuest())
	assert.Empty(t, h.Machine.Contributes)
	assert.NotContains(t, h.Config.Projects, "notes")

	h = arrives(t, laptop)
	assert.Len(t, h.Waiting, 2)
	assert.True(t, h.IsGuest())
	assert.Contains(t, h.Config.Archive.Exclude, "~/diary")
}

func TestRestrictionsOutliveTheSharedConfig(t *testing.T) {
	laptop := agreedLaptop(t)
	require.NoError(t, os.Remove(laptop.Path(hub.ConfigFile)))
	h := laptop.Hub()
	assert.Equal(t, []string{"~/private"}, h.Config.Archive.Exclude)
	assert.Equal(t, []string{"acme"}, h.Config.Redact.Patterns)
	assert.Equal(t, []string{"corrections"}, h.Machine.Contributes)
}

func TestTheLocalConfigIsThisMachinesOwnWord(t *testing.T) {
	laptop := agreedLaptop(t)
	laptop.Write(hub.LocalConfigFile, `projects: {webapp: {memory: true}, diary: {paths: [~/diary]}}
machines: {desk: {ssh: desk.lan}, laptop: {contributes: [patterns], extra_sessions: {old: /mnt/old}}}`)
	h := laptop.Hub()
	assert.Empty(t, h.Waiting)
	assert.True(t, h.Config.Projects["webapp"].Memory)
	assert.Equal(t, []string{"~/diary"}, h.Config.Projects["diary"].Paths)
	assert.Equal(t, []string{"patterns"}, h.Machine.Contributes)
}

func TestALocalAddressForThePrimaryDoesNotCoverAnotherThatTakesItsName(t *testing.T) {
	laptop := agreedLaptop(t)
	laptop.Write(hub.LocalConfigFile, "primary: desk")
	h := arrives(t, laptop, "desk: {ssh: desk}", "attic: {aliases: [desk], ssh: me@elsewhere}")
	assert.ErrorContains(t, h.CheckPrimary(), "me@elsewhere")
}

func TestAgreeingToOneThingLeavesTheRestWaiting(t *testing.T) {
	h := arrives(t, agreedLaptop(t), "primary: desk", "primary: attic",
		"projects:\n", "projects:\n  api: {remote: 'example.com:api'}\n  cli: {remote: 'example.com:cli'}\n")
	require.NoError(t, h.AgreeToProject("api"))
	assert.Contains(t, h.Config.Projects, "api")
	assert.Len(t, h.Waiting, 2)
	require.NoError(t, h.AgreeToPrimary())
	require.Len(t, h.Waiting, 1)
	assert.Contains(t, h.Waiting[0].Message, "cli")
}

func TestADamagedRecordAgreesToNothing(t *testing.T) {
	laptop := agreedLaptop(t)
	record := laptop.Hub().SharedPrivate("membership.json")
	laptop.Write(record, `{"version":1,"fil`)
	h := laptop.Hub()
	assert.Empty(t, h.Config.Projects)
	require.Error(t, h.CheckPrimary())

	laptop.Write(record, `{"version":2}`)
	assert.ErrorContains(t, h.LoadConfig(), "newer hubsync")
}

func TestAJoinedMachineKeepsItsNameWhenItsHostNameChanges(t *testing.T) {
	f := fleettest.New(t)
	desk := f.Clone("desk")
	joined := filepath.Join(desk.Hub().DataDir(), "hub")
	desk.Git("clone", "-q", f.Remote, joined)
	desk.Dir = joined
	desk.Write(hub.ConfigFile, agreedConfig)
	desk.Write(".git/hubsync/status.json", "{}")
	require.True(t, desk.Hub().IsPrimary())

	for _, desk.Name = range []string{"dhcp-10-0-0-7", "laptop"} {
		assert.Equal(t, "desk", desk.Hub().Machine.Name)
		assert.True(t, desk.Hub().IsPrimary())
	}
}

// commitAs commits a config as `project add` did on that machine before there was `folders`.
func commitAs(m *fleettest.Machine, machine, projects string) {
	m.Write(hub.ConfigFile, "version: 1\nprimary: desk\nmachines: {laptop: {}}\nprojects:\n"+projects)
	m.Commit("chore: list a project\n\nHubsync-Machine: " + machine)
}

func TestEachPathOfAnExistingConfigBecomesThatOfTheMachineThatListedIt(t *testing.T) {
	laptop := fleettest.New(t).Clone("laptop")
	commitAs(laptop, "desk", "  notes: {paths: ['~/notes/**']}\n")
	commitAs(laptop, "laptop", "  notes: {paths: ['~/notes/**', '~/jottings/**']}\n")
	laptop.Append(hub.ConfigFile, "  tools: {paths: ['~/tools/**']}\n")
	laptop.Commit("List the tools by hand")

	h := laptop.Hub()
	assert.Empty(t, h.Waiting)
	assert.Equal(t, []string{"~/jottings/**"}, h.Config.Projects["notes"].Paths)
	assert.Equal(t, []string{"~/notes/**"}, h.Requested.Projects["notes"].Folders["desk"])
	assert.Equal(t, []string{"~/tools/**"}, h.Config.Projects["tools"].Paths)
}

func TestAnUpgradedMachineAdoptsTheConfigThatItHadFetched(t *testing.T) {
	laptop := fleettest.New(t).Clone("laptop")
	commitAs(laptop, "desk", "")
	commitAs(laptop, "desk", "  api: {remote: 'example.com:api'}\n")
	fetched := laptop.Read(hub.ConfigFile)
	laptop.Git("update-ref", "refs/hubsync/fetched/origin/main", "HEAD")
	laptop.Git("reset", "-q", "--hard", "HEAD^")
	laptop.Write(".git/hubsync/status.json", "{}")

	h := laptop.Hub()
	require.NoError(t, h.UseConfig([]byte(fetched)))
	assert.Contains(t, h.Config.Projects, "api")

	// Only what the earlier release did not send waits.
	require.Len(t, h.Waiting, 1)
	assert.Contains(t, h.Waiting[0].Message, "unpushed commits and uncommitted files")
	assert.True(t, h.Config.Archive.SkipWork)
	require.NoError(t, h.Agree())
	assert.Empty(t, h.Waiting)
	assert.False(t, h.Config.Archive.SkipWork)
}
