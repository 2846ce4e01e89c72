package archive_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/retention"
)

// betweenHubsyncs runs a test on a pull and on a push, with the same config on both machines.
func betweenHubsyncs(t *testing.T, test func(*pair)) {
	t.Run("pull", func(t *testing.T) {
		p := channelPair(t)
		p.beta.Write(hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
		test(p)
	})
	t.Run("push", func(t *testing.T) { test(pushingPair(t)) })
}

// changeSharedConfig edits beta's config as a pull would, without beta's user agreeing to it.
func (p *pair) changeSharedConfig(old, replacement string) {
	require.NoError(p, p.beta.Hub().Agree()) // to the config as it was
	config := p.beta.Read(hub.ConfigFile)
	require.Contains(p, config, old)
	config = strings.Replace(config, old, replacement, 1)
	require.NoError(p, os.WriteFile(p.beta.Path(hub.ConfigFile), []byte(config), 0o600))
}

func TestAGuestIsRefusedByWhicheverEndKnowsOfIt(t *testing.T) {
	for _, knows := range []string{"alpha", "beta"} {
		t.Run(knows, func(t *testing.T) {
			betweenHubsyncs(t, func(p *pair) {
				m := p.alpha
				if knows == "beta" {
					m = p.beta
				}
				m.Write(hub.ConfigFile, strings.Replace(m.Read(hub.ConfigFile), "  beta: {", "  beta: {guest: true, ", 1))
				p.write("p/s.jsonl", claudeRow("s", "/srv/p"))
				result := p.tryPull()
				assert.Contains(p, result.Error, "beta is a guest")
				assert.Contains(p, result.Next, "join --mine")
				assert.Empty(p, p.archivedNames())
				if p.pushes {
					assert.ErrorContains(p, archive.Ask(p.Context(), p.beta.Hub(), nil, &strings.Builder{}, nil), "beta is a guest")
				}
			})
		})
	}
}

func TestTheNightlySkipsAGuestWithoutCallingIt(t *testing.T) {
	p := builtinPair(t)
	p.configure("{ssh: beta, guest: true}")
	p.write("p/s.jsonl", claudeRow("s", "/srv/p"))
	result := p.pullFleet()
	assert.Equal(t, archive.Skipped, result.Status)
	assert.Empty(t, result.Warnings)
	assert.Zero(t, p.server.Connections())
}

func TestAGuestsRestrictedKeyStaysAGuestsAfterItsEntryIsGone(t *testing.T) {
	p := pushingPair(t)
	p.restrict(p.alpha, "--machine visitor")
	plain := p.alpha.Read(hub.ConfigFile)
	p.alpha.Write(hub.ConfigFile, plain+"  visitor: {guest: true}\n")
	require.NoError(t, p.alpha.Hub().Agree())
	p.write("p/s.jsonl", claudeRow("s", "/srv/p"))
	for range 2 {
		assert.Contains(t, p.tryPull().Error, "visitor is a guest", "although it calls itself beta")
		assert.ErrorContains(t, archive.Ask(t.Context(), p.beta.Hub(), nil, &strings.Builder{}, nil), "visitor is a guest")
		require.NoError(t, os.WriteFile(p.alpha.Path(hub.ConfigFile), []byte(plain), 0o600))
	}
}

func TestTheKeyLineThatJoinPrintsWorksAsItIs(t *testing.T) {
	p := pushingPair(t)
	p.beta.WriteKey(p.beta.SSHFile("id_ed25519"))
	line, hasKey := archive.AuthorizedKeysLine(t.Context(), p.beta.Hub())
	require.True(t, hasKey)
	p.server.Accept(line + "\n")
	p.alpha.MustRun("init", "--user")
	p.write("p/s.jsonl", "{}\n")
	p.pull()
	p.holds(map[string]string{"p/s.jsonl": "{}\n"})
}

func TestAFolderThatTheSharedConfigAddsWaitsForTheMachinesConsent(t *testing.T) {
	betweenHubsyncs(t, func(p *pair) {
		p.writeAtHome(map[string]string{"diary/today.md": "mine", ".claude/projects/p/s.jsonl": "{}\n"})
		p.changeSharedConfig("  beta: {", "  beta: {extra_sessions: {diary: ~/diary}, ")
		p.alpha.Write(hub.ConfigFile, p.beta.Read(hub.ConfigFile))
		p.pull()
		assert.Equal(p, []string{"transcripts/p/s.jsonl"}, p.archivedNames())
	})
}

func TestNothingGoesToAPrimaryThatTheMachineHasNotAgreedTo(t *testing.T) {
	betweenHubsyncs(t, func(p *pair) {
		p.write("p/s.jsonl", "{}\n")
		p.beta.Write(hub.ConfigFile, strings.Replace(p.beta.Read(hub.ConfigFile), "primary: alpha", "primary: old", 1))
		p.changeSharedConfig("primary: old", "primary: alpha")
		result := p.tryPull()
		assert.Contains(p, result.Error, "no session leaves this machine until it agrees")
		assert.Contains(p, result.Next, "hubsync join")
		assert.Empty(p, p.archivedNames())
	})
}

func TestAnExcludedFolderIsKnownThroughALinkAndAnUnknownOneStaysOut(t *testing.T) {
	check := func(p *pair) {
		for link, target := range map[string]string{"private": "secret", "clients/acme": "acme"} {
			p.beta.Write(p.beta.Home+"/disk/"+target+"/file", "")
			fleettest.Symlink(p, p.beta.Home+"/disk/"+target, p.beta.Home+"/"+link)
			p.write("a/"+target+".jsonl", claudeRow(target, p.beta.Home+"/disk/"+target))
		}
		p.alpha.Write(hub.LocalConfigFile, "archive: {exclude: ['~/private', '~/clients/*']}\n")
		p.write("b/nowhere.jsonl", `{"type":"summary"}`+"\n")
		p.write("c/open.jsonl", claudeRow("open", "/srv/open"))
		p.writeAtHome(map[string]string{
			".gemini/tmp/no-root" + chatFile + "g.jsonl": `{"sessionId":"g"}` + "\n",
			".codex/sessions/" + rollout + "c.jsonl":     codexRow("c", "c", p.beta.Home+"/private"),
			".codex/sessions/" + rollout + "sub.jsonl":   codexRow("sub", "c", "/srv/open"),
		})
		result, _ := p.pull()
		assert.Equal(p, 6, result.Withheld)
		assert.Equal(p, []string{"transcripts/c/open.jsonl"}, p.archivedNames())
	}
	betweenHubsyncs(t, check)
	t.Run("without hubsync", func(t *testing.T) { check(openSSHPair(t)) })
}

func TestAMachineThatPushesIsNeverReadOverPlainSFTP(t *testing.T) {
	p := pushingPair(t)
	p.beta.Write(hub.LocalConfigFile, "archive: {exclude: [/srv/private]}\n")
	p.write("p/private.jsonl", claudeRow("private", "/srv/private"))
	p.pull()
	p.beta.ServeOpenSSH().Authorize(p.alpha) // its hubsync is not where the primary looks
	assert.Contains(t, p.pullFleet().Summary(), "it sends its sessions itself")
	assert.Empty(t, p.archivedNames())
}

func traceLines(ids ...string) (lines string) {
	for _, id := range ids {
		lines += fmt.Sprintf(`{"v":1,"session_id":%q,"tool":"Edit","file":"%[1]s.go"}`+"\n", id)
	}
	return lines
}

const trace = "/session_20310304_beta.jsonl"

func TestAStoredTraceIsArchivedWithoutExcludedSessions(t *testing.T) {
	everySource(t, func(p *pair) {
		p.override("{exclude: [/srv/private]}")
		p.write("a/private.jsonl", claudeRow("private", "/srv/private"))
		p.write("b/open.jsonl", claudeRow("open", "/srv/open"))
		p.writeFile(hub.SessionsDir+trace, traceLines("open", "private", "expired", "open"))
		p.pull()
		again, _ := p.pull()
		assert.Zero(p, again.Copied)
		assert.Equal(p, map[string]string{trace[1:]: traceLines("open", "open")}, readTree(p.T, p.archived("../hub")))
	})
}

func TestForgettingClearsEveryVersionOfAStoredTrace(t *testing.T) {
	everySource(t, func(p *pair) {
		p.writeFile(hub.SessionsDir+trace, traceLines("gone", "first"))
		p.pull()
		p.writeFile(hub.SessionsDir+trace, traceLines("kept", "gone"))
		p.pull()
		p.run("gzip", p.archived("../hub"+trace+".~1~"))

		_, err := archive.Forget(p.Context(), p.caller().Hub(), "gone")
		require.NoError(p, err)
		p.pull()
		assert.Equal(p, map[string]string{trace[1:]: traceLines("kept"), trace[1:] + ".~1~": traceLines("first")},
			readTree(p.T, p.archived("../hub")))
		assert.Empty(p, p.verify(archive.VerifyOptions{}).Problems)
	})
}

func TestThePrimaryPlacesASessionAsItsOwnMachineDid(t *testing.T) {
	betweenHubsyncs(t, func(p *pair) {
		const listing = "projects: {api: {remote: 'git@example.com:me/api.git'}}\n"
		p.alpha.Append(hub.ConfigFile, listing)
		p.beta.Append(hub.ConfigFile, listing)
		dirs := map[string]string{"api": p.beta.Home + "/api", "client": p.beta.Home + "/api/client"}
		for name, dir := range dirs {
			p.beta.Git("init", "--quiet", dir)
			p.beta.Git("-C", dir, "remote", "add", "origin", "git@example.com:me/"+name+".git")
			p.write("p/"+name+".jsonl", claudeRow(name, dir))
		}
		p.pull()
		h := p.alpha.Hub()
		gate := project.NewGate(h.Env, h)
		for name, dir := range dirs {
			assert.Equal(p, name == "api", gate.Allows(project.Session{ID: name, Machine: "beta", Dir: dir}, project.ToGit))
		}
	})
}

func TestTheMachineWithTheOlderHubsyncIsNamed(t *testing.T) {
	betweenHubsyncs(t, func(p *pair) {
		p.write("p/s.jsonl", "{}\n")
		callee := p.beta
		if p.pushes {
			callee = p.alpha
		}
		for version, older := range map[int]string{1: callee.Name, 99: p.caller().Name} {
			callee.Write(callee.Home+"/.local/bin/hubsync", fmt.Sprintf("#!/bin/sh\necho hubsync channel %d\n", version))
			assert.Contains(p, p.tryPull().Next, "upgrade hubsync on "+older)
		}
		assert.Empty(p, p.archivedNames())
	})
	err := archive.Serve(t.Context(), hub.Env{}, strings.NewReader("no request\n"), &strings.Builder{},
		archive.ServeOptions{})
	assert.Equal(t, "upgrade hubsync on the machine that calls", hint.Next(err))
}

func TestAPrimaryOfTheFirstChannelIsRefusedInWordsThatItUnderstands(t *testing.T) {
	p := channelPair(t)
	p.beta.Write(hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
	var answer strings.Builder
	err := archive.Serve(t.Context(), p.beta.Hub().Env, strings.NewReader("# hubsync\n"), &answer, archive.ServeOptions{})
	require.Error(t, err)
	// After any other greeting it would pull over plain SFTP.
	message, greeted := strings.CutPrefix(answer.String(), "\nhubsync channel 1\n\x06\x00\x00\x00\x00\x00\x00\x00")
	require.True(t, greeted, answer.String())
	assert.EqualValues(t, len(message)-1, message[0])
	assert.Contains(t, message, "\x00upgrade hubsync on the machine that called")

	assert.Contains(t, retention.Warning(p.beta.Hub()).Next, "upgrade hubsync on alpha")
	p.pull()
	assert.Nil(t, retention.Warning(p.beta.Hub()))
}

func TestAMachineWhoseHubsyncCannotBeRunStillDecidesForItself(t *testing.T) {
	bothServers(t, func(p *pair) {
		p.beta.Write(hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
		p.beta.Write(hub.LocalConfigFile, "archive: {exclude: ['~/private']}\n")
		require.NoError(p, project.Forget(p.beta.Hub().Env, "forgotten"))
		p.writeAtHome(map[string]string{"diary/today.md": "mine"})
		p.write("p/private.jsonl", claudeRow("private", p.beta.Home+"/private"))
		p.write("p/forgotten.jsonl", claudeRow("forgotten", "/srv/open"))
		p.write("p/open.jsonl", claudeRow("open", "/srv/open"))
		p.changeSharedConfig("  beta: {", "  beta: {extra_sessions: {diary: ~/diary}, ")
		p.alpha.Write(hub.ConfigFile, p.beta.Read(hub.ConfigFile))
		p.pull()
		assert.Equal(p, []string{"transcripts/p/open.jsonl"}, p.archivedNames())

		p.beta.Write(hub.LocalConfigFile, "archive: {exclude: [")
		assert.Contains(p, p.tryPull().Error, "read what beta keeps out of the archive")
		assert.Equal(p, []string{"transcripts/p/open.jsonl"}, p.archivedNames())
	})
}

func TestAMachineWhoseHubsyncCannotBeRunIsNotReadByAPrimaryThatItHasNotAgreedTo(t *testing.T) {
	p := builtinPair(t)
	p.write("p/s.jsonl", "{}\n")
	p.beta.Write(hub.ConfigFile, strings.Replace(p.alpha.Read(hub.ConfigFile), "primary: alpha", "primary: old", 1))
	p.changeSharedConfig("primary: old", "primary: alpha")
	assert.Equal(t, "to agree, run `hubsync join` on beta", p.tryPull().Next)
	assert.Empty(t, p.archivedNames())
}

func TestASessionStaysForgottenWhereOnlyTheUsersShellKnowsTheDataFolder(t *testing.T) {
	check := func(p *pair) {
		env := p.beta.Hub().Env
		env.DataHome = p.beta.Home + "/moved"
		root := env.DataDir() + "/hub"
		p.beta.Git("init", "--quiet", root)
		p.configure(fmt.Sprintf("{ssh: beta, root: %q}", root))
		p.beta.Write(root+"/"+hub.ConfigFile, p.alpha.Read(hub.ConfigFile))
		joined, err := hub.Open(root, env)
		require.NoError(p, err)
		joined.SetName("beta")
		require.NoError(p, joined.Agree())
		require.NoError(p, project.Forget(env, "gone"))
		p.write("p/gone.jsonl", claudeRow("gone", "/srv/p"))
		p.write("p/kept.jsonl", claudeRow("kept", "/srv/p"))
		p.pull()
		assert.Equal(p, []string{"transcripts/p/kept.jsonl"}, p.archivedNames())
	}
	t.Run("with hubsync", func(t *testing.T) { check(channelPair(t)) })
	t.Run("over SFTP", func(t *testing.T) { check(builtinPair(t)) })
}
