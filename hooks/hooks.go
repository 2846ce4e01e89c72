// Package hooks is hubsync's side of a Claude Code session. Handle answers one
// event: it records signals, offers lessons and gives subagents their skills.
// The rest of the package sets that up and checks it.
//
// A session never waits for a hook and never breaks because of one, so nothing
// here runs git or reads a transcript, and only a skill that cannot be
// delivered stops a call.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/journal"
	"hubsync/hooks/internal/lessons"
	"hubsync/hooks/internal/session"
	"hubsync/hooks/internal/signals"
	"hubsync/hooks/internal/skills"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
)

// Options is what a hook takes from its process.
type Options struct {
	Env hub.Env
	// Dir is where to look for the hub first; then come the event's folder and the process's.
	Dir string
	// AgentStep marks a session that hubsync itself started, which gets its skills and leaves no record.
	AgentStep bool
	// StartSync starts a push of the hub's state, and a pull if asked, without waiting for either.
	StartSync func(h *hub.Hub, pull bool) error
}

// Handle reads one event and returns what to print: one JSON object, or
// nothing. The error is for a person to read; the output stands regardless.
func Handle(ctx context.Context, stdin io.Reader, options Options) (output []byte, err error) {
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
	event     event.Event
	hub       *hub.Hub
	at        hubpath.Place
	configErr error
	reply     reply
	problems  []error
}

func (c *call) handle(ctx context.Context, stdin io.Reader) (err error) {
	c.event, err = event.Read(stdin)
	if err != nil {
		return err
	}
	if !c.event.StartsSubagent() && !slices.Contains(recordedEvents(), c.event.Name) || !c.openHub() {
		return nil
	}
	if c.event.StartsSubagent() {
		c.deliverSkills()
		return nil
	}
	if c.AgentStep {
		return nil
	}
	if c.event.Name == event.PostToolUse || c.event.Name == event.PromptExpansion {
		c.try(func() (err error) {
			c.reply.Context, err = lessons.Respond(ctx, c.hub, c.at, c.event)
			return err
		})
	}
	if c.hub.Config.Hooks.Paused {
		return nil
	}
	c.try(func() error { return c.record(ctx) })
	switch c.event.Name {
	case event.SessionStart:
		c.startSession()
	case event.SessionEnd:
		c.startSync(false)
	}
	return nil
}

func recordedEvents() []string {
	return []string{
		event.SessionStart, event.PromptSubmit, event.PromptExpansion, event.PermissionRequest,
		event.PostToolUse, event.ToolFailure, event.ToolBatch, event.Stop, event.SessionEnd,
	}
}

// openHub reports whether there is a hub. One whose config is broken has the defaults and its local file.
func (c *call) openHub() bool {
	for _, dir := range []string{c.Dir, c.event.Cwd, "."} {
		if dir == "" {
			continue
		}
		if h, err := hub.Locate(dir, c.Env); err == nil {
			c.hub, c.at = h, placeOf(h, dir, c.event.Cwd)
			c.configErr = guarded(h.LoadConfig)
			if c.configErr != nil {
				// This machine's own settings, such as a pause, outlast a fault in the shared file.
				_ = guarded(func() error { return h.UseConfig(nil) })
			} else if !c.AgentStep {
				c.try(func() error { return skills.Remember(h) })
			}
			return true
		}
	}
	return false
}

func (c *call) record(ctx context.Context) (err error) {
	stateErr := session.Update(ctx, c.hub, c.event.SessionID, func(state *session.State) {
		err = signals.Record(c.hub, c.at, c.event, state)
	})
	if err = cmp.Or(err, stateErr); err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			// The cause goes first, because the user's one line may have no room for the path.
			err = fmt.Errorf("%w: %s", failed.Err, failed.Path)
		}
		return fmt.Errorf("this session cannot be recorded: %w", err)
	}
	return nil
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
	return guarded(func() error { return journal.Log(c.hub, entry) })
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
