package hooks

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/session"
	"hubsync/internal/fetched"
	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
)

// brief tells a session that starts the lessons of its project and machine.
func (c *call) brief() error {
	files := fetched.FS(c.hub)
	lessons, err := memory.Lessons(files)
	if errors.Is(err, fs.ErrNotExist) && c.project.IsHub() {
		// An earlier hubsync on the primary writes only this section.
		section, err := memory.Load(files)
		c.tell(section)
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lessons = slices.DeleteFunc(memory.Of(lessons, c.project.Name, c.hub.Now()), c.isUntrueHere)
	c.tell(strings.TrimSpace(memory.Section(lessons)))
	return err
}

// isUntrueHere reports whether a lesson is about the set-up of other machines only.
func (c *call) isUntrueHere(l memory.Lesson) bool {
	if slices.Contains(l.Machines, c.hub.Machine.Name) {
		return false
	}
	lacksProgram := len(l.Mistakes) > 0 && l.Mistakes[0].Kind == mistake.NoProgram
	if lacksProgram && l.Remedy.Way == mistake.Instead && !l.Local {
		_, err := exec.LookPath(l.Mistakes[0].Name)
		return err == nil
	}
	return l.Local
}

// remind tells the model what worked before, the first time in a session that a call fails in a known way.
func (c *call) remind(ctx context.Context) error {
	var due []memory.Lesson
	for _, finished := range c.finishedCalls() {
		seen := mistake.Observe(finished).Within(c.at.Relative)
		if seen.Mistake == (mistake.Mistake{}) && (!finished.Failed || len(seen.Commands) == 0) {
			continue
		}
		// The session's start has said so if the file cannot be read.
		lessons, _ := memory.Lessons(fetched.FS(c.hub))
		lessons = memory.Of(lessons, c.project.Name, c.hub.Now())
		at := slices.IndexFunc(lessons, func(l memory.Lesson) bool { return l.Explains(seen, finished.Failed) })
		if at >= 0 {
			due = append(due, lessons[at])
		}
	}
	if len(due) == 0 {
		return nil
	}
	return session.Update(ctx, c.hub, c.event.SessionID, func(state *session.State) {
		for _, l := range due {
			if key := l.Rule + " " + l.Subject; !slices.Contains(state.Told, key) {
				state.Told = append(state.Told, key)
				c.tell("hubsync has seen this failure before. " + l.Sentence())
			}
		}
	})
}

// finishedCalls returns the event's calls that may show a mistake.
func (c *call) finishedCalls() (calls []mistake.Call) {
	add := func(call event.Call, output string, failed bool) {
		asked := toolcall.Of(call.Tool, call.Input)
		calls = append(calls, mistake.Call{
			Tool: call.Tool, Command: asked.Command, File: asked.Path, Name: asked.Skill, Dir: c.event.Cwd,
			Output: output, Failed: failed || asked.HidesFailure(func() string { return output }),
		})
	}
	switch call := c.event.Call; c.event.Name {
	case event.ToolFailure:
		if !call.Interrupted {
			add(call, call.Error, true)
		}
	case event.PostToolUse:
		if toolcall.OpOf(call.Tool) == toolcall.Shell {
			add(call, call.Output(), false)
		}
	case event.ToolBatch:
		// A call that is refused as invalid, such as one of a missing skill, has no event of its own.
		for _, call := range c.event.Batch {
			if strings.HasPrefix(call.Response.Str, "<tool_use_error>") {
				add(call, call.Response.Str, true)
			}
		}
	}
	return calls
}
