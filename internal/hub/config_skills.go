package hub

// Skills maps subagents to the skills they must receive.
type Skills struct{}

func defaultSkills() Skills { return Skills{} }

func (Skills) validate() error { return nil }
