package hooks

import (
	"cmp"
	"fmt"

	"github.com/tidwall/sjson"

	"hubsync/hooks/internal/journal"
	"hubsync/hooks/internal/skills"
	"hubsync/internal/hint"
)

// deliverSkills is the one part of the hook that fails closed: whatever goes wrong, a panic too, denies the call.
func (c *call) deliverSkills() {
	agent := cmp.Or(c.event.Call.Input.Get("subagent_type").Str, "general-purpose")
	var delivered []skills.Skill
	err := guarded(func() (err error) {
		delivered, err = c.rewritePrompt(agent)
		return err
	})
	if err != nil {
		c.reply = reply{specific: specific{
			Decision: "deny",
			Reason: fmt.Sprintf(
				"Blocked by hook: hubsync cannot give the %s subagent its skills: %v. Tell the user, who should %s.", agent, err,
				cmp.Or(hint.Next(err), "run `hubsync skills check`")),
		}}
		c.try(func() error {
			return c.log(journal.Entry{Event: "subagent-denied", Agent: agent, Message: err.Error()})
		})
	}
	for _, skill := range delivered {
		c.try(func() error {
			return c.log(journal.Entry{Event: "skill-delivered", Agent: agent, File: skill.File, SHA256: skill.SHA256})
		})
	}
}

func (c *call) rewritePrompt(agent string) ([]skills.Skill, error) {
	input := c.event.Call.Input
	prompt := input.Get("prompt").Str
	if c.configErr != nil {
		if skills.MayBeNeeded(c.hub, agent, prompt) {
			return nil, hint.With(c.configErr, "correct that file")
		}
		return nil, nil
	}
	embedded, delivered, err := skills.Embed(c.hub, c.at, agent, prompt)
	if err != nil || embedded == prompt {
		return delivered, err
	}
	// The reply replaces the whole input, so every other field must be in it.
	c.reply.Input, err = sjson.SetBytes([]byte(input.Raw), "prompt", embedded)
	if err != nil {
		return nil, err
	}
	return delivered, nil
}
