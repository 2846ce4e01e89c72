package transcript

// Setup says where an agent looks for the hooks and MCP servers that it runs in every folder. Files are named
// below the agent's Home. The zero value is an agent that hubsync does not set up.
type Setup struct {
	HooksFile string
	// Events are the agent's own names of the events that the hook needs. Claude Code's depend on the hub's config.
	Events []Subscription
	// Timeout is half a minute, in the unit of the agent's settings.
	Timeout int
	// BlocksWithoutProgram is set if the agent stops every call while a hook's program cannot be found.
	BlocksWithoutProgram bool
	// AllowsComments is set if its JSON files may have comments.
	AllowsComments bool
	// OldestVersion is the first that does not ignore the whole HooksFile over an event that it does not know.
	OldestVersion string

	// ServersFile lists the MCP servers, as JSON or TOML. Claude Code's lies outside its Home, and is not named here.
	ServersFile string
	// ClearsEnvironment is set if a server gets only the variables that its entry names.
	ClearsEnvironment bool

	// Switches are the keys in SwitchFile, with dots between their levels, that turn the hook off if they are false
	// or list its command.
	SwitchFile string
	Switches   []string
	// TrustFile holds the user's approval of each hook, under the hook's position in HooksFile.
	TrustFile string
	// Trust tells the user when the agent runs hooks, and HowToTrust what to do about it.
	Trust, HowToTrust string
}

// RunsUnasked reports whether the agent is sure to run the hook once it is registered.
func (s Setup) RunsUnasked() bool { return s.HooksFile != "" && s.Trust == "" }

// Subscription is an event that starts a hook. For the event of a call, Matcher picks the tools.
type Subscription struct{ Event, Matcher string }
