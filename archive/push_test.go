package archive_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/retention"
)

// restrict gives the caller a new key, which can run only the channel on the other machine.
func (p *pair) restrict(callee *fleettest.Machine, flags string) {
	key := p.caller().SSHFile("id_ed25519")
	p.caller().WriteKey(key)
	p.server.Accept(fmt.Sprintf(`restrict,command="%s/.local/bin/hubsync -C %s channel %s" %s`,
		callee.Home, callee.Dir, flags, p.caller().Read(key+".pub")))
}

func (p *pair) pullFleet() archive.HostResult {
	result, err := archive.Pull(p.Context(), p.alpha.Hub(), archive.PullOptions{})
	require.NoError(p, err)
	return result.Hosts[1]
}

func TestBetweenTwoHubsyncsBothDirectionsAreCompressed(t *testing.T) {
	t.Parallel()
	for name, newPair := range map[string]func(*testing.T) *pair{"pull": channelPair, "push": pushingPair} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			log := strings.Repeat(claudeRow("s", "/srv/p"), 20_000)
			p.write("p/s.jsonl", log)
			_, sent := p.pull()
			assert.Less(t, sent, len(log)/10)
			p.holds(map[string]string{"p/s.jsonl": log})
		})
	}
}

func TestALargeCopyOverASlowLinkIsCompressedWithOrWithoutHubsync(t *testing.T) {
	t.Parallel()
	withoutHubsync := func(t *testing.T) *pair { return openSSHPair(t) }
	for name, newPair := range map[string]func(*testing.T) *pair{"without": withoutHubsync, "with": pushingPair} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			p.setLink(fleettest.Link{BitsPerSecond: 10e6, RoundTrip: 40 * time.Millisecond})
			log := strings.Repeat(claudeRow("s", "/srv/p"), 150_000)
			p.write("p/s.jsonl", log)
			_, sent := p.pull()
			assert.Less(t, sent, len(log)/10)
			p.holds(map[string]string{"p/s.jsonl": log})
		})
	}
}

func TestARestrictedKeyWritesOnlyItsOwnFolder(t *testing.T) {
	p := pushingPair(t)
	p.restrict(p.alpha, "--machine beta --no-queries")
	p.write("p/s.jsonl", claudeRow("s", "/srv/p"))
	p.alpha.Write(hub.ArchiveDir+"/gamma/transcripts/p/s.jsonl", "gamma's\n")
	misnamed := p.beta.Hub()
	misnamed.Machine.Name = "gamma"

	result, err := archive.Push(t.Context(), misnamed, archive.PushOptions{})
	require.NoError(t, err)
	assert.Equal(t, "beta", result.Machine)
	p.holds(map[string]string{"p/s.jsonl": claudeRow("s", "/srv/p")})

	forgotten, err := archive.Forget(t.Context(), misnamed, "s")
	require.NoError(t, err)
	assert.Contains(t, forgotten.Warnings[0].Message, "only its own folder")
	p.holds(nil)
	assert.Equal(t, "gamma's\n", p.alpha.Read(hub.ArchiveDir+"/gamma/transcripts/p/s.jsonl"))

	err = archive.Ask(t.Context(), misnamed, nil, &strings.Builder{}, nil)
	assert.ErrorContains(t, err, "may not read the archive")
	assert.Contains(t, hint.Next(err), "--no-queries")
	pulled, err := archive.Pull(t.Context(), p.beta.Hub(), archive.PullOptions{Machines: []string{"alpha"}})
	require.NoError(t, err)
	assert.Contains(t, pulled.Hosts[0].Error, "only the primary may pull")
}

func TestThePrimaryReadsOnlyTheFoldersThatTheMachineItselfNames(t *testing.T) {
	check := func(p *pair) {
		p.writeAtHome(map[string]string{"diary/today.md": "mine", ".claude/projects/p/s.jsonl": "{}\n"})
		p.alpha.Write(hub.LocalConfigFile, "machines: {beta: {sessions: {diary: ~/diary}}}\n")
		p.pull()
		assert.Equal(p, []string{"transcripts/p/s.jsonl"}, p.archivedNames())
	}
	t.Run("push", func(t *testing.T) { check(pushingPair(t)) })
	t.Run("pull with a restricted key", func(t *testing.T) {
		p := channelPair(t)
		p.beta.Write(hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
		p.restrict(p.beta, "--machine alpha")
		check(p)
	})
}

func TestAMachineThatPushesIsNoFailedHostUntilItStops(t *testing.T) {
	p := pushingPair(t)
	assert.Equal(t, archive.Skipped, p.pullFleet().Status)
	p.writeAtHome(map[string]string{".claude/settings.json": `{"cleanupPeriodDays": 15}`})
	p.pull()

	p.alpha.Now = fleettest.Start.AddDate(0, 0, 2)
	for _, beta := range []string{"{}", fmt.Sprintf("{ssh: '%s'}", p.server.Address())} {
		p.configure(beta) // alpha has no key for that address
		result := p.pullFleet()
		assert.Equal(t, archive.OK, result.Status)
		assert.Equal(t, "it sends its sessions itself, and last did so 2 days ago", result.Summary())
		assert.Equal(t, fleettest.Start, *result.LastSuccess)
		machine, _ := p.alpha.Hub().Config.Lookup("beta")
		assert.Nil(t, archive.Check(t.Context(), p.alpha.Hub(), machine).Problem)
	}

	p.configure("{}")
	p.alpha.Now = fleettest.Start.AddDate(0, 0, 6)
	result := p.pullFleet()
	assert.Equal(t, archive.Failed, result.Status)
	assert.Contains(t, result.Warnings[0].Message, "start to expire on 2031-03-19")
	assert.ErrorContains(t, archive.AtRisk([]archive.HostResult{result}), "beta will expire unarchived")
}

func TestThePrimaryRetriesOnlyTheHostsThatItMissed(t *testing.T) {
	p := builtinPair(t)
	catchUp := func() []archive.HostResult {
		results, err := archive.CatchUp(t.Context(), p.alpha.Hub())
		require.NoError(t, err)
		return results
	}
	p.write("p/s.jsonl", "{}\n")
	p.setLink(fleettest.Link{DropAfter: 1})
	assert.NoError(t, archive.AtRisk([]archive.HostResult{p.pullFleet()}), "one missed night is no alarm")

	p.setLink(fleettest.Link{})
	require.Len(t, catchUp(), 1)
	p.holds(map[string]string{"p/s.jsonl": "{}\n"})
	assert.Empty(t, catchUp())
	p.alpha.Now = fleettest.Start.AddDate(0, 0, 2)
	assert.Len(t, catchUp(), 2)
}

func TestTheHourlyJobPushesOnlyWhereThatCanWork(t *testing.T) {
	p := pushingPair(t)
	p.write("p/s.jsonl", "{}\n")
	results, err := archive.CatchUp(t.Context(), p.beta.Hub())
	require.NoError(t, err)
	assert.Equal(t, 1, results[0].Copied)

	p.alpha.Write(p.alpha.Home+"/.local/bin/hubsync", "#!/bin/sh\necho 'unknown command \"channel\"' >&2; exit 2\n")
	assert.Contains(t, p.tryPull().Error, `hubsync could not be run on alpha: unknown command "channel"`)
	results, err = archive.CatchUp(t.Context(), p.beta.Hub())
	assert.NoError(t, err)
	assert.Empty(t, results)

	p.beta.Write(hub.ConfigFile, "version: 1\nprimary: elsewhere\n")
	_, err = archive.Push(t.Context(), p.beta.Hub(), archive.PushOptions{})
	assert.ErrorIs(t, err, archive.ErrNoChannel)
}

func TestAMachineThatWasArchivedIsNotWarned(t *testing.T) {
	check := func(p *pair) {
		p.beta.Write(hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
		p.write("p/s.jsonl", claudeRow("s", "/srv/p"))
		p.beta.Now = p.clock.AddDate(0, 0, 25)
		require.NotNil(p, retention.Warning(p.beta.Hub()))
		p.pull()
		p.beta.Now = fleettest.Start.AddDate(0, 0, 25)
		assert.Nil(p, retention.Warning(p.beta.Hub()))
		p.beta.Now = p.clock.AddDate(0, 0, 50)
		assert.Nil(p, retention.Warning(p.beta.Hub()))
	}
	t.Run("push", func(t *testing.T) { check(pushingPair(t)) })
	t.Run("pull", func(t *testing.T) { check(channelPair(t)) })
}

func TestAPushToAVanishedArchiveBeginsNoNewOne(t *testing.T) {
	p := pushingPair(t)
	p.write("p/s.jsonl", "{}\n")
	p.pull()
	p.awaitIdle()
	require.NoError(t, os.RemoveAll(p.alpha.Path(hub.ArchiveDir)))
	assert.Contains(t, p.tryPull().Error, "on alpha: the archive has vanished")
	assert.NoDirExists(t, p.alpha.Path(hub.ArchiveDir))
}
