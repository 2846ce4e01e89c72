// Package hooks is hubsync's side of a coding agent's session. Handle answers one event: it tells lessons, refuses
// what the user has forbidden, offers tutorials, gives subagents their skills, and notes when a turn has ended.
// FinishTurns then reads that turn from the transcript, in another process. The rest of the package sets this up
// and checks it.
//
// A session never waits for a hook and never breaks because of one. So Handle runs no git, and only a forbidden
// command or a skill that cannot be delivered stops a call.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/hooks/internal/record"
	"hubsync/hooks/tutorials"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// Options is what a hook takes from its process.
type Options struct {
	Env hub.Env
	// Agent is the one that the hook was registered for. It is Claude Code if nil.
	Agent *transcript.Agent
	// Dir is where the session started. If it is empty or not there, the event's folder counts, then the process's.
	Dir string
	// FromClient says that Claude Code started the hook, perhaps through settings that apply to every project.
	FromClient bool
	// AgentStep marks a session that hubsync itself started, which gets its skills and leaves no record.
	AgentStep bool
	// StartFinishing starts a process that calls FinishTurns, without waiting for it.
	StartFinishing func() error
	// StartSync starts a push of the hub's state, and a pull if asked, without waiting for either.
	StartSync func(h *hub.Hub, pull bool) error
}

// Handle reads one event and returns what to print: one JSON object, or
// nothing. The error is for a person to read; the output stands regardless.
func Handle(ctx context.Context, stdin io.Reader, options Options) (output []byte, err error) {
	options.Agent = cmp.Or(options.Agent, transcript.Claude)
	c := &call{Options: options}
	c.try(func() error { return c.handle(ctx, stdin) })
	err = errors.Join(c.problems...)
	if err != nil && c.hub != nil {
		// If the log cannot be written either, the error itself is all there is.
		_ = c.log(record.LogEntry{Event: "problem", Message: err.Error()})
	}
	return c.event.Encode(c.reply), err
}

// call is one run of the hook.
type call struct {
	Options
	event transcript.HookEvent

	startDir      string   // the session's folder, absolute
	hub           *hub.Hub // nil for a private session of a user who has none
	project       project.Project
	at            files.Place // turns the event's paths into names below the project's root
	isKept        bool        // the gate lets this machine learn from the session
	isShared      bool        // the gate lets the session's records go to git
	fetchedConfig bool        // the remote's config counts, and not the checkout's
	configErr     error
	lostHub       error // why the user's hub could not be asked about the session

	reply    transcript.Reply
	problems []error
}

func (c *call) handle(ctx context.Context, stdin io.Reader) error {
	payload, err := readPayload(stdin)
	if err != nil {
		return err
	}
	c.event = c.Agent.DecodeHook(payload)
	if !slices.Contains(sessionEvents, c.event.Name) {
		return nil
	}
	c.findProject()
	isPaused := c.hub != nil && c.hub.Config.Hooks.Paused
	switch {
	case c.event.Name == transcript.PreToolUse && c.event.Call.Op == toolcall.Shell:
		return c.guard(ctx)
	case c.AgentStep:
	case isPaused || !c.isKept:
		c.skipTurn()
	default:
		c.follow(ctx)
	}
	// Mapped skills, tutorials and tips name the hub's own files, and Claude Code's subagents and tools.
	if !c.project.IsHub() || c.event.Agent != transcript.Claude {
		return nil
	}
	if c.leadsToSubagent() {
		c.deliverSkills(ctx)
	}
	if c.AgentStep || c.event.Name != transcript.PostToolUse && c.event.Name != transcript.PromptExpansion {
		return nil
	}
	offer, err := tutorials.Respond(ctx, c.hub, c.at, c.event)
	c.tell(offer)
	return err
}

// sessionEvents are the events that the hook acts on.
var sessionEvents = []string{
	transcript.PreToolUse, transcript.SubagentStart, transcript.SessionStart, transcript.PromptSubmit,
	transcript.PromptExpansion, transcript.PermissionRequest, transcript.PostToolUse, transcript.ToolFailure,
	transcript.Stop, transcript.SessionEnd,
}

// follow is the part of the hook that a pause stops.
func (c *call) follow(ctx context.Context) {
	switch c.event.Name {
	case transcript.PreToolUse:
		c.try(func() error { return c.briefHiddenSubagent(ctx) })
		return
	case transcript.PromptExpansion:
		return
	case transcript.PostToolUse, transcript.ToolFailure:
		c.try(func() error { return c.remind(ctx) })
		return
	}
	if isEcho := c.remember(ctx); isEcho {
		return
	}
	switch c.event.Name {
	case transcript.SessionStart:
		c.startSession(ctx)
	case transcript.Stop:
		c.startFinishing()
	case transcript.SessionEnd:
		c.endSession(ctx)
	}
}

// tell adds a paragraph, if there is one, to what the model is told.
func (c *call) tell(paragraph string) {
	if c.reply.Context != "" && paragraph != "" {
		c.reply.Context += "\n\n"
	}
	c.reply.Context += paragraph
}

func (c *call) startFinishing() {
	if err := c.StartFinishing(); err != nil {
		c.problems = append(c.problems, fmt.Errorf("start recording the turn: %w", err))
	}
}

// startSync starts a push, which first finishes the turns that are due.
func (c *call) startSync(pull bool) {
	// A push would only fail on a broken config, and the session's start has said so.
	if c.hub == nil || c.configErr != nil {
		c.startFinishing()
	} else if err := c.StartSync(c.hub, pull); err != nil {
		c.problems = append(c.problems, fmt.Errorf("start a push: %w", err))
	}
}

func (c *call) log(entry record.LogEntry) error {
	if c.AgentStep || !c.isShared {
		return nil
	}
	entry.SessionID = c.event.SessionID
	return guarded(func() error { return logTo(c.hub, entry) })
}

func logTo(h *hub.Hub, entry record.LogEntry) error {
	entry.Message = withoutHome(h.Env, h, entry.Message)
	return record.Log(h, entry)
}

// withoutHome shortens the paths in a message, which would otherwise carry the user's name. The hub may be nil.
func withoutHome(env hub.Env, h *hub.Hub, message string) string {
	const separator = string(filepath.Separator)
	if h != nil {
		message = strings.ReplaceAll(message, h.MainRoot+separator, "")
	}
	if len(env.Home) > len(separator) {
		message = strings.ReplaceAll(message, env.Home+separator, "~"+separator)
	}
	return message
}

// try runs one part of the hook, whose failure must not cost the others.
func (c *call) try(part func() error) {
	if err := guarded(part); err != nil {
		c.problems = append(c.problems, err)
	}
}

// guarded turns a panic into an error. Go would exit with 2, which Claude Code takes for "block".
func guarded(part func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return part()
}
