package hooks_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"hubsync/hooks"
	"hubsync/hooks/skills"
	"hubsync/hooks/tutorials"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const foreignSettings = `{
    "zeta": [1.50,   "\u00e9<"],
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "old.sh && hubsync hook"}]}
        ],
        "Notification": []
    },
    "alpha": {}
}
`

var mapped = hub.Config{Skills: hub.Skills{Agents: map[string][]string{"reviewer": {"checklist"}}}}

func ours(entry hooks.Entry) bool { return entry.Ours }

func register(t *testing.T, settings string, config hub.Config) string {
	registered, err := hooks.Register([]byte(settings), config)
	require.NoError(t, err)
	require.True(t, json.Valid(text.Clean(registered)), "%s", registered)
	problems, err := hooks.CheckRegistration(registered, config)
	require.NoError(t, err)
	require.Empty(t, problems)
	return string(registered)
}

func TestRegisteringAndRemovingLeavesTheFileAsItWas(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(foreignSettings)
	require.NoError(t, err)
	for _, before := range []string{
		foreignSettings, utf16, "\ufeff" + strings.ReplaceAll(foreignSettings, "\n", "\r\n"),
		"{}\n", `{"a":1}`, "{\n\t\"a\": 1\n}", `{ "hooks": { "Stop": [ { "hooks": [ { "type": "prompt" } ] } ] } }`,
	} {
		registered := register(t, before, mapped)
		require.Equal(t, registered, register(t, registered, mapped))
		after, err := hooks.Remove([]byte(registered), ours)
		require.NoError(t, err)
		require.Equal(t, before, string(after))
	}
}

func TestANewSettingsFileIsLaidOutAsTheClientWould(t *testing.T) {
	require.True(t, strings.HasPrefix(register(t, "", mapped), `{
  "hooks": {
    "PreToolUse": [
      {
        "matcher": "Agent|Task|Skill",
        "hooks": [
          {
            "type": "command",
            "command": "hubsync hook",
            "timeout": 30,
            "onFailure": "block"
          }
        ]
      },
      {
        "matcher": "Bash|PowerShell",
`))
}

func TestOnlyTheSubagentHookBlocksAndOnlyWithMappings(t *testing.T) {
	blocking := register(t, `{"hooks": null}`, mapped)
	require.Equal(t, 1, strings.Count(blocking, "onFailure"))
	require.NotContains(t, register(t, blocking, hub.Config{}), "onFailure")
}

func TestWrongRegistrationsAreNamedAndRepaired(t *testing.T) {
	const settings = `{"hooks": {
		"Stop": [{"hooks": [{"command": "hubsync hook"}, {"command": "keep.sh"}, {"command": "hubsync", "args": ["hook"]}]}],
		"SessionEnd": [{"hooks": [{"command": "\"C:\\Program Files\\hubsync.exe\" hook"}]}],
		"PostToolUse": [{"matcher": "Edit", "hooks": [{"command": "hubsync hook"}]}],
		"SessionStart": [{"matcher": "*", "hooks": [{"command": "hubsync hook", "timeout": 7}]}]}}`
	problems, err := hooks.CheckRegistration([]byte(settings), hub.Config{})
	require.NoError(t, err)
	require.Len(t, problems, 3)
	require.Contains(t, problems[0].Message, "is missing from PreToolUse, SubagentStart, UserPromptSubmit")
	require.Contains(t, problems[1].Message, "is doubled on Stop")
	require.Contains(t, problems[2].Message, "is outdated on PostToolUse, SessionEnd")

	repaired := register(t, settings, hub.Config{})
	require.Equal(t, `[["keep.sh"],["hubsync hook"]]`, gjson.Get(repaired, "hooks.Stop.#.hooks.#.command").Raw)
	require.EqualValues(t, 7, gjson.Get(repaired, "hooks.SessionStart.0.hooks.0.timeout").Int())
}

func TestEntriesThatRunOnEveryCallAreNamedAndReplaced(t *testing.T) {
	current := register(t, "", mapped)
	earlier := strings.ReplaceAll(current, `"matcher": "Bash|PowerShell",`, "")
	const batch = `"PostToolBatch": [{"hooks": [{"command": "hubsync hook"}]}],`
	earlier = strings.Replace(earlier, `"Stop": [`, batch+`"Stop": [`, 1)
	problems, err := hooks.CheckRegistration([]byte(earlier), mapped)
	require.NoError(t, err)
	require.Len(t, problems, 1)
	require.Contains(t, problems[0].Message, "is outdated on PreToolUse, PostToolUse, PostToolUseFailure, PostToolBatch")
	require.JSONEq(t, current, register(t, earlier, mapped))
}

func TestOnlyShellCallsAndToolsWithATutorialStartTheHook(t *testing.T) {
	for tips, want := range map[string]string{
		"":                                     "Bash|PowerShell",
		"{flag: a, text: A., tool: edit|BASH}": "Bash|PowerShell|Edit",
		"{flag: a, text: A., tool: Read}":      "Bash|PowerShell|Read|Skill",
		"{flag: a, text: A., path: docs/}":     "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Read|Skill|Write",
		"{flag: a, text: A., tool: '*'}":       "",
	} {
		settings := gjson.Get(register(t, "", newHub(t, "lessons: {tips: ["+tips+"]}\n").open().Config), "hooks")
		require.Equal(t, want, settings.Get("PostToolUse.0.matcher").Str)
		require.Equal(t, "Bash|PowerShell", settings.Get("PostToolUseFailure.0.matcher").Str)
		require.False(t, settings.Get("PostToolBatch").Exists())
	}
}

func TestATipForAToolThatStartsNoHookIsToldOf(t *testing.T) {
	h := newHub(t, "lessons: {tips: [{flag: a, text: A., tool: Edit}]}\n")
	h.write(hub.SettingsFile, register(t, "", hub.Config{}))
	require.Contains(t, h.startMessage(), "not registered for every tool that has a tutorial")
	h.write(hub.SettingsFile, register(t, "", h.open().Config))
	require.Empty(t, h.startMessage())
}

func TestAForeignHookCanBeListedAndRemoved(t *testing.T) {
	entries, err := hooks.Entries([]byte(foreignSettings))
	require.NoError(t, err)
	require.Equal(t, []hooks.Entry{{Event: "Stop", Command: "old.sh && hubsync hook"}}, entries)
	after, err := hooks.Remove([]byte(foreignSettings), func(entry hooks.Entry) bool { return entry == entries[0] })
	require.NoError(t, err)
	require.JSONEq(t, `{"Notification": []}`, gjson.GetBytes(after, "hooks").Raw)
}

func TestBrokenSettingsAreRefused(t *testing.T) {
	for settings, cause := range map[string]string{
		"{\n  \"a\": 1,\n}": "line 3: not valid JSON", "// why\n{}": "line 1: not valid JSON", "[]": "must be a JSON object",
		`{"hooks": []}`: "hooks must be an object", `{"hooks": {"Stop": "x"}}`: "hooks.Stop must be a list",
	} {
		_, err := hooks.Register([]byte(settings), hub.Config{})
		require.ErrorContains(t, err, hub.SettingsFile)
		require.ErrorContains(t, err, cause)
	}
}

func FuzzRegisterKeepsSettingsValid(f *testing.F) {
	f.Add(foreignSettings)
	f.Add(`{"hooks":{"Stop":[{"hooks":[{"command":"a"} ,{"command":"/b/hubsync hook"} ]} , 3]} ,"hooks":{}}`)
	f.Fuzz(func(t *testing.T, settings string) {
		if _, err := hooks.Register([]byte(settings), mapped); err == nil {
			after, err := hooks.Remove([]byte(register(t, settings, mapped)), ours)
			require.NoError(t, err)
			require.True(t, json.Valid(text.Clean(after)))
		}
	})
}

func TestTheNexusPresetKeepsWhatTheUserHas(t *testing.T) {
	const template = "00-system/core/nexus/templates/user-config.yaml"
	const own = "---\n# mine\nfirst_encounters:\n  create_folders_offered: true  # seen\n"
	h := newHub(t,
		"lessons:\n  flags_file: me.yaml  # here\n"+
			"  tips:\n    # my words\n    - {flag: skill_loaded, tool: Read, text: Mine.}\n")
	h.write("me.yaml", own)
	h.write(template, "---\n# for new users\n")
	h.write(firstLesson, "my lesson")
	h.applyPreset("nexus")

	lessons := h.open().Config.Tutorials
	require.Empty(t, h.open().Warnings)
	require.Equal(t, []int{2, 3, 7}, []int{len(lessons.Offers), len(lessons.DeepDives), len(lessons.Tips)})
	require.Equal(t, "Mine.", lessons.Tips[0].Text)
	require.Contains(t, h.read(hub.ConfigFile), "  flags_file: me.yaml  # here\n  tips:\n    # my words\n")
	require.Equal(t, own+"  getting_started_offered: false\n", h.read("me.yaml"))
	require.Equal(t,
		"---\n# for new users\nfirst_encounters:\n  getting_started_offered: false\n  create_folders_offered: false\n",
		h.read(template))
	require.Equal(t, "my lesson", h.read(firstLesson))
	require.Empty(t, tutorials.Check(h.open()))

	again, files, err := hooks.ApplyPreset("nexus", []byte(h.read(hub.ConfigFile)), os.DirFS(h.root))
	require.NoError(t, err)
	require.Equal(t, h.read(hub.ConfigFile), string(again))
	require.Empty(t, files)
}

func TestTheNextAIPresetMapsSixSubagents(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.applyPreset("nextai")
	agents := h.open().Config.Skills.Agents
	require.Len(t, agents, 6)
	require.Equal(t, []string{"checklist"}, agents["reviewer"])
	require.Equal(t, []string{"executing-plans"}, agents["developer"])
	require.Len(t, skills.CheckMappings(h.open()), 6)
}
