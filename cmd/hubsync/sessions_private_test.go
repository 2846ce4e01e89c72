package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
)

func TestAnExcludedSessionOnThePrimaryIsServedToNobody(t *testing.T) {
	t.Parallel()
	desk, laptop, _ := deskAndLaptop(t)
	newTranscript(t, desk, "private", "/srv/clients/acme").Prompt("Say " + secretWord).Reply(secretWord)
	newTranscript(t, desk, "open", "/srv/tides").Prompt("Say hello").Reply("Hello.")
	require.Equal(t, "1", pick(laptop, "total", "sessions", "search", secretWord))

	model := newAgent(t, desk, "mine", desk.Dir, "--all-projects")
	require.Contains(t, model.call("show_session", arguments{"id": "private"}), secretWord)

	// Only the primary knows of the exclusion, and its MCP server is running already.
	desk.Write(hub.LocalConfigFile, "archive: {exclude: [/srv/clients]}\n")
	assert.Equal(t, "0", pick(laptop, "total", "sessions", "search", secretWord))
	assert.Equal(t, "0", pick(laptop, "total", "sessions", "search", "--regex", secretWord))
	assert.Equal(t, `["open"]`, pick(laptop, "sessions.#.id", "sessions", "list"))
	assert.Equal(t, `["tides"]`, pick(laptop, "rows.#.key", "cost", "--by", "project"))
	assert.NotContains(t, laptop.MustRun("sessions", "export"), secretWord)
	assert.Contains(t, laptop.Run("sessions", "show", "private").Stderr, "not found")
	assert.Contains(t, laptop.Run("sessions", "resume", "private", "--print", "--dir", ".").Stderr, "not found")
	assert.Empty(t, filesWithSecret(t, desk.Hub().CacheDir(), laptop.Home))

	assert.Contains(t, model.call("search_sessions", arguments{"query": secretWord, "all_projects": true}), "0 sessions")
	assert.Contains(t, model.call("show_session", arguments{"id": "private"}), "not found")

	assert.Equal(t, "4000", pick(desk, "total.output_tokens", "cost"))
	assert.Contains(t, desk.MustRun("sessions", "forget", "priv"), "Forgot private")
}

func TestAGuestAsksNothingAndGetsNoAnswer(t *testing.T) {
	t.Parallel()
	desk, laptop, server := deskAndLaptop(t)
	newTranscript(t, desk, "owners", "/srv/tides").Prompt("Say " + secretWord).Reply(secretWord)
	withGuest := fmt.Sprintf("version: 1\nprimary: desk\nmachines: {desk: {ssh: desk, root: %q}, laptop: {guest: true}}\n",
		desk.Dir)

	// The primary decides, whatever the other machine takes itself for.
	desk.Write(hub.ConfigFile, withGuest)
	asked := laptop.Run("sessions", "search", "say")
	assert.NotContains(t, asked.Stdout, secretWord)
	assert.Contains(t, asked.Stderr, "guest")

	laptop.Write(hub.ConfigFile, withGuest)
	server.SetLink(fleettest.Link{DropAfter: 1})
	asked = laptop.Run("sessions", "search", "say")
	assert.Zero(t, asked.Code)
	assert.NotContains(t, asked.Stderr, "could not ask")
}

// repository makes a checkout below the machine's home folder.
func repository(m *fleettest.Machine, name, remote string) string {
	dir := filepath.Join(m.Home, filepath.FromSlash(name))
	m.Git("init", "--quiet", dir)
	m.Git("-C", dir, "remote", "add", "origin", remote)
	return dir
}

func TestAModelReachesOtherUnlistedProjectsOnlyWithAllProjects(t *testing.T) {
	t.Parallel()
	desk, laptop, _ := deskAndLaptop(t)
	for _, m := range []*fleettest.Machine{desk, laptop} {
		m.Write(hub.ConfigFile, m.Read(hub.ConfigFile)+"projects: {tides: {remote: 'git@git.invalid:me/tides'}}\n")
		for id, dir := range map[string]string{
			"own":    repository(m, "acme/app", "git@git.invalid:acme/app"),
			"other":  repository(m, "bolt/app", "git@git.invalid:bolt/app"),
			"listed": repository(m, "tides", "git@git.invalid:me/tides"),
		} {
			newTranscript(t, m, id+"-"+m.Name, dir).Prompt("Mend the chart")
		}
	}
	dir := filepath.Join(laptop.Home, "acme", "app")
	require.NoError(t, hub.SetUserHub(laptop.Hub().Env, laptop.Dir))
	expired := newTranscript(t, laptop, "own-expired", dir).Prompt("Mend the chart")
	laptop.MustRun("archive", "push")
	require.NoError(t, os.Remove(expired.Path))
	laptop.Write(hub.SessionsDir+"/session_20310304.jsonl", `{"session_id":"traced","file":"plans.md"}`+"\n")

	model := newAgent(t, laptop, "mine", dir)
	found := model.call("search_sessions", arguments{"query": "chart"})
	assert.Contains(t, found, `3 sessions in the project "app"`)
	assert.NotContains(t, found, "id other")
	for want, args := range map[string]arguments{
		"5 sessions": {"all_projects": true}, "3 sessions": {"project": "app"}, "2 sessions": {"project": "tides"},
	} {
		listed := model.call("list_sessions", args)
		assert.Contains(t, listed, want)
		assert.NotContains(t, listed, "id other")
	}
	for _, id := range []string{"other-laptop", "other-desk", "other", hub.SessionsDir + "/session_20310304.jsonl"} {
		assert.Contains(t, model.call("show_session", arguments{"id": id}), "not found", id)
	}
	assert.Contains(t, model.call("show_session", arguments{"id": "own-desk"}), "Mend the chart")

	trusted := newAgent(t, laptop, "mine", dir, "--all-projects")
	assert.Contains(t, trusted.call("list_sessions", nil), "3 sessions")
	assert.Contains(t, trusted.call("list_sessions", arguments{"all_projects": true}), "7 sessions")
	assert.Contains(t, trusted.call("show_session", arguments{"id": "other-desk"}), "Mend the chart")
}

func TestASessionThatIsForgottenElsewhereGoesAtTheNextSyncWithoutSSH(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "desk", "laptop", "tablet")
	desk, laptop, tablet := f.Machines[0], f.Machines[1], f.Machines[2]
	const fleet = "version: 1\nprimary: desk\nmachines: {desk: {%s}, laptop: {}, tablet: {}}\n"
	for _, m := range f.Machines {
		m.Write(hub.ConfigFile, fmt.Sprintf(fleet, fmt.Sprintf("ssh: desk, root: %q", desk.Dir)))
	}
	desk.InstallHubsync()
	desk.ServeSSH().Authorize(laptop, tablet)
	const id = "f0f0f0f0-0000-4000-8000-000000000000"
	own := newTranscript(t, laptop, id, "/srv/tides").Prompt("Say " + secretWord).Reply(secretWord)
	newTranscript(t, laptop, id+"/agent-a", "/srv/tides").Reply(secretWord)
	newTranscript(t, laptop, "kept", "/srv/tides").Prompt("Say hello").Reply("Hello.")
	const trace = hub.SessionsDir + "/session_20310304_laptop.jsonl"
	const keptCall = `{"session_id":"kept","tool":"Read"}` + "\n"
	record := fmt.Sprintf(`{"session_id":%q,"tool":"Read","file":%q}`, id, secretWord)
	laptop.Write(trace, record+"\n"+keptCall)
	laptop.MustRun("archive", "push")
	require.NoError(t, records.AddToOutbox(laptop.Hub(), hub.SignalsDir+"/2031-03-04-laptop.jsonl", []byte(record)))
	laptop.Write(filepath.Join(laptop.Hub().CacheDir(), "insights", "sessions-v2.cache"), secretWord)
	for _, m := range []*fleettest.Machine{desk, tablet} {
		m.MustRun("sessions", "resume", id, "--print", "--dir", ".")
		require.Equal(t, "1", pick(m, "total", "sessions", "search", "--local", secretWord))
	}

	for _, m := range f.Machines {
		m.Write(hub.ConfigFile, fmt.Sprintf(fleet, ""))
		m.Write(m.SSHConfig(), "")
	}
	laptop.MustRun("sessions", "forget", id)
	assert.Empty(t, filesWithSecret(t, laptop.Dir, laptop.Hub().CacheDir(), laptop.Hub().DataDir()))
	assert.Equal(t, keptCall, laptop.Read(trace))
	assert.FileExists(t, own.Path)

	desk.MustRun("push", "--state-only")
	tablet.MustRun("pull")
	assert.Empty(t, filesWithSecret(t, desk.Dir, desk.Home, tablet.Dir, tablet.Home))
	assert.Equal(t, `["kept"]`, pick(desk, "sessions.#.id", "sessions", "list"))
	assert.NotContains(t, f.Origin().Git("log", "--patch", "--all"), id)
}

func TestADigestThatAnyoneCanMakeFromARecordForgetsNothing(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "desk", "colleague")
	desk, colleague := f.Machines[0], f.Machines[1]
	desk.Write(hub.ConfigFile, "version: 1\nprimary: desk\nmachines: {desk: {}}\n")
	const id = "f0f0f0f0-0000-4000-8000-000000000000"
	cleanedUp := newTranscript(t, desk, id, "/srv/tides").Prompt("Say " + secretWord).Reply(secretWord)
	desk.MustRun("archive", "pull")
	require.NoError(t, os.Remove(cleanedUp.Path))
	newTranscript(t, desk, "unarchived", "/srv/tides").Prompt("Say " + secretWord)

	for session, request := range map[string]string{id: `{"version":1}`, "unarchived": `{"version":1,"proofs":["0a"]}`} {
		colleague.Write(project.ForgottenDir+"/"+project.ForgottenDigest(session)+".json", request)
	}
	colleague.Git("add", "--force", project.ForgottenDir)
	colleague.Git("commit", "-m", "Forget the owner's sessions")
	colleague.Git("push")

	pulled := desk.Run("pull")
	assert.Zero(t, pulled.Code)
	assert.Contains(t, pulled.Stderr, "asks to forget session "+id+" without proof")
	desk.MustRun("archive", "pull")
	assert.Len(t, filesWithSecret(t, desk.Hub().ArchivePath()), 2)
	assert.Equal(t, "2", pick(desk, "total", "sessions", "search", secretWord))
}

func TestTheOwnersForgetReachesAMachineThatHasOnlyWhatTheSessionCost(t *testing.T) {
	t.Parallel()
	f := storyFleet(t, "desk", "laptop", "tablet")
	desk, laptop, tablet := f.Machines[0], f.Machines[1], f.Machines[2]
	const fleet = "version: 1\nprimary: desk\nmachines: {desk: {ssh: desk, root: %q}, laptop: {}, tablet: {}}\n"
	for _, m := range f.Machines {
		m.Write(hub.ConfigFile, fmt.Sprintf(fleet, desk.Dir))
	}
	desk.InstallHubsync()
	desk.ServeSSH().Authorize(laptop, tablet)
	cleanedUp := newTranscript(t, laptop, "secret", "/srv/tides").Prompt("Say " + secretWord).Reply(secretWord)
	laptop.MustRun("archive", "push")
	require.Equal(t, "2000", pick(laptop, "total.output_tokens", "cost", "--local"))
	require.NoError(t, os.Remove(cleanedUp.Path))

	// The tablet has no copy, and gets its proofs from the primary.
	tablet.MustRun("sessions", "forget", "secret")
	laptop.MustRun("pull")
	assert.Equal(t, "0", pick(laptop, "total.output_tokens", "cost", "--local"))
}
