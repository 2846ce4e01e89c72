package hooks

import (
	"hubsync/hooks/internal/skills"
	"hubsync/internal/hub"
)

// Baking is how the baked commands differ from what their templates and skills now give. Its Apply method writes them.
type Baking = skills.Baking

// Bake works out the hub's commands from their templates, for clients without hooks. It writes nothing.
func Bake(h *hub.Hub) (Baking, error) { return skills.Bake(h) }

// RememberMappings notes which subagents have skills, so that they are denied
// if the config becomes unreadable. Every hook call does so too.
func RememberMappings(h *hub.Hub) error { return skills.Remember(h) }
