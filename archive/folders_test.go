package archive_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/hub"
)

const (
	rollout  = "2031/03/04/rollout-2031-03-04T16-15-00-"
	chatFile = "/chats/session-2031-03-04T16-15-"
)

func (p *pair) writeAtHome(files map[string]string) {
	for name, content := range files {
		p.writeFile(filepath.Join(p.beta.Home, name), content)
	}
}

// archivedNames lists beta's part of the archive.
func (p *pair) archivedNames() []string {
	return slices.Sorted(maps.Keys(readTree(p.T, p.archived(".."))))
}

// writeAgents gives each agent a session, among files that hold logins.
func (p *pair) writeAgents(claude, codex, gemini string) {
	p.writeAtHome(map[string]string{
		claude + "/projects/p/s.jsonl": "{}\n", codex + "/sessions/" + rollout + "c.jsonl": "{}\n",
		codex + "/archived_sessions/rollout-d.jsonl.zst": "z",
		gemini + "/tmp/p" + chatFile + "g.json":          "{}", gemini + "/tmp/p/.project_root": "/srv/p",
	})
	for _, login := range []string{
		claude + "/.credentials.json", claude + "/settings.json", claude + "/backups/x",
		claude + "/projects/.credentials.json",
		codex + "/auth.json", codex + "/config.toml", codex + "/state.sqlite", codex + "/shell_snapshots/x.sh",
		codex + "/sessions/notes.txt", codex + "/sessions/auth.json",
		gemini + "/oauth_creds.json", gemini + "/settings.json", gemini + "/.env", gemini + "/tmp/p/shell_history",
		gemini + "/tmp/p/chats/mcp-oauth-tokens.json",
	} {
		p.writeAtHome(map[string]string{login: "secret"})
	}
}

func everyAgentsFiles() []string {
	return []string{
		"codex-archived/rollout-d.jsonl.zst", "codex/" + rollout + "c.jsonl",
		"gemini/p/.project_root", "gemini/p" + chatFile + "g.json", "transcripts/p/s.jsonl",
	}
}

func TestEveryAgentsSessionsAreArchivedAndNoLogin(t *testing.T) {
	everySource(t, func(p *pair) {
		p.writeAgents(".claude", ".codex", ".gemini")
		p.pull()
		assert.Equal(p, everyAgentsFiles(), p.archivedNames())
	})
}

func TestNamingAnAgentsOwnFolderCopiesNoLogin(t *testing.T) {
	p := builtinPair(t)
	p.writeAgents(".claude", ".codex", ".gemini")
	p.writeAgents("work/one", "work/two", "work/three")
	p.writeAtHome(map[string]string{".ssh/id_ed25519": "secret", ".claude.json": "secret"})
	p.configure("{ssh: beta, sessions: {a: ~/.claude, b: ~/.codex, c: ~/.gemini, d: ~/.codex/sessions, " +
		"e: ~/.codex/shell_snapshots, f: work, g: .ssh, home: '~'}}")
	result, _ := p.pull()
	assert.Equal(t, 1+2+2+1+5+5+5+1, result.Copied, "with the home's .gitconfig")
	for name, content := range readTree(t, p.archived("..")) {
		assert.NotEqual(t, "secret", content, name)
	}
	assert.Contains(t, result.Summary(), "left out 6 items of b that could hold a login")
}

func TestOneMoreFolderKeepsTheDefaults(t *testing.T) {
	everySource(t, func(p *pair) {
		p.writeAtHome(map[string]string{".claude/projects/p/s.jsonl": "{}\n", "notes/n.md": "n"})
		p.configure("{ssh: beta, extra_sessions: {notes: ~/notes}}")
		p.pull()
		assert.Equal(p, []string{"notes/n.md", "transcripts/p/s.jsonl"}, p.archivedNames())
	})
}

func TestAHostWithoutHubsyncIsAskedWhereItsAgentsKeepSessions(t *testing.T) {
	p := builtinPair(t)
	p.writeAgents("claude's", "codex", "gemini/.gemini")
	p.writeAtHome(map[string]string{".claude/projects/p/earlier.jsonl": "{}\n"})
	p.beta.Extra = []string{
		"CLAUDE_CONFIG_DIR=" + p.beta.Home + "/claude's", "CODEX_HOME=" + p.beta.Home + "/codex",
		"GEMINI_CLI_HOME=" + p.beta.Home + "/gemini",
	}
	p.pull()
	assert.ElementsMatch(t, append(everyAgentsFiles(), "transcripts/p/earlier.jsonl"), p.archivedNames())
}

func TestClaudeConfigDirIsRememberedForRunsThatLackIt(t *testing.T) {
	p := pushingPair(t)
	p.writeAtHome(map[string]string{"work/projects/p/first.jsonl": "{}\n"})
	p.beta.Extra = []string{"CLAUDE_CONFIG_DIR=" + p.beta.Home + "/work"}
	p.beta.MustRun("archive", "push")

	p.beta.Extra = nil // as under cron, or over SSH
	p.writeAtHome(map[string]string{"work/projects/p/pushed.jsonl": "{}\n"})
	p.pull()
	p.writeAtHome(map[string]string{"work/projects/p/pulled.jsonl": "{}\n"})
	p.beta.ServeOpenSSH().Authorize(p.alpha)
	p.beta.InstallHubsync()
	p.alpha.MustRun("archive", "pull", "beta")
	p.holds(map[string]string{"p/first.jsonl": "{}\n", "p/pushed.jsonl": "{}\n", "p/pulled.jsonl": "{}\n"})
}

func TestThePrimarysOwnClaudeConfigDirIsArchived(t *testing.T) {
	p := builtinPair(t)
	p.alpha.Write(p.alpha.Home+"/work/projects/p/own.jsonl", "own\n")
	h := p.alpha.Hub()
	h.Variables = map[string]string{"CLAUDE_CONFIG_DIR": p.alpha.Home + "/work"}
	_, err := archive.Pull(t.Context(), h, archive.PullOptions{Machines: []string{"alpha"}})
	require.NoError(t, err)
	assert.Equal(t, "own\n", p.alpha.Read(hub.ArchiveDir+"/alpha/transcripts/p/own.jsonl"))
}

func TestTranscriptsThatCannotBeFoundAreAWarning(t *testing.T) {
	p := builtinPair(t)
	p.writeFile(hub.SessionsDir+"/session_20310304.jsonl", "{}\n")
	result, _ := p.pull()
	assert.Contains(t, result.Warnings[0].Next, "CLAUDE_CONFIG_DIR")
}

func claudeRow(id, dir string) string {
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"cwd":%q,"timestamp":"2031-03-04T16:15:00Z",`+
		`"message":{"role":"user","content":"hello"}}`+"\n", id, dir)
}

func codexRow(id, parent, dir string) string {
	subagent := ""
	if parent != id {
		subagent = fmt.Sprintf(`"source":{"subagent":{"thread_spawn":{"parent_thread_id":%q}}},`, parent)
	}
	return fmt.Sprintf(`{"timestamp":"2031-03-04T16:15:00Z","type":"session_meta",`+
		`"payload":{"id":%q,"session_id":%q,%s"cwd":%q}}`+"\n", id, parent, subagent, dir)
}

func TestAnExcludedProjectNeverLeavesItsMachine(t *testing.T) {
	everySource(t, func(p *pair) {
		p.override("{exclude: ['**/clients/**']}")
		// Claude Code gives these two folders one name.
		p.write("-srv-clients-acme/a.jsonl", `{"type":"summary"}`+"\n"+claudeRow("a", "/srv/clients/acme"))
		p.write("-srv-clients-acme/b.jsonl", claudeRow("b", "/srv/clients-acme"))
		p.write("-srv-clients-acme/a/tool-results/out.txt", "private")
		p.write("-srv-clients-acme/b/tool-results/out.txt", "ordinary")
		p.write("-srv-clients-acme/memory/MEMORY.md", "private")
		p.write("-srv-clients-expired/memory/MEMORY.md", "private")
		p.write("C--clients-acme/w.jsonl", claudeRow("w", `C:\clients\acme`))
		p.write("-srv-open/memory/MEMORY.md", "ordinary")
		p.write("-srv-open/o.jsonl", claudeRow("o", "/srv/open"))
		p.writeAtHome(map[string]string{
			".codex/sessions/" + rollout + "c.jsonl":  codexRow("c", "c", "/srv/clients/acme/web"),
			".codex/sessions/" + rollout + "d.jsonl":  codexRow("d", "d", "/srv/open"),
			".gemini/tmp/acme/.project_root":          "/srv/clients/acme",
			".gemini/tmp/acme" + chatFile + "g.jsonl": `{"sessionId":"g"}` + "\n",
		})
		for range 2 {
			result, _ := p.pull()
			assert.Equal(p, 8, result.Withheld)
			assert.Equal(p, []string{
				"codex/" + rollout + "d.jsonl", "transcripts/-srv-clients-acme/b.jsonl",
				"transcripts/-srv-clients-acme/b/tool-results/out.txt", "transcripts/-srv-open/memory/MEMORY.md",
				"transcripts/-srv-open/o.jsonl",
			}, p.archivedNames())
		}
	})
}

func TestWhatEitherEndExcludesStaysOut(t *testing.T) {
	p := pushingPair(t)
	p.alpha.Write(hub.LocalConfigFile, "archive: {exclude: ['~/one']}\n")
	p.beta.Write(hub.LocalConfigFile, "archive: {exclude: [/srv/two]}\n")
	p.write("p/one.jsonl", claudeRow("one", p.beta.Home+"/one/sub"))
	p.write("p/two.jsonl", claudeRow("two", "/srv/two"))
	p.write("p/three.jsonl", claudeRow("three", "/srv/three"))
	p.pull()
	assert.Equal(t, []string{"transcripts/p/three.jsonl"}, p.archivedNames())
}

func TestAForgottenSessionLeavesNoCopyAndNeverComesBack(t *testing.T) {
	everySource(t, func(p *pair) {
		p.write("p/gone.jsonl", "an earlier version\n")
		p.write("p/gone-not.jsonl", claudeRow("gone-not", "/srv/p"))
		p.pull()
		p.write("p/gone.jsonl", claudeRow("gone", "/srv/p"))
		p.write("p/gone/subagents/agent-a.jsonl", claudeRow("gone", "/srv/p"))
		p.write("p/gone/tool-results/out.txt", "output")
		p.write("p/agent-old.jsonl", claudeRow("gone", "/srv/p"))
		p.writeAtHome(map[string]string{".codex/sessions/" + rollout + "sub.jsonl": codexRow("sub", "gone", "/srv/p")})
		p.pull()
		p.run("gzip", p.archived("p/gone.jsonl.~1~"), p.archived("p/agent-old.jsonl"))
		p.alpha.Write(hub.ArchiveDir+"/retired/transcripts/q/gone.jsonl", "resumed there\n")

		result, err := archive.Forget(p.Context(), p.caller().Hub(), "gone")
		require.NoError(p, err)
		assert.Equal(p, 7, result.Files)
		assert.NoDirExists(p, p.archived("p/gone"))
		assert.NoFileExists(p, p.alpha.Path(hub.ArchiveDir+"/retired/transcripts/q/gone.jsonl"))
		assert.NotContains(p, p.alpha.Read(hub.ArchiveDir+"/.hubsync/beta/index"), "gone.jsonl")
		assert.Empty(p, p.inspect().Problems)

		// The archive itself remembers, as it must on a new primary.
		for _, m := range []string{p.alpha.Hub().DataDir(), p.beta.Hub().DataDir()} {
			require.NoError(p, os.RemoveAll(m))
		}
		p.write("p/gone.jsonl", claudeRow("gone", "/srv/p")+claudeRow("gone", "/srv/p"))
		p.write("p/agent-later.jsonl", claudeRow("gone", "/srv/p"))
		p.pull()
		assert.Equal(p, []string{"transcripts/p/gone-not.jsonl"}, p.archivedNames())
		assert.Empty(p, p.verify(archive.VerifyOptions{}).Problems)
	})
}
