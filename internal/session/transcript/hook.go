package transcript

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/session/toolcall"
)

// The hook events that hubsync acts on, by Claude Code's names. A HookFormat translates other agents' names.
const (
	SessionStart      = "SessionStart"
	PromptSubmit      = "UserPromptSubmit"
	PromptExpansion   = "UserPromptExpansion"
	PreToolUse        = "PreToolUse"
	PostToolUse       = "PostToolUse"
	ToolFailure       = "PostToolUseFailure"
	PermissionRequest = "PermissionRequest"
	SubagentStart     = "SubagentStart"
	Stop              = "Stop"
	SessionEnd        = "SessionEnd"
)

// HookFormat is how an agent's hooks differ from the shape that all agents share. Every field may be empty.
type HookFormat struct {
	// HidesSubagents is set if no event marks a subagent's start or calls. Only its prompt can then tell it anything.
	HidesSubagents bool

	// sent recognises the agent's payload where it runs a hook that was registered for Claude Code.
	sent func(payload gjson.Result) bool
	// translate corrects an event that has been read in the shared shape.
	translate func(payload gjson.Result, e *HookEvent)
	// subagents returns the folder of a session's subagent files. Without it, their events name their files.
	subagents func(transcript, sessionID string) string
	// bareContext is set if text for the model must stand at the top level of the answer.
	bareContext bool
	// bareRefusal is set if a call's refusal must stand there.
	bareRefusal bool
	// renamesInput is set if a call's new input is called tool_input, and not updatedInput.
	renamesInput bool
}

// HookEvent is one run of a hook. A field that the payload lacks, or has in another shape, is zero.
type HookEvent struct {
	Agent      *Agent // the one that sent it
	Name       string
	Digest     uint32 // equal for two hooks that are given the same event
	SessionID  string
	Transcript string
	Cwd        string
	PlanMode   bool

	AgentID, AgentType string // set inside a subagent

	Source  string // why a session starts
	Prompt  string
	Command string // a typed command or skill

	// These describe the call of a tool event. The call has not been ended with its Outcome and Output yet.
	Call    toolcall.Call
	Input   gjson.Result
	Outcome toolcall.Outcome
	Output  string

	sentAs string // the agent's own name for the event
}

// DecodeHook reads what a hook that was registered for this agent got on stdin. Codex and Copilot also run
// Claude Code's hooks, so the event may be another agent's.
func (a *Agent) DecodeHook(raw []byte) HookEvent {
	payload := gjson.ParseBytes(raw)
	sender := a
	if a == Claude {
		sent := func(other *Agent) bool { return other.Hooks.sent != nil && other.Hooks.sent(payload) }
		sender = cmp.Or(findAgent(sent), a)
	}
	field := func(name string) string { return payload.Get(name).Str }
	id := func(name string) string {
		return strings.ToValidUTF8(field(name)[:min(len(field(name)), maxIDBytes)], "")
	}
	e := HookEvent{
		Agent: sender, Name: field("hook_event_name"), Digest: crc32.ChecksumIEEE(raw),
		SessionID: cmp.Or(id("session_id"), "unknown"), Transcript: field("transcript_path"), Cwd: field("cwd"),
		PlanMode: field("permission_mode") == "plan", AgentID: id("agent_id"), AgentType: id("agent_type"),
		Source: field("source"), Prompt: field("prompt"), Command: field("command_name"),
		Input: payload.Get("tool_input"),
	}
	e.sentAs = e.Name
	e.Call = toolcall.Of(field("tool_name"), e.Input)
	switch response := payload.Get("tool_response"); {
	case payload.Get("is_interrupt").Bool():
		e.Outcome = toolcall.Interrupted
	case e.Name == ToolFailure:
		e.Output = field("error")
		e.Outcome = cmp.Or(toolcall.Outcome(toolcall.Stopped(e.Output)), toolcall.Failed)
	case response.IsObject():
		e.Output = response.Get("stdout").Str + "\n" + response.Get("stderr").Str
	default:
		e.Output = response.Str
	}
	if sender.Hooks.translate != nil {
		sender.Hooks.translate(payload, &e)
	}
	e.Call.Dir = e.Cwd
	return e
}

// endOf returns at most size bytes from the end of a regular file, and nothing if it cannot be read.
func endOf(path string, size int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	end := make([]byte, min(size, info.Size()))
	n, _ := file.ReadAt(end, info.Size()-int64(len(end)))
	return end[:n]
}

// SubagentFiles returns the transcripts of the session's subagents, as far as the agent keeps them in one folder.
func (e HookEvent) SubagentFiles() (files []string) {
	if e.Agent.Hooks.subagents == nil || e.Transcript == "" {
		return nil
	}
	folder := e.Agent.Hooks.subagents(e.Transcript, e.SessionID)
	// Most sessions have no such folder.
	_ = filepath.WalkDir(folder, func(file string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(file) == ".jsonl" {
			files = append(files, file)
		}
		return nil
	})
	return files
}

// FileAt describes a transcript that a hook has named, which need not lie in the agent's usual folder.
func (a *Agent) FileAt(path string, size int64) File {
	return File{Agent: a, Path: path, Name: strings.TrimPrefix(filepath.ToSlash(path), "/"), Size: size}
}

// Reply is what a hook can tell an agent.
type Reply struct {
	Message string          // for the user
	Context string          // for the model
	Input   json.RawMessage // takes the place of a call's input
	Refusal string          // why the call or the typed command must not run
}

// Encode returns what the hook prints in answer to the event, or nil if there is nothing to say.
// It has no field that the agent does not know, since Codex would discard the whole answer.
func (e HookEvent) Encode(reply Reply) []byte {
	type specific struct {
		Event    string          `json:"hookEventName"`
		Context  string          `json:"additionalContext,omitempty"`
		Input    json.RawMessage `json:"updatedInput,omitempty"`
		Renamed  json.RawMessage `json:"tool_input,omitempty"`
		Decision string          `json:"permissionDecision,omitempty"`
		Reason   string          `json:"permissionDecisionReason,omitempty"`
	}
	answer := struct {
		Message  string    `json:"systemMessage,omitempty"`
		Context  string    `json:"additionalContext,omitempty"`
		Decision string    `json:"decision,omitempty"`
		Reason   string    `json:"reason,omitempty"`
		Specific *specific `json:"hookSpecificOutput,omitempty"`
	}{Message: reply.Message}
	switch {
	case reply.Refusal != "" && e.Agent.Hooks.bareRefusal:
		answer.Decision, answer.Reason = "deny", reply.Refusal
	case reply.Refusal != "" && e.sentAs == PreToolUse:
		answer.Specific = &specific{Event: e.sentAs, Decision: "deny", Reason: reply.Refusal}
	case reply.Refusal != "":
		answer.Decision, answer.Reason = "block", reply.Refusal
	case reply.Context != "" && e.Agent.Hooks.bareContext:
		answer.Context = reply.Context
	case reply.Input != nil && e.Agent.Hooks.renamesInput:
		answer.Specific = &specific{Event: e.sentAs, Renamed: reply.Input}
	case reply.Context != "" || reply.Input != nil:
		answer.Specific = &specific{Event: e.sentAs, Context: reply.Context, Input: reply.Input}
	case reply.Message == "":
		return nil
	}
	// Only Input could fail to encode, and it was made from valid JSON.
	encoded, _ := json.Marshal(answer)
	return append(encoded, '\n')
}
