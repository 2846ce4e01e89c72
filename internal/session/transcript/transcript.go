// Package transcript reads the sessions of coding agents into one model.
//
// List finds the files, in this machine's Live folders or in the Archived ones.
// File.Read streams a file's events, and leaves a Cursor from which a later read
// takes only what was appended. Each agent's format is an Agent in a file of its own.
package transcript

import (
	"time"

	"hubsync/internal/session/toolcall"
)

// Session is what a file has told of its conversation so far.
type Session struct {
	Agent   string // the Name of one of the Agents
	Machine string
	// ID names the conversation. In a subagent's file it is the parent's, since a subagent is part of its parent.
	ID       string
	Subagent string // set if the whole file is a subagent's
	Parent   string // the session that this one was forked from, where that is recorded

	// Segment is set if the file replaced an earlier one of the session, as when a prompt is edited in Codex.
	// A later segment sorts after an earlier one.
	Segment string `json:",omitempty"`
	Base    Base   `json:",omitzero"`

	Opening  Key  `json:",omitempty"` // stands for the first prompt, whichever agent recorded it
	Imported bool `json:",omitempty"` // it has only what its agent copied from another agent's session

	Title      string // the name it was given, or else the start of its first prompt
	Named      bool   `json:",omitempty"` // the title is such a name
	Dir        string // where it started, spelled as on its machine
	MovedTo    string `json:",omitempty"` // where it goes on, if its agent has moved it
	Branch     string
	Remote     string // the repository's URL, where that is recorded
	PlanMode   bool
	Start, End time.Time
}

// Base is the part of an earlier segment that a file continues. The rest of that segment was discarded.
type Base struct {
	Segment string // "" for the session's first file
	Bytes   int64
	Lines   int // of the conversation so far; the file's own lines are numbered on from here
}

// Ref names the file's part of the session in a place such as REF:LINE. It is ID, or ID/SUBAGENT.
func (s *Session) Ref() string {
	if s.Subagent == "" {
		return s.ID
	}
	return s.ID + "/" + s.Subagent
}

// Kind says what an event is.
type Kind string

// The kinds of event.
const (
	KindPrompt Kind = "prompt"
	KindReply  Kind = "reply"
	KindCall   Kind = "call"
	KindResult Kind = "result"
	KindUsage  Kind = "usage"
	KindHook   Kind = "hook"
)

// Position is the place of a record in a file. One record can hold several events.
type Position struct {
	Line           int
	Offset, Length int64 // in bytes, after any compression is undone
}

// Key is equal for the copies of one event in forks, resumed sessions, earlier
// versions of a file and on other machines. It differs for events that only share an id.
type Key uint64

// Event is one thing that happened in a session. The reader reuses it and the
// bytes behind its text, so both are good only until the visit returns.
type Event struct {
	Kind    Kind
	Key     Key
	Time    time.Time
	At      Position
	Session *Session
	// Subagent is the subagent that acted, also where its rows are nested in the parent's file.
	Subagent string
	// Origin is the session to credit, if the event is known to be a copy from another.
	Origin string

	// Generated marks a prompt that the client or another agent wrote.
	Generated bool
	Call      *Call   // of a call or a result; for a result whose call is not in the file, only its ID is set
	Outcome   Outcome // of a result
	Usage     Usage
	Hook      Hook
	// UserModified marks the result of an edit that the user changed before accepting it.
	UserModified bool

	content  content
	written  func() string // the new text of an edit
	original *value        // the whole file before an edit, where the result has it
}

// Call is a use of a tool.
type Call struct {
	toolcall.Call
	Key  Key    // of the call's own event
	ID   string // the agent's id, which hooks see too
	Time time.Time
	Line int
	// Input is a checksum of what was asked, equal for identical calls.
	Input uint32
	// Replaced is the text that an edit took out.
	Replaced string `json:",omitempty"`
}

// Outcome says how a call ended. Only Failed says anything about the work.
type Outcome = toolcall.Outcome

// The ways in which a call ends.
const (
	Succeeded   Outcome = toolcall.Succeeded
	Failed      Outcome = toolcall.Failed      // also a check whose failure a pipe hid from the agent
	Rejected    Outcome = toolcall.Rejected    // refused by a person
	Blocked     Outcome = toolcall.Blocked     // refused by a rule or a hook, or with nobody to ask
	Interrupted Outcome = toolcall.Interrupted // stopped while it ran
	Cancelled   Outcome = toolcall.Cancelled   // not run, because a call beside it failed
)

// Hook is one run of a hook. The event's text is its error, if it had one.
type Hook struct {
	Name    string // such as Stop or PreToolUse:Edit
	Command string
	Took    time.Duration // 0 if the client did not record it
	Failed  bool
	// Blocked marks a hook that stopped the agent on purpose, which is no failure.
	Blocked bool
}
