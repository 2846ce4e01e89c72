// Package hooks is hubsync's side of a Claude Code session. Handle answers one
// event: it records signals, offers lessons and gives subagents their skills.
// The rest of the package sets that up and checks it.
//
// A session never waits for a hook and never breaks because of one. So nothing
// here reads a transcript, a tool event runs no git, and only a skill that
// cannot be delivered stops a call.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/journal"
	"hubsync/hooks/internal/lessons"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/project"
)

// Options is what a hook takes from its process.
type Options struct {
	Env hub.Env
	// Dir is where the session started. If it is empty or not there, the event's folder counts, then the process's.
	Dir string
	// FromClient says that Claude Code started the hook, perhaps through settings that apply to every project.
	FromClient bool
	// AgentStep marks a session that hubsync itself started, which gets its skills and leaves no record.
	AgentStep bool
	// StartSync starts a push of the hub's state, and a pull if asked, without waiting for either.
	StartSync func(h *hub.Hub, pull bool) error
}

// Handle reads one event and returns what to print: one JSON object, or
// nothing. The error is for a person to read; the output stands regardless.
func Handle(ctx context.Context, stdin io.Reader, options Options) (output []byte, err error) {
	go prepareRecording()
	c := &call{Options: options}
	c.try(func() error { return c.handle(ctx, stdin) })
	err = errors.Join(c.problems...)
	if err != nil && c.hub != nil {
		// If the log cannot be written either, the error itself is all there is.
		_ = c.log(journal.Entry{Event: "problem", Message: err.Error()})
	}
	return c.reply.encode(c.event.Name), err
}

// call is one run of the hook.
type call struct {
	Options
	event event.Event

	startDir  string // the session's folder, absolute
	hub       *hub.Hub
	project   project.Project
	at        hubpath.Place // turns the event's paths into names below the project's root
	configErr error
	lostHub   error // why the user's hub could not be asked about the session

	reply    reply
	problems []error
}

func (c *call) handle(ctx context.Context, stdin io.Reader) (err error) {
	c.event, err = event.Read(stdin)
	if err != nil {
		return err
	}
	recorded := slices.Contains(recordedEvents(), c.event.Name)
	if !recorded && !c.event.LeadsToSubagent() {
		return nil
	}
	if !c.findProject() {
		c.warnOfLostHub()
		return nil
	}
	// Mapped skills, offers and tips name the hub's own agents and files.
	if c.project.IsHub() && c.event.LeadsToSubagent() {
		c.deliverSkills(ctx)
	}
	if !recorded || c.AgentStep {
		return nil
	}
	if c.project.IsHub() && (c.event.Name == event.PostToolUse || c.event.Name == event.PromptExpansion) {
		c.try(func() error {
			offer, err := lessons.Respond(ctx, c.hub, c.at, c.event)
			c.tell(offer)
			return err
		})
	}
	if !c.hub.Config.Hooks.Paused {
		c.follow(ctx)
	}
	return nil
}

// follow is the part of the hook that a pause stops.
func (c *call) follow(ctx context.Context) {
	if isEcho := c.record(ctx); isEcho {
		return
	}
	switch c.event.Name {
	case event.SessionStart:
		c.startSession(ctx)
	case event.PostToolUse, event.ToolFailure, event.ToolBatch:
		c.try(func() error { return c.remind(ctx) })
	case event.SessionEnd:
		// The project may have been listed while the session ran.
		c.try(func() error { return c.followNotes(ctx) })
		c.startSync(false)
	}
}

func recordedEvents() []string {
	return []string{
		event.SessionStart, event.PromptSubmit, event.PromptExpansion, event.PermissionRequest,
		event.PostToolUse, event.ToolFailure, event.ToolBatch, event.Stop, event.SessionEnd,
	}
}

// tell adds a paragraph, if there is one, to what the model is told.
func (c *call) tell(paragraph string) {
	if c.reply.Context != "" && paragraph != "" {
		c.reply.Context += "\n\n"
	}
	c.reply.Context += paragraph
}

func (c *call) startSync(pull bool) {
	// A push would only fail on the same config, and the session's start has said so.
	if c.configErr != nil {
		return
	}
	if err := c.StartSync(c.hub, pull); err != nil {
		c.problems = append(c.problems, fmt.Errorf("start a push: %w", err))
	}
}

func (c *call) log(entry journal.Entry) error {
	if c.AgentStep {
		return nil
	}
	entry.SessionID = c.event.SessionID
	entry.Message = c.withoutHome(entry.Message)
	return guarded(func() error { return journal.Log(c.hub, entry) })
}

// withoutHome shortens the paths in a message, which would otherwise carry the user's name.
func (c *call) withoutHome(message string) string {
	const separator = string(filepath.Separator)
	if c.hub != nil {
		message = strings.ReplaceAll(message, c.hub.MainRoot+separator, "")
	}
	if len(c.Env.Home) > len(separator) {
		message = strings.ReplaceAll(message, c.Env.Home+separator, "~"+separator)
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
