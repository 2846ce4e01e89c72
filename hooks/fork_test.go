package hooks_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const forkingSkill = "---\nname: audit\ndescription: Audits: all of it\n" +
	"context: fork\nagent: 'Product Owner'\n---\nAudit.\n"

func newForkingHub(t *testing.T) *testHub {
	h := newHub(t, "skills: {agents: {product-owner: [checklist]}}\n")
	h.write(checklistFile, checklist)
	h.write(".claude/skills/audit/SKILL.md", forkingSkill)
	return h
}

func (h *testHub) startAgent(agent string) string {
	return contextOf(h.send("SubagentStart", object{"agent_id": "a1", "agent_type": agent}))
}

func TestASubagentIsKnownWhateverItsCaseAndSeparators(t *testing.T) {
	h := newForkingHub(t)
	for _, spelling := range []string{"Product Owner", "product_owner", "ProductOwner", " PRODUCT-OWNER"} {
		require.Equal(t, "Go."+workflow+checklist, promptOf(h.delegate(spelling, "Go.")), spelling)
	}
	require.False(t, h.delegate("product-owners", "Go.").Exists())
}

func TestAForkedSubagentGetsItsSkillAsItStartsAndNoOtherGetsItTwice(t *testing.T) {
	h := newForkingHub(t)
	h.delegate("Product Owner", "Go.")
	require.Empty(t, h.startAgent("product-owner"))

	h.delegate("Product Owner", "The user refuses this call.")
	require.False(t, h.send("PreToolUse", h.call("Skill", object{"skill": "audit"})).Exists())
	require.Equal(t, "## Your Workflow\n\n"+checklist, h.startAgent("product-owner"))
	require.Empty(t, h.startAgent("Explore"))
}

func TestAForkedSubagentIsSentToReadASkillThatTheClientWouldCut(t *testing.T) {
	h := newForkingHub(t)
	h.write(checklistFile, strings.Repeat("Check it.\n", 1001))
	require.Regexp(t, `^Your workflow is too long.*\n- .*checklist.SKILL.md\n`, h.startAgent("product-owner"))
}

func TestAForkIsStoppedWhenItsSubagentsSkillIsMissing(t *testing.T) {
	h := newForkingHub(t)
	h.write(".claude/skills/plain/SKILL.md", "---\nagent: product-owner\n---\nNo fork.\n")
	require.NoError(t, os.Remove(h.path(checklistFile)))
	const cause = checklistFile + " is missing"

	require.Contains(t, denialOf(h.send("PreToolUse", h.call("Skill", object{"skill": "audit"}))), cause)
	typed := h.send("UserPromptExpansion", object{"command_name": "audit"})
	require.Equal(t, "block", typed.Get("decision").Str)
	require.Contains(t, typed.Get("reason").Str, cause)
	require.Contains(t, h.startAgent("product-owner"), cause)
	require.False(t, h.send("PreToolUse", h.call("Skill", object{"skill": "plain"})).Exists())
}
