package clienttest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/notes"
)

func installForUser(t *testing.T, m *fleettest.Machine) {
	require.NoError(t, hooks.UserHooks(m.Hub().Env)[0].Install(t.Context()))
}

func TestAForkedOrLooselyNamedSubagentGetsItsSkillOnce(t *testing.T) {
	const skill = "Check the tide tables twice."
	m, _ := newMachine(t, "nextai")
	installForUser(t, m)
	m.Write(".claude/agents/product-owner.md", "---\nname: product-owner\ndescription: Owns it\n---\nYou own it.\n")
	m.Write(".claude/skills/refinement-product-requirements/SKILL.md", "---\ndescription: Refines\n---\n"+skill)
	m.Write(".claude/skills/audit/SKILL.md",
		"---\nname: audit\ndescription: Audits\ncontext: fork\nagent: product-owner\n---\nCHILD: audit it\n")
	for _, prompt := range []string{"/audit", "BY-TOOL", "BY-NAME"} {
		model := newAPI(t, map[string][]toolUse{
			"BY-TOOL": {{"Skill", object{"skill": "audit"}}},
			"BY-NAME": {{"Agent", object{
				"description": "Own", "prompt": "CHILD: own it", "subagent_type": "Product Owner", "run_in_background": false,
			}}},
			"CHILD": nil,
		})
		converse(m, model, prompt)
		require.NotEmpty(t, model.seen("CHILD"), prompt)
		require.Equal(t, 1, strings.Count(model.seen("CHILD")[0], skill), prompt)
	}
}

func TestAMissingSkillBlocksAFork(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	m.Write(".claude/skills/audit/SKILL.md",
		"---\nname: audit\ndescription: Audits\ncontext: fork\nagent: reviewer\n---\nCHILD: audit it\n")
	model := newAPI(t, map[string][]toolUse{"BY-TOOL": {{"Skill", object{"skill": "audit"}}}, "CHILD": nil})
	converse(m, model, "BY-TOOL")
	converse(m, model, "/audit")
	require.Empty(t, model.seen("CHILD"))
	require.Contains(t, model.seen("BY-TOOL")[1], skillFile+" is missing")
}

func TestTheUsersHookDoesNotUndoTheBlockForAMissingBinary(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	installForUser(t, m)
	m.Write(skillFile, "Check it.\n")
	for _, file := range []string{hub.SettingsFile, hooks.UserSettingsFile(m.Hub().Env)} {
		m.Write(file, strings.ReplaceAll(m.Read(file), "hubsync hook", "hubsync-not-installed hook"))
	}
	model := delegation(t)
	converse(m, model, "PARENT")
	require.Empty(t, model.seen("CHILD"))
}

func TestARefusedCallIsRecordedOnceAndAsRefusedHoweverTheHookIsWired(t *testing.T) {
	m, _ := newMachine(t, "nextai")
	installForUser(t, m)
	model := newAPI(t, map[string][]toolUse{"WORK": {
		{"Read", object{"file_path": m.Path("README.md")}},
		{"Bash", object{"command": "git commit --allow-empty -m refused"}},
	}})
	m.Must(client(m, model, "WORK on WRK-1", "Read"))
	m.Write(hub.SettingsFile, strings.ReplaceAll(m.Read(hub.SettingsFile), "hubsync hook", "hubsync  hook"))
	m.Must(client(m, model, "WORK on WRK-1", "Read"))

	turns := turnsOf(m)
	const steps = `"steps":[{"tool":"Read","file":"README.md"},` +
		`{"tool":"Bash","run":"git","kind":"commit","failed":"blocked"}]`
	require.Equal(t, 2, strings.Count(turns, "\n"))
	require.Equal(t, 2, strings.Count(turns, steps), turns)
	require.NotRegexp(t, "committed|approved", turns)
}

func TestAHookThatNoSettingsFileNamesLeavesAnotherRepositoryAlone(t *testing.T) {
	m, f := newMachine(t, "nextai")
	other := filepath.Join(f.Dir, "acme")
	m.Git("init", "--quiet", other)
	session := client(m, newAPI(t, nil), "Hello", "Read")
	session.Args, session.Dir = append(session.Args, "--settings", m.Path(hub.SettingsFile)), other
	m.Must(session)
	require.NoDirExists(t, other+"/.claude")
	require.NoDirExists(t, other+"/.git/hubsync")
}

func TestNotesArePutWhereTheClientLooks(t *testing.T) {
	m, f := newMachine(t, "nextai")
	for _, name := range []string{"my_app.v2 (ö🌊)", strings.Repeat("long", 50)} {
		root := filepath.Join(f.Dir, name)
		m.Git("init", "--quiet", root)
		m.Write(filepath.Join(notes.FolderOf(m.Hub().Env, root), "MEMORY.md"), "- Mind the tide.\n")
		model := newAPI(t, map[string][]toolUse{"HELLO": nil})
		session := client(m, model, "HELLO", "Read")
		session.Dir = root
		m.Must(session)
		require.Contains(t, model.seen("HELLO")[0], "- Mind the tide.", name)
	}
}

func TestNotesArePutWhereTheClientLooksInABareWorktreeAndUnderAFixedName(t *testing.T) {
	m, f := newMachine(t, "nextai")
	bare, worktree := filepath.Join(f.Dir, "app.git"), filepath.Join(f.Dir, "topic")
	m.Git("clone", "--quiet", "--bare", m.Dir, bare)
	m.Git("-C", bare, "worktree", "add", "--quiet", worktree)
	for i, variables := range []map[string]string{
		{},
		{"CLAUDE_CODE_PROJECT_DIR_NAME": "ignored"},
		{"CLAUDE_CODE_PROJECT_DIR_NAME": "fixed", "CLAUDE_CONFIG_DIR": filepath.Join(f.Dir, "profile")},
	} {
		env, note := m.Hub().Env, fmt.Sprintf("- Mind tide %d.", i)
		env.Variables = variables
		m.Write(filepath.Join(notes.FolderOf(env, worktree), "MEMORY.md"), note+"\n")
		model := newAPI(t, map[string][]toolUse{"HELLO": nil})
		session := client(m, model, "HELLO", "Read")
		session.Dir = worktree
		for name, value := range variables {
			session.Env = append(session.Env, name+"="+value)
		}
		m.Must(session)
		require.Contains(t, model.seen("HELLO")[0], note, variables)
	}
}
