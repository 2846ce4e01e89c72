package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"hubsync/hooks/internal/record"
	"hubsync/hooks/skills"
	"hubsync/internal/base/hint"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// maxPrompted bounds the list of subagents under settings that send no SubagentStart.
const maxPrompted = 32

// leadsToSubagent reports whether a subagent is starting, or may be about to.
func (c *call) leadsToSubagent() bool {
	if c.event.Name == transcript.PreToolUse {
		return c.event.Call.Op == toolcall.Subagent || c.event.Call.Op == toolcall.Skill
	}
	return c.event.Name == transcript.PromptExpansion || c.event.Name == transcript.SubagentStart
}

// deliverSkills is the one part of the hook that fails closed: whatever goes wrong, a panic too, stops the subagent.
//
// The subagent tool gets skills into its prompt. A skill with `context: fork` starts a subagent
// without that tool: it is checked when it is called, and the subagent is served as it starts.
func (c *call) deliverSkills(ctx context.Context) {
	var agent string
	var delivered []skills.Skill
	err := guarded(func() (err error) {
		switch {
		case c.event.Call.Op == toolcall.Subagent:
			agent = cmp.Or(c.event.Call.Skill, skills.DefaultAgent)
			delivered, err = c.rewritePrompt(ctx, agent)
		case c.event.Name == transcript.SubagentStart:
			agent = c.event.AgentType
			delivered, err = c.serveForkedAgent(ctx, agent)
		default:
			agent, err = c.checkFork(ctx)
		}
		return err
	})
	if err != nil {
		c.refuse(agent, err)
	}
	for _, skill := range delivered {
		c.try(func() error {
			return c.log(record.LogEntry{Event: "skill-delivered", Agent: agent, File: skill.File, SHA256: skill.SHA256})
		})
	}
}

func (c *call) refuse(agent string, cause error) {
	problem := fmt.Sprintf("hubsync cannot give the %s subagent its skills: %v.", agent, cause)
	next := cmp.Or(hint.Next(cause), "run `hubsync skills check`")
	c.reply = transcript.Reply{}
	switch c.event.Name {
	case transcript.PreToolUse:
		c.reply.Refusal = fmt.Sprintf("Blocked by hook: %s Tell the user, who should %s.", problem, next)
	case transcript.PromptExpansion:
		c.reply.Refusal = fmt.Sprintf("%s Next: %s.", problem, next)
	default:
		// Claude Code lets no hook stop a subagent that is starting.
		c.tell(fmt.Sprintf("%s Do no work. Report this, and that the user should %s.", problem, next))
	}
	c.try(func() error {
		return c.log(record.LogEntry{Event: "subagent-denied", Agent: agent, Message: cause.Error()})
	})
}

func (c *call) rewritePrompt(ctx context.Context, agent string) ([]skills.Skill, error) {
	input := c.event.Input
	prompt := input.Get("prompt").Str
	embedded, delivered, err := c.embed(agent, prompt)
	if err != nil {
		return nil, err
	}
	if len(delivered) > 0 {
		c.editPrompted(ctx, func(agents []string) []string {
			return appendLatest(agents, skills.AgentKey(agent), maxPrompted)
		})
	}
	if embedded != prompt {
		// The reply replaces the whole input, so every other field must be in it.
		c.reply.Input, err = sjson.SetBytes([]byte(input.Raw), "prompt", embedded)
	}
	return delivered, err
}

// checkFork fails for a skill or typed command that would start a subagent whose own skills are unusable.
func (c *call) checkFork(ctx context.Context) (agent string, err error) {
	if c.configErr == nil && len(skills.MappedAgents(c.hub.Config.Skills)) == 0 {
		return "", nil
	}
	// An earlier call of the subagent tool may have been refused, and must not pass for the start of this one.
	c.editPrompted(ctx, func([]string) []string { return nil })
	name := toolcall.SkillName(cmp.Or(c.event.Command, c.event.Call.Skill))
	agent = skills.ForkedAgent(c.hub, name)
	if agent != "" {
		_, _, err = c.embed(agent, "")
	}
	return agent, err
}

func (c *call) serveForkedAgent(ctx context.Context, agent string) ([]skills.Skill, error) {
	workflow, delivered, err := c.embed(agent, "")
	if err != nil || len(delivered) == 0 {
		return nil, err
	}
	served := false
	c.editPrompted(ctx, func(agents []string) []string {
		i := slices.Index(agents, skills.AgentKey(agent))
		served = i >= 0
		if served {
			return slices.Delete(agents, i, i+1)
		}
		return agents
	})
	if served {
		return nil, nil
	}
	// The lessons count towards what arrives whole, and only the start of a longer text is shown.
	lessons := c.reply.Context
	c.reply.Context = skills.ReadFirst(c.hub, lessons+"\n\n"+workflow, delivered)
	c.tell(lessons)
	c.tell(strings.TrimLeft(workflow, "\n"))
	return delivered, nil
}

func (c *call) embed(agent, prompt string) (string, []skills.Skill, error) {
	if c.configErr == nil {
		return skills.Embed(c.hub, c.at, agent, prompt)
	}
	if skills.MayBeNeeded(c.hub, agent, prompt) {
		return "", nil, hint.With(c.configErr, "%s", cmp.Or(hint.Next(c.configErr), "correct that file"))
	}
	return prompt, nil, nil
}

// editPrompted changes the list of subagents that are about to start with their skills in their prompt.
func (c *call) editPrompted(ctx context.Context, edit func(agents []string) []string) {
	// Without the list, a subagent is given its skills twice, which is the safe side.
	_ = record.UpdateSession(
		ctx,
		c.Env,
		c.event.SessionID,
		func(state *record.SessionState) { state.Prompted = edit(state.Prompted) },
	)
}
