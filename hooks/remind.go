package hooks

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"hubsync/hooks/internal/record"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// brief tells a session that starts the lessons of its project and machine.
func (c *call) brief() error {
	lessons, err := lesson.Lessons(state.Fetched(c.hub))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lessons = slices.DeleteFunc(c.ofProject(lessons), c.isUntrueHere)
	c.tell(strings.TrimSpace(lesson.Section(lessons)))
	return err
}

// ofProject returns the lessons of the session's project, without those of a former project that had its name.
func (c *call) ofProject(lessons []lesson.Lesson) []lesson.Lesson {
	listed := c.hub.Config.Projects[c.project.Name]
	isFormers := func(l lesson.Lesson) bool { return listed.WasAnotherAt(l.LastSeen) }
	return slices.DeleteFunc(lesson.Of(lessons, c.project.Name, c.hub.Now()), isFormers)
}

// isUntrueHere reports whether a lesson is about the set-up of other machines only.
func (c *call) isUntrueHere(l lesson.Lesson) bool {
	if slices.Contains(l.Machines, c.hub.Machine.Name) {
		return false
	}
	lacksProgram := len(l.Mistakes) > 0 && l.Mistakes[0].Kind == toolcall.NoProgram
	if lacksProgram && l.Remedy.Way == toolcall.Instead && !l.Local {
		_, err := exec.LookPath(l.Mistakes[0].Name)
		return err == nil
	}
	return l.Local
}

// remind tells the model what worked before, the first time in a session that a call fails in a known way.
func (c *call) remind(ctx context.Context) error {
	e := c.event
	call := e.Call.End(e.Outcome, func() string { return e.Output }).Within(c.at.Relative)
	failed := call.Outcome == toolcall.Failed
	if call.Mistake == (toolcall.Mistake{}) && (!failed || len(call.Commands) == 0) {
		return nil
	}
	// The session's start has said so if the file cannot be read.
	lessons, _ := lesson.Lessons(state.Fetched(c.hub))
	lessons = c.ofProject(lessons)
	at := slices.IndexFunc(lessons, func(l lesson.Lesson) bool { return l.Explains(call, failed) })
	if at < 0 {
		return nil
	}
	return record.UpdateSession(ctx, c.Env, e.SessionID, func(state *record.SessionState) {
		if key := lessons[at].Rule + " " + lessons[at].Subject; !slices.Contains(state.Told, key) {
			state.Told = append(state.Told, key)
			c.tell("hubsync has seen this failure before. " + lessons[at].Sentence())
		}
	})
}
