//go:build unix

package hooks_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks"
	"hubsync/hooks/tutorials"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// testClone is a hub that is a real clone, on a machine with a home folder.
type testClone struct {
	*testHub
	*fleettest.Machine
}

func newClone(t *testing.T, config string) testClone {
	m := fleettest.New(t, "alpha").Machine("alpha")
	m.Write(hub.ConfigFile, baseConfig+config)
	m.Write(".gitignore", hub.SessionsDir+"\n"+hub.LocalConfigFile+"\n.claude/worktrees\n")
	m.Commit("Set the hub up")
	h := newHub(t, "")
	h.root, h.options.Dir, h.options.Env.Home, h.options.FromClient = m.Dir, m.Dir, m.Home, true
	return testClone{h, m}
}

// sessionIn returns another session on the same machine. Its paths start at dir.
func (c testClone) sessionIn(dir string) *testHub {
	require.NoError(c.t, os.MkdirAll(dir, 0o755))
	session := &testHub{t: c.t, root: dir, home: c.home, now: c.now, session: dir, options: c.options}
	session.options.Dir = dir
	return session
}

// repository makes a repository with one commit in the home folder.
func (c testClone) repository(name, remote string) string {
	dir := filepath.Join(c.Home, name)
	c.Git("init", "--quiet", "--template=", dir)
	c.Git("-C", dir, "commit", "--quiet", "--allow-empty", "--message", "Start")
	c.Git("-C", dir, "remote", "add", "origin", remote)
	return dir
}

// register does what `hubsync init --user` does for the hook.
func (c testClone) register() {
	require.NoError(c.t, hub.SetUserHub(c.options.Env, c.Dir))
	require.NoError(c.t, hooks.UserHooks(c.options.Env)[0].Install(context.Background()))
}

// work is a session with one turn and one correction.
func (h *testHub) work(file string) {
	h.send("SessionStart")
	h.say("Go on")
	h.use("Edit", file)
	h.use("Edit", file)
	h.send("Stop")
	h.send("SessionEnd")
}

// waiting describes each record in the outbox by its project and file.
func (c testClone) waiting() (described []string) {
	waiting, unreadable, err := records.ReadOutbox(c.open())
	require.NoError(c.t, err)
	require.Empty(c.t, unreadable)
	for _, record := range waiting {
		var turn records.Turn
		var correction records.Correction
		require.NoError(c.t, json.Unmarshal(record.Line, &turn))
		require.NoError(c.t, json.Unmarshal(record.Line, &correction))
		described = append(described, turn.Project+" "+correction.File+strings.Join(turn.Edited, ","))
	}
	return described
}

func (c testClone) changes(dir string) string { return c.Git("-C", dir, "status", "--porcelain") }

func filesIn(t *testing.T, dir string) (files []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		files = append(files, path)
		return err
	}))
	return files
}

func TestATurnThatEndsDuringAStashLeavesTheCheckoutAlone(t *testing.T) {
	c := newClone(t, tipConfig)
	c.work("earlier.md")
	c.Write("draft.md", "Mine.\n")
	head := c.Git("rev-parse", "HEAD")
	c.Git("stash", "--quiet", "--all")
	c.work("a.md")
	require.Empty(t, c.Git("status", "--porcelain", "--ignored"))
	c.Git("stash", "pop", "--quiet")
	require.Equal(t, "Mine.\n", c.Read("draft.md"))
	require.Equal(t, head, c.Git("rev-parse", "HEAD"))
	require.Len(t, c.waiting(), 4)
}

func TestUnsharedRecordsAndTheLogOutlastACleanUp(t *testing.T) {
	c := newClone(t, tipConfig+"machines: {alpha: {contributes: [corrections]}}\n")
	c.work("a.md")
	require.Empty(t, c.Git("clean", "-fdx"))
	require.Equal(t, []string{"hub a.md"}, c.waiting())
	require.Len(t, recordsIn[records.Turn](c.testHub, ".git/hubsync/sessions/unshared/session-signals"), 1)
	require.Equal(t, "tip-shown", recordsIn[object](c.testHub, ".git/hubsync/sessions/log")[0]["event"])
}

func TestTheUnsharedRecordsOfTheDayOfAnUpgradeStayTogether(t *testing.T) {
	c := newClone(t, "machines: {alpha: {contributes: [corrections]}}\n")
	c.Write(hub.UnsharedDir+"/session-signals/2031-03-04-alpha.jsonl", `{"id": "earlier"}`+"\n")
	c.work("a.md")
	turns := recordsIn[records.Turn](c.testHub, ".git/hubsync/sessions/unshared/session-signals")
	require.Len(t, turns, 2)
	require.Equal(t, "earlier", turns[0].ID)
}

func TestASessionRunsNoGitEvenInACloneThatHasNoRecordOfItsConsent(t *testing.T) {
	c, programs := newClone(t, "projects: {notes: {paths: [~/notes]}}\n"), t.TempDir()
	require.NoError(t, os.WriteFile(programs+"/git", []byte("#!/bin/sh\necho \"$@\" >>\"$0.ran\"\n"), 0o755))
	c.options.StartFinishing = func() error { return nil }
	c.options.StartSync = func(*hub.Hub, bool) error { return nil }
	path := os.Getenv("PATH")
	t.Setenv("PATH", programs)
	c.work("a.md")
	require.NoFileExists(t, programs+"/git.ran")

	t.Setenv("PATH", path)
	require.NoError(t, c.finish())
	require.Len(t, c.waiting(), 2)
}

func TestAnExcludedOrForgottenSessionLeavesNothing(t *testing.T) {
	c := newClone(t, "archive: {exclude: ['**/clients/**']}\n")
	require.NoError(t, project.Forget(c.options.Env, c.session))
	c.work("forgotten.md")
	c.sessionIn(c.Path("clients/acme")).work("excluded.md")
	require.Empty(t, c.waiting())
	require.NoDirExists(t, c.sessionsFolder())
}

func TestASessionThatIsForgottenWhileItsTurnIsDueLeavesNothing(t *testing.T) {
	c := newClone(t, "")
	c.options.StartFinishing = func() error { return nil }
	c.use("Edit", "a.md")
	c.send("Stop")
	require.NoError(t, project.Forget(c.options.Env, c.session))
	require.NoError(t, c.finish())
	require.Empty(t, c.waiting())
	require.Len(t, filesIn(t, c.sessionsFolder()), 3, "only the folder, the empty one for due turns and its lock")
}

func TestASessionsStartMentionsWhatWaitsForJoin(t *testing.T) {
	c := newClone(t, "")
	c.register()
	require.NoError(t, c.open().Agree())
	c.write(hub.ConfigFile, baseConfig+"projects: {webapp: {remote: 'git@example.com:me/webapp.git'}}\n")
	require.Contains(t, c.startMessage(), "webapp")
	session := c.sessionIn(c.repository("code", "https://example.com/me/webapp"))
	require.Contains(t, session.startMessage(), "has not agreed to share it")
	session.work("a.md")
	require.Empty(t, c.waiting())
}

const tipConfig = "lessons: {tips: [{flag: edited, tool: Edit, text: Hello.}]}\n"

func TestATipChangesNoFileAndTheRetiredKeyLoadsQuietly(t *testing.T) {
	c := newClone(t, tipConfig+"hooks: {outbox_only: false}\n")
	require.Empty(t, c.open().Warnings)
	c.say("Start")
	require.Contains(t, c.use("Edit", "tip.md"), "Hello.")
	c.work("a.md")
	require.Empty(t, c.use("Edit", "again.md"))
	_, err := tutorials.Mark(t.Context(), c.open(), "edited", false)
	require.NoError(t, err)
	require.Contains(t, c.use("Edit", "reset.md"), "Hello.")
	require.Empty(t, c.changes(c.Dir))
	require.Len(t, c.waiting(), 2)
}

func TestAWorktreeIsPartOfItsHub(t *testing.T) {
	c := newClone(t, tipConfig)
	dir := c.Path(".claude/worktrees/fix")
	c.Git("worktree", "add", "--quiet", dir)
	session := c.sessionIn(dir)
	require.Contains(t, session.use("Edit", "lib/a.py"), "Hello.")
	session.work("lib/a.py")
	require.Empty(t, c.use("Edit", ".claude/worktrees/fix/lib/b.py"), "the tip has been shown")
	c.send("Stop")
	require.Empty(t, c.changes(dir)+c.changes(c.Dir))

	c.Write(hub.LocalConfigFile, "hooks: {paused: true}\n")
	session.work("paused.py")
	c.Git("worktree", "remove", dir)
	require.Equal(t, []string{"hub lib/a.py", "hub lib/a.py", "hub lib/a.py", "hub lib/b.py"}, c.waiting())
}

func TestASessionThatEntersAWorktreeKeepsTheFilesNames(t *testing.T) {
	c := newClone(t, "")
	dir := filepath.Join(c.Home, "beside")
	c.Git("worktree", "add", "--quiet", dir)
	c.send("PostToolUse", c.call("Edit", object{"file_path": dir + "/lib/a.py"}), object{"cwd": dir + "/lib"})
	c.send("Stop")
	require.Equal(t, []string{"hub lib/a.py"}, c.waiting())
}

func TestSessionsInSubfoldersSubmodulesAndListedProjectsSayTheirProject(t *testing.T) {
	c := newClone(t, "projects: {webapp: {remote: 'git@example.com:me/webapp.git'}}\n")
	c.register()
	webapp := c.repository("code", "https://example.com/me/webapp")
	c.Git("-C", webapp, "worktree", "add", "--quiet", webapp+"-fix")
	c.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", c.repository("library", "none"), "vendor")
	dirs := []string{c.Path("docs"), c.Path("vendor"), webapp + "/src", webapp + "-fix"}
	for _, dir := range dirs {
		session := c.sessionIn(dir)
		before := filesIn(t, dir)
		session.use("Edit", "a.md")
		session.send("Stop")
		require.Equal(t, before, filesIn(t, dir))
	}
	require.Equal(t, []string{"hub docs/a.md", "hub vendor/a.md", "webapp src/a.md", "webapp a.md"}, c.waiting())
	require.NoDirExists(t, webapp+"/.git/hubsync")
}

func TestAPrivateSessionHasItsOwnLessonsAndWritesOnlyToTheDataFolder(t *testing.T) {
	for _, registered := range []bool{false, true} {
		c := newClone(t, "")
		require.NoError(t, hooks.UserHooks(c.options.Env)[0].Install(t.Context()))
		if registered {
			c.register()
		}
		c.open() // the first reading of a config stores the machine's membership
		c.Git("init", "--quiet", "--template=", c.Path("cloned-inside"))
		sessions := []*testHub{
			c.sessionIn(c.repository("acme", "git@example.com:acme/billing.git")),
			c.sessionIn(c.repository("", "git@example.com:me/dotfiles.git")),
			c.sessionIn(c.Path("cloned-inside")),
			c.sessionIn(t.TempDir()),
			c.sessionIn(c.repository("hub", "git@example.com:acme/hub.git")),
		}
		outsideData := func() []string {
			return slices.DeleteFunc(filesIn(t, filepath.Dir(c.Dir)), func(file string) bool {
				return strings.HasPrefix(file, filepath.Join(c.Home, ".local"))
			})
		}
		before := outsideData()
		for _, session := range sessions {
			session.options.FromClient = false
			session.work("terms.md")
			require.False(t, session.send("Stop", object{"cwd": c.Dir}).Exists())
		}
		sessions[0].learn()
		require.Contains(t, contextOf(sessions[0].send("SessionStart")), "uv run")
		require.Equal(t, before, outsideData())
		require.Empty(t, c.waiting())
	}
}

func TestARepositoryWithoutAConfigIsAHubOnlyIfItsOwnSettingsRunTheHook(t *testing.T) {
	c := newClone(t, "")
	c.Git("rm", "--quiet", hub.ConfigFile)
	c.work("through-a-plugin.md")
	require.Empty(t, c.waiting())

	require.NoError(t, hooks.UserHooks(c.options.Env)[0].Install(t.Context()))
	c.Write(hub.SettingsFile, strings.ReplaceAll(register(t, "", hub.Config{}), "hubsync hook", "/src/hubsync/hooks/lint"))
	c.work("beside-another-hook.md")
	require.Empty(t, c.waiting())

	c.Write(hub.SettingsFile, register(t, "", hub.Config{}))
	c.session = "s2"
	c.work("a.md")
	require.Len(t, c.waiting(), 2)
}

func TestAHookThatIsSpelledInTwoWaysRecordsOnce(t *testing.T) {
	c := newClone(t, "")
	c.register()
	c.Write(hub.SettingsFile, strings.ReplaceAll(register(t, "", hub.Config{}), "hubsync hook", "/opt/hubsync hook"))
	twice := func(event string, fields object) { inParallel(2, func() { c.send(event, fields) }) }
	twice("SessionStart", nil)
	for range 2 {
		call := c.call("Read", object{"file_path": "a.md"})
		c.send("PostToolUse", call)
		twice("Stop", nil)
	}
	require.Len(t, c.syncs, 1)
	require.Len(t, c.waiting(), 2)
}

func TestAUserWhoseHubIsBrokenOrGoneIsToldAtTheStart(t *testing.T) {
	c := newClone(t, "projects: [")
	c.register()
	session := c.sessionIn(t.TempDir())
	require.Contains(t, session.startMessage(), "no project's sessions are recorded: "+hub.ConfigFile)

	require.NoError(t, hub.SetUserHub(c.options.Env, filepath.Join(c.Home, "gone")))
	require.Contains(t, session.startMessage(), "your hub is no longer at ~/gone")
}

func TestCodexThatClaudeCodeStartsInAPrivateFolderStaysPrivate(t *testing.T) {
	c := newClone(t, "")
	c.register()
	session := c.sessionIn(c.repository("acme", "git@example.com:acme/billing.git"))
	session.options.Agent, session.options.Dir = transcript.Codex, c.Dir
	session.work("terms.md")
	require.Empty(t, c.waiting())
}
