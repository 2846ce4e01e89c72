package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// deskAndLaptop returns a primary, and a machine that can reach it over the link of the server.
func deskAndLaptop(t *testing.T) (desk, laptop *fleettest.Machine, server *fleettest.Server) {
	desk, laptop = unconnectedPair(t)
	server = desk.ServeSSH()
	server.Authorize(laptop)
	return desk, laptop, server
}

func unconnectedPair(t *testing.T) (desk, laptop *fleettest.Machine) {
	f := storyFleet(t, "desk", "laptop")
	desk, laptop = f.Machines[0], f.Machines[1]
	config := fmt.Sprintf("version: 1\nprimary: desk\nmachines: {desk: {ssh: desk, root: %q}, laptop: {}}\n", desk.Dir)
	desk.Write(hub.ConfigFile, config)
	laptop.Write(hub.ConfigFile, config)
	desk.InstallHubsync()
	return desk, laptop
}

func pick(m *fleettest.Machine, path string, args ...string) string {
	return gjson.Get(m.MustRun(append(args, "--json")...), path+"|@ugly").Raw
}

func TestALaptopSeesTheWholeFleetsSessionsOnce(t *testing.T) {
	t.Parallel()
	desk, laptop, server := deskAndLaptop(t)
	newTranscript(t, desk, "d1", "/srv/tides").Prompt("Mend the tide table").Run("env", "TOKEN=ghp_abcdefghijklmnopqrst")
	archived := newTranscript(t, laptop, "l1", "/srv/tides").Prompt("Print the tide table").Reply("Printed.")
	laptop.MustRun("archive", "push")
	archived.Prompt("Frame it").Reply("Framed.")

	assert.Equal(t, `[2,["laptop","desk"]]`, pick(laptop, "[total,sessions.#.machine]", "sessions", "search", "tide"))
	assert.Equal(t, `[2,["l1"]]`, pick(laptop, "[total,sessions.#.id]", "sessions", "list", "--limit", "1"))
	assert.Equal(t, `["d1"]`, pick(laptop, "sessions.#.id", "sessions", "search", "--regex", "M.nd"))
	assert.Equal(t, `1`, pick(laptop, "total", "sessions", "list", "--local"))
	byMachine := pick(laptop, "rows.#.[key,output_tokens]", "cost", "--by", "machine")
	assert.Equal(t, `[["laptop",4000],["desk",2000]]`, byMachine)
	assert.Contains(t, laptop.MustRun("sessions", "show", "d1:3"), "| TOKEN=REDACTED")
	exported := laptop.MustRun("sessions", "export")
	assert.Equal(t, 3, strings.Count(exported, `"kind":"usage"`))
	assert.Equal(t, 3, strings.Count(exported, `"kind":"prompt"`))

	server.SetLink(fleettest.Link{DropAfter: 1})
	for _, command := range [][]string{{"sessions", "search", "tide"}, {"cost", "--by", "session"}} {
		alone := laptop.Run(command...)
		assert.Zero(t, alone.Code)
		assert.Contains(t, alone.Stdout, "l1")
		assert.Contains(t, alone.Stderr, "could not ask the primary, desk")
	}
	assert.Contains(t, laptop.Run("sessions", "show", "d1").Stderr, "could not ask the primary")
}

func TestTheCausesOfTwoMachinesCostsAddUpOnEither(t *testing.T) {
	t.Parallel()
	desk, laptop, _ := deskAndLaptop(t)
	newTranscript(t, desk, "d1", "/srv/tides").Prompt("Mend the tide table").Reply("Mended.")
	newTranscript(t, laptop, "l1", "/srv/tides").Prompt("Print it").Reply("Printed.").Prompt("Frame it").Reply("Framed.")
	causes := func(m *fleettest.Machine) string {
		return pick(m, "rows.#.[key,input_tokens,output_tokens]", "cost", "--by", "cause")
	}
	const both = `[["start",30000,0],["output",0,6000],["cold-cache",0,0],["large-output",0,0],["conversation",0,0]]`
	assert.Equal(t, both, causes(laptop))
	laptop.MustRun("archive", "push")
	for _, m := range []*fleettest.Machine{desk, laptop} {
		assert.Equal(t, both, causes(m), "on %s, once both have the laptop's session", m.Name)
		assert.Equal(t, `[30000,6000]`, pick(m, "total.[input_tokens,output_tokens]", "cost", "--by", "cause"))
	}
}

func TestAPrivateSessionIsNotResumedInAListedProjectOfTheSameName(t *testing.T) {
	t.Parallel()
	desk, laptop, _ := deskAndLaptop(t)
	for m, owner := range map[*fleettest.Machine]string{desk: "me", laptop: "client"} {
		m.Append(hub.ConfigFile, "projects: {shop: {remote: 'git@example.com:me/shop.git'}}\n")
		dir := filepath.Join(m.Home, "code", "shop")
		m.Git("init", "--quiet", dir)
		m.Git("-C", dir, "remote", "add", "origin", "git@example.com:"+owner+"/shop.git")
		newTranscript(t, m, owner+"1", dir).Prompt("Mend the till")
	}
	laptop.MustRun("archive", "push")
	require.NoError(t, os.RemoveAll(filepath.Join(laptop.Home, "code"))) // a real desk would not see this folder
	listed := filepath.Join(desk.Home, "code", "shop")

	assert.Equal(t, `["client/shop"]`, pick(desk, "sessions.#.project", "sessions", "list", "--machine", "laptop"))
	assert.Equal(t, `"me1"`, pick(desk, "id", "sessions", "resume", "--last", "--print", "--dir", listed))
	assert.Contains(t, desk.Run("sessions", "resume", "client1", "--print").Stderr, "no checkout of client/shop is known")
	assert.Equal(t, `"client1"`, pick(desk, "id", "sessions", "resume", "client1", "--print", "--dir", listed))
}

func TestWhatALaptopExcludesAfterArchivingItIsHiddenOnThePrimaryToo(t *testing.T) {
	t.Parallel()
	desk, laptop, _ := deskAndLaptop(t)
	newTranscript(t, laptop, "l1", "/srv/clients/acme").Prompt("Print the tide table")
	newTranscript(t, laptop, "l2", "/srv/tides").Prompt("Mend the tide table")
	foundAfter := func(localConfig string) string {
		laptop.Write(hub.LocalConfigFile, localConfig)
		laptop.MustRun("archive", "push")
		return pick(desk, "sessions.#.id", "sessions", "search", "Print")
	}
	assert.Equal(t, `["l1"]`, foundAfter(""))
	assert.Equal(t, `[]`, foundAfter("archive: {exclude: ['**/clients/**']}\n"))
	assert.NotContains(t, desk.MustRun("sessions", "export"), "Print")
	assert.NotZero(t, desk.Run("sessions", "show", "l1").Code)
	assert.Equal(t, `["l2"]`, pick(desk, "sessions.#.id", "sessions", "list"))
	assert.Equal(t, `["l1"]`, foundAfter(""), "nothing was deleted")
}

func TestAPrimaryThatIsSlowToAnswerHoldsUpOneQueryAndIsThenGivenItsTime(t *testing.T) {
	t.Parallel()
	desk, laptop, server := deskAndLaptop(t)
	newTranscript(t, desk, "d1", "/srv/tides").Prompt("Mend the tide table")
	newTranscript(t, laptop, "l1", "/srv/tides").Prompt("Print the tide table")
	server.SetLink(fleettest.Link{RoundTrip: 400 * time.Millisecond})
	for range 2 {
		alone := laptop.Run("sessions", "search", "tide")
		assert.Contains(t, alone.Stdout, "l1")
		assert.Contains(t, alone.Stderr, "did not answer in time")
	}
	require.Eventually(t, func() bool {
		return pick(laptop, "total", "sessions", "search", "tide") == "2"
	}, time.Minute, 500*time.Millisecond)
}

func TestASessionThatWentOnAfterItWasResumedElsewhereIsShownToItsEnd(t *testing.T) {
	t.Parallel()
	desk, laptop, server := deskAndLaptop(t)
	original := newTranscript(t, desk, "d1", "/srv/tides").Prompt("Mend the tide table")
	laptop.MustRun("sessions", "resume", "d1", "--print", "--dir", ".")
	original.Prompt("Frame it")
	assert.Contains(t, laptop.MustRun("sessions", "show", "d1"), "Frame it")

	server.SetLink(fleettest.Link{DropAfter: 1})
	assert.Contains(t, laptop.Run("sessions", "show", "d1").Stderr, "may have gone on at desk")
}

// secretWord is said only in a session that is to be forgotten.
const secretWord = "xyzzyplugh"

// filesWithSecret returns the files below some folders that hold it.
func filesWithSecret(t *testing.T, dirs ...string) (files []string) {
	for _, dir := range dirs {
		require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secretWord)) {
				files = append(files, path)
			}
			return err
		}))
	}
	return files
}

func TestAForgottenSessionLeavesNoTraceAndNeverComesBack(t *testing.T) {
	t.Parallel()
	desk, laptop, server := deskAndLaptop(t)
	const id = "f0f0f0f0-0000-4000-8000-000000000000"
	secret := newTranscript(t, laptop, id, "/srv/tides").Prompt("Say "+secretWord).Run("echo "+secretWord, secretWord)
	newTranscript(t, laptop, id+"/agent-a", "/srv/tides").Reply(secretWord)
	newTranscript(t, laptop, "kept", "/srv/tides").Prompt("Say hello").Reply("Hello.")
	laptop.MustRun("archive", "push")
	require.Equal(t, "1", pick(laptop, "total", "sessions", "search", secretWord))
	stores := []string{desk.Hub().ArchivePath(), desk.Hub().CacheDir(), laptop.Hub().CacheDir()}
	require.Len(t, filesWithSecret(t, stores...), 4)

	// It fails while the primary is out of reach, and can be repeated.
	server.SetLink(fleettest.Link{DropAfter: 1})
	cutShort := laptop.Run("sessions", "forget", "f0f0")
	require.Equal(t, 1, cutShort.Code)
	require.Contains(t, cutShort.Stderr, "may still have the session")
	server.SetLink(fleettest.Link{})
	require.Contains(t, laptop.MustRun("sessions", "forget", "f0f0"), "removed 2 files")
	require.Empty(t, filesWithSecret(t, stores...))

	secret.Prompt(secretWord + " again")
	require.NoError(t, os.RemoveAll(laptop.Hub().CacheDir()))
	laptop.MustRun("archive", "push")
	for _, m := range []*fleettest.Machine{desk, laptop} {
		require.Equal(t, `["kept"]`, pick(m, "sessions.#.id", "sessions", "list"))
		require.Equal(t, `["kept"]`, pick(m, "rows.#.key", "cost", "--by", "session"))
	}
	require.Empty(t, filesWithSecret(t, stores...))
}

func TestForgettingThroughARestrictedKeyScrubsThePrimarysIndex(t *testing.T) {
	fleettest.NeedOpenSSH(t)
	t.Parallel()
	desk, laptop := unconnectedPair(t)
	server := desk.ServeOpenSSH()
	server.Authorize(laptop)
	key := laptop.SSHFile("id_ed25519")
	laptop.WriteKey(key)
	server.Accept(fmt.Sprintf(`restrict,command="%s/.local/bin/hubsync -C %s channel --machine laptop" %s`,
		desk.Home, desk.Dir, laptop.Read(key+".pub")))
	newTranscript(t, laptop, "secret", "/srv/tides").Prompt("Say " + secretWord).Reply(secretWord)
	newTranscript(t, laptop, "kept", "/srv/tides").Prompt("Say hello").Reply("Hello.")
	laptop.MustRun("archive", "push")
	require.Equal(t, "1", pick(desk, "total", "sessions", "search", secretWord))

	require.Contains(t, laptop.Run("sessions", "forget", "secret").Stderr, "only its own folder")
	require.Empty(t, filesWithSecret(t, desk.Hub().ArchivePath(), desk.Hub().CacheDir()))
}

func TestOnATerminalForgetAsksFirst(t *testing.T) {
	t.Parallel()
	m := storyFleet(t, "alpha").Machine("alpha")
	newTranscript(t, m, "s1", "/srv/tides").Prompt("low tide")
	for _, c := range []struct{ answer, left string }{{"\n", "1"}, {"y\n", "0"}} {
		forget := onTerminal(t, m, "hubsync sessions forget s1")
		forget.Stdin = strings.NewReader(c.answer)
		require.Regexp(t, `(?s)low tide.*Forget s1 for good\?`, m.Wait(forget).Stdout)
		require.Equal(t, c.left, pick(m, "total", "sessions", "list"))
	}
}
