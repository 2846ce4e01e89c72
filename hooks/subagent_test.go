package hooks_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hubsync/hooks/skills"
	"hubsync/internal/hub"
)

const (
	reviewerConfig = "skills: {agents: {reviewer: [checklist]}}\n"
	checklistFile  = ".claude/skills/checklist/SKILL.md"
	checklist      = "---\nname: checklist\n---\nCheck <all> of \"$1\" & ünïcode.\n"
	styleFile      = ".claude/skills/team/style/SKILL.md"
	style          = "# Style\nBe brief.\n"
	workflow       = "\n\n## Your Workflow\n\n"
)

func placeholder(file string) string { return "[Insert full content of " + file + " here]" }

func (h *testHub) delegate(agent, prompt string) gjson.Result {
	h.t.Helper()
	return h.send("PreToolUse", h.call("Agent", object{"subagent_type": agent, "prompt": prompt}))
}

func promptOf(reply gjson.Result) string {
	return reply.Get("hookSpecificOutput.updatedInput.prompt").Str
}

func denialOf(reply gjson.Result) string {
	if reply.Get("hookSpecificOutput.permissionDecision").Str != "deny" {
		return ""
	}
	return reply.Get("hookSpecificOutput.permissionDecisionReason").Str
}

func TestASubagentGetsItsCurrentSkillAndKeepsItsInput(t *testing.T) {
	h := newHub(t, reviewerConfig)
	for i, content := range []string{checklist, style} {
		h.write(checklistFile, content)
		reply, err := h.handle(`{"hook_event_name": "PreToolUse", "tool_name": "Task",
			"tool_input": {"description": "d", "prompt": "Go.", "subagent_type": "Reviewer",
			"new": {"n": 12345678901234567890}}}`)
		require.NoError(t, err)
		require.Equal(t, "Go."+workflow+content, promptOf(reply))
		const kept = "[hookEventName,permissionDecision,updatedInput.description,updatedInput.subagent_type,updatedInput.new]"
		require.Equal(t, `["PreToolUse","d","Reviewer",{"n":12345678901234567890}]`,
			reply.Get("hookSpecificOutput."+kept).Raw)
		require.Subset(
			t,
			h.log()[i],
			object{
				"event":  "skill-delivered",
				"file":   checklistFile,
				"sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(content))),
			},
		)
	}
}

func TestWhereSkillsGoInAPrompt(t *testing.T) {
	h := newHub(t, "skills: {agents: {reviewer: [checklist], editor: [checklist, team/style, checklist]}}\n")
	h.write(checklistFile, checklist)
	h.write(styleFile, "\ufeff"+strings.ReplaceAll(style, "\n", "\r\n"))
	again := "(This prompt gives " + styleFile + " in full.)"
	for _, tt := range []struct{ agent, prompt, want string }{
		{"other", "Go.", ""},
		{"editor", "Go.", "Go." + workflow + checklist + "\n\n" + style},
		{"other", "A " + placeholder(styleFile) + " B " + placeholder(styleFile), "A " + style + " B " + again},
		{"other", placeholder("`.claude\\skills\\team\\style\\SKILL.md`"), style},
		{"other", placeholder(h.path(styleFile)), style},
		{"reviewer", "Go." + workflow + placeholder(checklistFile) + "\nNow.", "Go." + workflow + checklist + "\nNow."},
		{"reviewer", "Go. " + placeholder(checklistFile), "Go. " + workflow + checklist},
		{"reviewer", "## Your Workflow\nNow.", "## Your Workflow\n\n" + checklist + "\nNow."},
		{"reviewer", "Baked:\n" + checklist, ""},
	} {
		reply := h.delegate(tt.agent, tt.prompt)
		require.Empty(t, denialOf(reply))
		require.Equal(t, tt.want, promptOf(reply), tt.prompt)
	}
}

func TestNothingIsAddedTwice(t *testing.T) {
	h := newHub(t, reviewerConfig)
	quoting := checklist + "## Your Workflow\nWrite " + placeholder("PATH") + " in a template.\n"
	h.write(checklistFile, quoting)
	h.write(styleFile, style)
	pieces := rapid.SampledFrom(
		[]string{"Go. ", "\n", "\n## Your Workflow\n", placeholder(checklistFile), placeholder(styleFile)})
	rapid.Check(t, func(t *rapid.T) {
		once := promptOf(h.delegate("reviewer", strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "prompt"), "")))
		require.Equal(t, 1, strings.Count(once, quoting))
		require.LessOrEqual(t, strings.Count(once, style), 1)
		require.Equal(t, 1, strings.Count(once, "[Insert full"), "only the skill's own is left")
		require.False(t, h.delegate("reviewer", once).Exists())
	})
}

func TestAnUnusableSkillDeniesTheCall(t *testing.T) {
	h := newHub(t, reviewerConfig)
	require.Contains(t, denialOf(h.delegate("reviewer", "Go.")), checklistFile+" is missing")
	for content, cause := range map[string]string{
		"":                    "is empty",
		"\ufeff \r\n":         "is empty",
		"---\nname: a\n---\n": "is empty",
		"---\nname: a\ndescr": "is corrupt",
		"caf\xe9":             "is corrupt",
		"text\x00\x00\x00":    "is corrupt",
		"\xff\xfea\x00b":      "is corrupt",
		"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n": "is corrupt",
		strings.Repeat("a", 4<<20+1):                    "cannot be read: it is over the limit",
	} {
		h.write(checklistFile, content)
		reply := h.delegate("reviewer", "Go.")
		require.Contains(t, denialOf(reply), checklistFile+" "+cause)
		require.Empty(t, promptOf(reply))
		require.Len(t, skills.CheckMappings(h.open()), 1)
	}
	for _, content := range []string{
		"```\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n```\n", "---\nA rule, then prose.\n",
		"---\ndescription: a: b\n---\nText\n",
	} {
		h.write(checklistFile, content)
		require.Equal(t, "Go."+workflow+content, promptOf(h.delegate("reviewer", "Go.")))
	}
}

func TestAPathOutsideTheSkillsDeniesTheCall(t *testing.T) {
	h := newHub(t, "skills: {agents: {reviewer: [../../notes]}}\n")
	h.write("notes/SKILL.md", "private")
	require.Contains(t, denialOf(h.delegate("reviewer", "Go.")), "notes/SKILL.md is outside")
	for _, file := range []string{"notes/SKILL.md", ".claude/skills/../../notes/SKILL.md", h.path("notes/SKILL.md")} {
		require.Contains(t, denialOf(h.delegate("other", placeholder(file))), file+" is outside")
	}
	h.write(styleFile, style)
	_ = os.Symlink(h.path("notes"), h.path(".claude/skills/checklist"))
	if _, err := os.Stat(h.path(checklistFile)); err == nil {
		require.Contains(t, denialOf(h.delegate("other", placeholder(checklistFile))), checklistFile+" is outside")
	}
}

func TestABrokenConfigDeniesOnlyWhatNeedsASkill(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.write(checklistFile, checklist)
	h.send("Stop")
	h.write(hub.ConfigFile, "skills: [")
	require.Contains(t, denialOf(h.delegate("reviewer", "Go.")), hub.ConfigFile)
	require.Contains(t, denialOf(h.delegate("other", placeholder(checklistFile))), hub.ConfigFile)
	require.False(t, h.delegate("other", "Go.").Exists())

	h.write(hub.ConfigFile, baseConfig)
	h.send("Stop")
	h.write(hub.ConfigFile, "skills: [")
	require.False(t, h.delegate("reviewer", "Go.").Exists(), "it was no longer mapped")
}

func TestASkillInThePromptIsFoundWhereverAndHoweverItIsSpelled(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.write(checklistFile, checklist)
	require.False(t, h.delegate("reviewer", strings.ReplaceAll("Baked:\n"+checklist, "\n", "\r\n")).Exists())

	h.write(checklistFile, "Check it\n")
	once := promptOf(h.delegate("reviewer", "Check it twice."))
	require.Equal(t, "Check it twice."+workflow+"Check it\n", once)
	require.False(t, h.delegate("reviewer", once).Exists())
}
