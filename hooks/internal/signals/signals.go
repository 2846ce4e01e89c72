// Package signals turns a session's events into the records that the pipeline learns from.
package signals

import (
	"cmp"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"time"

	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/journal"
	"hubsync/hooks/internal/session"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/internal/wrkid"
)

// maxUnbatched bounds the state under a client that sends no batch events.
const maxUnbatched = 256

// recorder handles one event.
type recorder struct {
	to    journal.Journal
	hub   *hub.Hub
	at    hubpath.Place
	event event.Event
	state *session.State
	now   time.Time
	errs  []error
}

// Record folds the event into the session's state and appends the records it gives rise to.
func Record(to journal.Journal, at hubpath.Place, e event.Event, state *session.State) error {
	r := &recorder{to: to, hub: to.Hub, at: at, event: e, state: state, now: to.Hub.Now()}
	turn := &state.Turn
	turn.PlanMode = turn.PlanMode || e.PlanMode
	switch e.Name {
	case event.SessionStart:
		turn.Cleared = turn.Cleared || e.Source == "clear"
	case event.PromptSubmit:
		r.prompt()
	case event.PromptExpansion:
		r.noteWRK(e.Prompt)
		turn.Skills = added(turn, turn.Skills, toolcall.SkillName(e.Command))
	case event.PostToolUse, event.ToolFailure:
		r.finishedCall()
	case event.PermissionRequest:
		r.noteRequest()
	case event.ToolBatch:
		r.batch()
	case event.Stop:
		r.endTurn()
	case event.SessionEnd:
		// No Stop follows an interrupt, or a subagent that outlasts the last turn.
		if turn.ToolCalls > 0 {
			r.endTurn()
		}
	}
	return errors.Join(r.errs...)
}

func (r *recorder) prompt() {
	prompt := strings.TrimSpace(r.event.Prompt)
	// The client writes these itself, around a subagent's words.
	if strings.HasPrefix(prompt, "<task-notification>") {
		return
	}
	// A request that ended the last turn was refused.
	r.state.Asked = nil
	// An objection is about the work before it, whatever it goes on to name.
	r.correctFromPrompt(prompt)
	r.noteWRK(prompt)
	r.tag(prompt)
}

func (r *recorder) noteWRK(prompt string) {
	if ids := wrkid.Find(prompt); len(ids) > 0 {
		r.state.PromptWRK = ids[len(ids)-1]
	}
}

func (r *recorder) activeWRK() string {
	// A hub need not have the file.
	content, err := os.ReadFile(r.hub.Path(hub.ActiveWRKFile))
	if err != nil && r.hub.InWorktree() {
		content, _ = os.ReadFile(r.hub.MainPath(hub.ActiveWRKFile))
	}
	if ids := wrkid.Find(string(text.Clean(content))); len(ids) > 0 {
		return ids[0]
	}
	return r.state.PromptWRK
}

func (r *recorder) finishedCall() {
	call, class := r.event.Call, ""
	switch {
	case call.Interrupted:
		class = toolcall.Interrupted
	case r.event.Name == event.ToolFailure:
		class = toolcall.ErrorClass(call.Error)
	case toolcall.Of(call.Tool, call.Input).HidesFailure(call.Output):
		call.Error = call.Output()
		class = toolcall.FailureClass(call.Error)
	}
	r.state.Unbatched = latest(append(r.state.Unbatched, digest(call)), maxUnbatched)
	r.call(call, class)
}

// batch records the calls that had no event of their own: invalid ones, such
// as an edit of text that is not there, and those that were refused.
func (r *recorder) batch() {
	for _, call := range r.event.Batch {
		if i := slices.Index(r.state.Unbatched, digest(call)); i >= 0 {
			r.state.Unbatched = slices.Delete(r.state.Unbatched, i, i+1)
		} else {
			call.Error = call.Output()
			r.call(call, batchErrorClass(call.Error))
		}
	}
}

// batchErrorClass says why a call failed. It did, since one that succeeds has an event of its own.
func batchErrorClass(response string) string {
	if strings.HasPrefix(response, "<tool_use_error>") || strings.HasPrefix(response, "Exit code ") {
		return toolcall.ErrorClass(response)
	}
	// Any other response is in the words of whoever refused it: a user, a hook or a program that drives the client.
	return cmp.Or(toolcall.Stopped(response), toolcall.Blocked)
}

func digest(call event.Call) uint32 { return crc32.ChecksumIEEE([]byte(call.ID)) }

func (r *recorder) call(call event.Call, errorClass string) {
	step, scripts := toolcall.Of(call.Tool, call.Input).Step(r.at, errorClass, call.Error)
	if step.Tool == "" {
		return
	}
	outside := hubpath.IsAbsolute(step.File)
	// A skill is named for its folder, which outside the project may be any of the user's.
	if outside && !strings.Contains(step.File, "/skills/") {
		step.Skill = ""
	}
	step.File, step.Run = r.published(step.File), r.published(step.Run)
	traced := records.Call{
		Time: records.Time{Time: r.now}, SessionID: r.event.SessionID, AgentID: r.event.AgentID, ToolUseID: call.ID,
		Step: step, WRK: r.activeWRK(), PlanMode: r.event.PlanMode, Asked: r.answerRequest(call, step),
		Again: r.isLastCallAgain(call, step),
	}
	r.tag(step.File + "\n" + call.Input.Get("command").Str)
	if toolcall.IsEdit(step.Tool) && !outside {
		before, after := toolcall.Edited(call.Input)
		traced.Symbol = toolcall.Symbol(before, call.Response.Get("originalFile").Str)
		r.tag(after)
	}
	r.errs = append(r.errs, r.to.Trace(traced))
	r.count(traced, scripts)
	r.correctFromCall(call, step)
}

// isLastCallAgain reports whether a call is identical to the one before, and remembers it for the next.
// A command that printed something new got somewhere, as one does that watches a build.
func (r *recorder) isLastCallAgain(call event.Call, step records.Step) bool {
	if step.Failed != "" || toolcall.IsEdit(step.Tool) {
		r.state.LastCall = 0
		return false
	}
	parts := []string{r.event.AgentID, call.Tool, call.Input.Raw, call.Response.Get("stdout").Raw}
	last := r.state.LastCall
	r.state.LastCall = crc32.ChecksumIEEE([]byte(strings.Join(parts, "\x00")))
	return r.state.LastCall == last
}

// published returns a file's name as a record may have it: the same from every worktree, and with no outside folder.
func (r *recorder) published(file string) string {
	if r.hub.Home != "" && file == hubpath.Clean(r.hub.Home) {
		return "~"
	}
	if worktree, found := strings.CutPrefix(file, ".claude/worktrees/"); found {
		_, file, _ = strings.Cut(worktree, "/")
	}
	return hubpath.Publishable(file)
}

// latest returns the last limit elements of list.
func latest[T any](list []T, limit int) []T { return list[max(0, len(list)-limit):] }
