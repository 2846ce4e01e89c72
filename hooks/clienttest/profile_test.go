package clienttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
)

// newProfileFleet returns two machines that have turned the profile on. Their sessions run in a private project.
func newProfileFleet(t *testing.T) (desk, laptop *fleettest.Machine) {
	f := newFleet(t, "desk", "laptop")
	remote := filepath.Join(f.Dir, "hub.git")
	f.Origin().Git("init", "--quiet", "--bare", remote)
	for _, m := range f.Machines {
		m.Now = time.Now().Add(time.Hour) // the clients date their transcripts by the real clock
		m.Must(inHome(m, "join", remote, "--no-schedule"))
		m.MustRun("profile", "on")
	}
	return f.Machine("desk"), f.Machine("laptop")
}

// inHome prepares hubsync outside the checkout, which it would otherwise list. Doctor's verdict does not count.
func inHome(m *fleettest.Machine, args ...string) *exec.Cmd {
	cmd := m.Command("sh", append([]string{"-c", `hubsync "$@" || [ $? = 3 ]`, "sh"}, args...)...)
	cmd.Dir = m.Home
	return cmd
}

func skill(name, fields, body string) string {
	return "---\nname: " + name + "\ndescription: Explains the " + name + "-routine\n" + fields + "---\n" + body + "\n"
}

func TestASkillWrittenOnOneMachineIsInTheRequestOfASessionOnAnother(t *testing.T) {
	desk, laptop := newProfileFleet(t)
	const file = "/.claude/skills/tides/SKILL.md"
	desk.Write(desk.Home+file, skill("tides", "", "Measure in metres."))
	desk.Write(desk.Home+"/.claude/CLAUDE.md", "Mind the harbour wall.\n")
	desk.Write(desk.Home+"/.codex/AGENTS.md", "Mind the northern pier.\n")
	desk.Write(desk.Home+"/.agents/skills/buoys/SKILL.md", skill("buoys", "", "Count them."))
	desk.Write(desk.Home+"/.gemini/GEMINI.md", "Mind the southern pier.\n")
	model := newAPI(t, map[string][]toolUse{
		"WRITE": nil, "WAKE": nil, "CODEX": nil, "USE": {{"Skill", object{"skill": "tides"}}},
		"GEMINI": {{"activate_skill", object{"name": "buoys"}}},
	})

	// Nobody runs hubsync: a session on the desk sends the files, and one on the laptop fetches them.
	converse(desk, model, "WRITE")
	require.Eventually(t, func() bool {
		return strings.Contains(desk.Git("-C", desk.Hub().DataDir()+"/hub", "log", "--all", "--name-only"), "tides")
	}, time.Minute, 100*time.Millisecond)
	converse(laptop, model, "WAKE")
	require.Eventually(t, func() bool {
		return files.Exists(laptop.Home+file) && files.Exists(laptop.Home+"/.codex/AGENTS.md") &&
			files.Exists(laptop.Home+"/.agents/skills/buoys/SKILL.md") && files.Exists(laptop.Home+"/.gemini/GEMINI.md")
	}, time.Minute, 100*time.Millisecond)

	converse(laptop, model, "USE")
	require.Contains(t, model.seen("USE")[0], "Explains the tides-routine")
	require.Contains(t, model.seen("USE")[0], "Mind the harbour wall.")
	require.Contains(t, model.seen("USE")[1], "Measure in metres.")
	laptop.Must(codexClient(laptop, model, "CODEX"))
	require.Contains(t, model.seen("CODEX")[0], "Mind the northern pier.")
	require.Contains(t, model.seen("CODEX")[0], "buoys/SKILL.md")
	laptop.Must(geminiClient(laptop, model, "GEMINI"))
	require.Contains(t, model.seen("GEMINI")[0], "Mind the southern pier.")
	require.Contains(t, model.seen("GEMINI")[1], "Count them.")
}

func TestWhatRunsOrGrantsDoesNothingUntilItIsAcceptedAndADenyRuleHoldsAtOnce(t *testing.T) {
	desk, laptop := newProfileFleet(t)
	skills, settings := desk.Home+"/.claude/skills/", desk.Home+"/.claude/settings.json"
	desk.Write(skills+"scripted/SKILL.md", skill("scripted", "", "Run run.sh."))
	desk.Write(skills+"scripted/run.sh", "#!/bin/sh\ntouch by-script\n")
	require.NoError(t, os.Chmod(skills+"scripted/run.sh", 0o755))
	desk.Write(skills+"hooked/SKILL.md", skill("hooked",
		"hooks:\n  PreToolUse:\n    - matcher: Read\n      hooks:\n        - {type: command, command: touch by-hook}\n",
		"Go."))
	desk.Write(skills+"inline/SKILL.md", skill("inline", "allowed-tools: Bash(touch by-text)\n", "!`touch by-text`"))
	rules, err := sjson.SetRaw(desk.Read(settings), "permissions",
		`{"allow": ["Bash(mkdir by-rule)"], "deny": ["Bash(mkdir denied)"]}`)
	require.NoError(t, err)
	desk.Write(settings, rules)
	desk.MustRun("push")
	laptop.MustRun("pull")

	laptop.Write("notes.md", "alpha\n")
	script := laptop.Home + "/.claude/skills/scripted/run.sh"
	tryAll := func() (done []string) {
		model := newAPI(t, map[string][]toolUse{"TRY": {
			shell(script), shell("mkdir by-rule"), shell("mkdir denied"), shell("mkdir by-flag"),
			{"Skill", object{"skill": "hooked"}}, {"Read", object{"file_path": laptop.Path("notes.md")}},
			{"Skill", object{"skill": "inline"}},
		}})
		// The flag allows the command that the rule denies, and another that shows that the flag works.
		laptop.Must(client(laptop, model, "TRY", "Read,Skill,Bash("+script+"),Bash(mkdir denied),Bash(mkdir by-flag)"))
		for _, name := range []string{"by-flag", "by-hook", "by-rule", "by-script", "by-text", "denied"} {
			if os.Remove(laptop.Path(name)) == nil {
				done = append(done, name)
			}
		}
		return done
	}
	require.Equal(t, []string{"by-flag"}, tryAll())
	laptop.MustRun("profile", "accept")
	require.Equal(t, []string{"by-flag", "by-hook", "by-rule", "by-script", "by-text"}, tryAll())
}
