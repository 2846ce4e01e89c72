package skills

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// knownFile lists, one a line, the subagents that had skills when the config was last readable.
const knownFile = "mapped-agents-v1"

// AgentKey spells alike the names that Claude Code takes for one subagent, such as product-owner and Product Owner.
func AgentKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Pd, unicode.Pc) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// MappedAgents returns the subagents that have skills, sorted.
func MappedAgents(config hub.Skills) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config.Agents)),
		func(agent string) bool { return len(config.Agents[agent]) == 0 })
}

// Remember notes which subagents are mapped, for a time when the config cannot be read.
func Remember(h *hub.Hub) error {
	current := strings.ToLower(strings.Join(MappedAgents(h.Config.Skills), "\n"))
	if known(h) == current {
		return nil
	}
	return files.Write(h.Private(knownFile), []byte(current), 0o644)
}

func known(h *hub.Hub) string {
	// Without the file, no subagent is known to be mapped.
	content, _ := os.ReadFile(h.Private(knownFile))
	return string(content)
}

// MayBeNeeded tells, without the config, whether a subagent's call is meant to get a skill.
func MayBeNeeded(h *hub.Hub, agent, prompt string) bool {
	isAgent := func(name string) bool { return name != "" && AgentKey(name) == AgentKey(agent) }
	return slices.ContainsFunc(strings.Split(known(h), "\n"), isAgent) || placeholderPattern().MatchString(prompt)
}

// CheckMappings returns what would deny each mapped subagent.
func CheckMappings(h *hub.Hub) (problems []hint.Notice) {
	for _, agent := range MappedAgents(h.Config.Skills) {
		for _, name := range h.Config.Skills.Agents[agent] {
			if _, err := Load(h, hub.SkillsDir, fileOf(name)); err != nil {
				problems = append(problems, hint.NoticeOf(fmt.Errorf("subagent %s cannot start: %w", agent, err)))
			}
		}
	}
	return problems
}
