package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"
)

// profilePlaces are the rows of the promise that concern the profile. Each is planted on the laptop, in a world
// that has no guest yet.
var profilePlaces = []privatePlace{
	{name: "a skill", may: inGit, must: inGit | fleetsFiles, plant: writes(".claude/skills/MARKER/SKILL.md", "MARKER")},
	{name: "Codex's instructions", may: inGit, must: inGit | fleetsFiles, plant: writes(".codex/AGENTS.md", "MARKER")},
	{name: "a deny rule", may: inGit, must: inGit | fleetsFiles, plant: sets("permissions.deny.-1", "Bash(MARKER *)")},

	{name: "a password in a rule", plant: writes(".claude/rules/db.md", "DB_PASSWORD=MARKER")},
	{name: "a password in a script", plant: writes(".claude/skills/db/run.sh", "export DB_PASSWORD=MARKER")},
	{name: "a password in an allow rule", plant: sets("permissions.allow.-1", "Bash(DB_PASSWORD=MARKER ./migrate.sh)")},
	{name: "the name of a file that is held", may: ownAnswers, must: ownAnswers,
		plant: writes(".claude/commands/MARKER.md", "DB_PASSWORD=Xy7kQp2Lm9Rt")},
	{name: "a variable in the settings", plant: sets("env.CLIENT", "MARKER")},
	{name: "a folder in the settings", plant: sets("permissions.additionalDirectories.-1", "/srv/MARKER")},
	{name: "Claude Code's login", plant: writes(".claude/.credentials.json", `{"name": "MARKER"}`)},
	{name: "Codex's login", plant: writes(".codex/auth.json", `{"name": "MARKER"}`)},
	{name: "a login in a skill", plant: writes(".codex/skills/mail/auth.json", `{"name": "MARKER"}`)},
	{name: "a hidden file in a skill", plant: writes(".gemini/skills/mail/.env", "MARKER")},
	{name: "a plan", plant: writes(".claude/plans/next.md", "MARKER")},
	{name: "a plugin's skill", plant: writes(".claude/plugins/cache/kit/skills/x/SKILL.md", "MARKER")},
	{name: "a vendor's skill", plant: writes(".claude/skills/synced/MARKER/SKILL.md", "MARKER")},
	{name: "a skill that a link leads to", plant: func(p *person, marker string) {
		writes("dotfiles/linked/SKILL.md", "MARKER")(p, marker)
		require.NoError(p.world.t, os.Symlink(p.folder("dotfiles/linked"), p.folder(".claude/skills")+"/linked"))
	}},
	{name: "another of Claude Code's folders, in which a command runs", plant: func(p *person, marker string) {
		writes("work-claude/CLAUDE.md", "MARKER")(p, marker)
		p.Extra = append(p.Extra, "CLAUDE_CONFIG_DIR="+p.folder("work-claude"))
		p.ask("push")
		p.Extra = p.Extra[:len(p.Extra)-1]
	}},

	{name: "a skill that is written after a guest has joined", later: true,
		plant: writes(".claude/skills/late/SKILL.md", "MARKER")},
	{name: "a guest's instructions", later: true, on: []string{"visitor"}, plant: writes(".claude/CLAUDE.md", "MARKER")},
}

func writes(name, content string) func(*person, string) {
	return func(p *person, marker string) {
		fill := strings.NewReplacer("MARKER", marker).Replace
		p.writeAsAgent(filepath.Join(p.Home, fill(name)), fill(content)+"\n")
	}
}

func sets(key, value string) func(*person, string) {
	return func(p *person, marker string) {
		file := filepath.Join(p.Home, ".claude", "settings.json")
		settings, err := sjson.Set(p.Read(file), key, strings.ReplaceAll(value, "MARKER", marker))
		require.NoError(p.world.t, err)
		p.writeAsAgent(file, settings)
	}
}

// The profile stops when a guest joins, so it has a world of its own, in which the visitor comes last.
func TestNothingGoesWithTheProfileThatTheUserDidNotSend(t *testing.T) {
	t.Parallel()
	w := newPrivacyWorld(t, testSeed(t))
	desk, laptop, visitor := w.people["desk"], w.people["laptop"], w.people["visitor"]
	desk.MustRun("profile", "on")
	laptop.MustRun("profile", "on")
	commands := slices.Concat(everydayCommands, [][]string{{"profile", "status"}, {"profile", "accept"}})
	var plantings []planting
	plantAll := func(later bool) {
		for _, i := range w.random.Perm(len(profilePlaces)) {
			if place := profilePlaces[i]; place.later == later {
				p := planting{place, w.people[cmp.Or(cmp.Or(place.on...), "laptop")], w.newMarker()}
				plantings = append(plantings, p)
				p.plant(p.person, p.marker)
				[]*person{desk, laptop}[w.random.IntN(2)].ask(commands[w.random.IntN(len(commands))]...)
			}
		}
		laptop.ask("push")
		desk.ask("pull")
	}
	plantAll(false)
	laptop.ask("profile", "status", "--json")
	visitor.join()
	plantAll(true)
	visitor.ask("profile", "on")
	w.syncAll()
	w.lookEverywhere()
	w.judge(plantings, 0)
}
