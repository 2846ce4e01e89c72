package transcript

// Advice is what findings need to know of an agent to say what its user can change. Every field may be empty.
type Advice struct {
	Compact      string // the command that shortens a conversation
	FormatOnEdit string // the hook that can run a formatter after each edit, and where it is set

	// These are sentences. They say how to keep skills, a plugin's skills and an MCP server out of requests, how to find
	// a hook, and how to stop waiting for one.
	HideSkills, HidePlugins, HideServer, FindHook, DetachHook string

	// OutputLimit is the key, in SettingsFile below the Home, of how many tokens of a tool's result the model is given.
	OutputLimit, SettingsFile string
	// HooksDelayResults is set if reading or editing a file takes only as long as the hooks on it.
	HooksDelayResults bool
}
