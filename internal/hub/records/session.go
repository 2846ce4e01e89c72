package records

// Step is one tool call, reduced to what may be shared: no arguments and no content.
type Step struct {
	Tool   string   `json:"tool"`
	File   string   `json:"file,omitempty"`   // relative to the project, or else a base name
	Run    string   `json:"run,omitempty"`    // the program or script that a shell call ran
	Kind   StepKind `json:"kind,omitempty"`   // what that run was for, if known
	Skill  string   `json:"skill,omitempty"`  // the skill it loaded
	Failed string   `json:"failed,omitempty"` // a short error class; "" for a success
}

// StepKind is the purpose of a shell call.
type StepKind string

// The purposes that rules tell apart.
const (
	KindTest   StepKind = "test"
	KindLint   StepKind = "lint"
	KindCommit StepKind = "commit"
)

// Call is one line of a trace, which earlier releases wrote to sessions/. It is only read.
type Call struct {
	Version   int    `json:"v"`
	Time      Time   `json:"ts"`
	SessionID string `json:"session_id"`
	Project   string `json:"project,omitempty"` // absent in older records, which are all the hub's
	AgentID   string `json:"agent_id,omitempty"`
	ToolUseID string `json:"tool_use_id,omitempty"` // the same call has this id in the transcript
	Step
	Symbol   string `json:"symbol,omitempty"` // the function that an edit touched
	WRK      string `json:"wrk,omitempty"`
	PlanMode bool   `json:"plan_mode,omitempty"`
	Asked    bool   `json:"asked,omitempty"` // the user was asked for permission, and gave it unless Failed is a refusal
	Again    bool   `json:"again,omitempty"` // it worked, edited nothing and is identical to the call before
}

// TurnEvent is the "event" of a Turn.
const TurnEvent = "turn"

// Turn is the record in session-signals/ of what happened between two Stop events.
type Turn struct {
	Version   int    `json:"v"`
	ID        string `json:"id"`
	Time      Time   `json:"ts"`
	Event     string `json:"event"`
	SessionID string `json:"session_id"`
	Machine   string `json:"machine"`
	Project   string `json:"project,omitempty"` // absent in older records, which are all the hub's

	Cleared  bool   `json:"cleared,omitempty"` // the first turn of a session that /clear began
	PlanMode bool   `json:"plan_mode,omitempty"`
	WRK      string `json:"wrk,omitempty"` // active when the turn ended

	ToolCalls int `json:"tool_calls"`
	// BeforeCommit counts this turn's calls for each WRK that had no commit in this session yet.
	BeforeCommit map[string]int `json:"calls_before_commit,omitempty"`
	Committed    []string       `json:"committed,omitempty"` // the WRKs that got one in this turn
	Edited       []string       `json:"files_edited,omitempty"`
	Skills       []string       `json:"skills,omitempty"`
	Scripts      []string       `json:"scripts,omitempty"`
	Failures     int            `json:"failures,omitempty"`
	Audit        []string       `json:"audit,omitempty"`
	Provenance   []string       `json:"provenance,omitempty"`
	Approved     []Approval     `json:"approved,omitempty"`

	// Steps are the calls in order.
	Steps []Repeat `json:"steps,omitempty"`
	// Partial marks a long turn, whose lists keep only some. Its counts are complete.
	Partial bool `json:"partial,omitempty"`
}

// Approval is a kind of call that the user was asked about, and allowed.
type Approval struct {
	Tool    string `json:"tool"`
	Command string `json:"command,omitempty"` // of a shell call, names only: "go test"
	Times   int    `json:"times"`
}

// Repeat is a step that was made once or several times in a row.
type Repeat struct {
	Step
	Times int    `json:"times,omitempty"`    // absent for once
	Again int    `json:"again,omitempty"`    // how many of them were identical to the call before
	Agent string `json:"agent_id,omitempty"` // subagents that each read one file are no loop
}
