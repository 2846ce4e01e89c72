package hooks

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tidwall/sjson"

	"hubsync/hooks/internal/record"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// maxTold is far more than the lessons that one session is told or reminded of.
const maxTold = 500

func (c *call) book() *lesson.Book { return lesson.Open(c.Env, c.hub) }

// brief tells a session or a subagent that starts the lessons of its project and machine. A prompt brings those
// that have come since, such as the ones that the pull at the session's start has fetched.
func (c *call) brief(state *record.SessionState) error {
	e := c.event
	isPrompt := e.Name == transcript.PromptSubmit && e.AgentID == ""
	if !isPrompt && e.Name != transcript.SessionStart && e.Name != transcript.SubagentStart {
		return nil
	}
	book := c.book()
	entries, err := book.Brief(c.project)
	if e.Name == transcript.SubagentStart {
		c.tell(lesson.Tell(entries))
		return err
	}
	// Nobody sees a line at the start that follows a compaction.
	if isPrompt || c.isNewToUser() {
		c.show(book.News(entries))
	}
	if !isPrompt {
		state.Briefed = nil
	}
	hasRule := slices.ContainsFunc(entries, func(entry lesson.Entry) bool { return entry.Forbid != "" })
	if hasRule && c.isNewToUser() && c.missesShellCalls() {
		c.show("Forbidden commands are not refused until you run `hubsync doctor --fix`.")
	}
	// The text counts too, so that an edited lesson is told again.
	entries = slices.DeleteFunc(entries, func(entry lesson.Entry) bool {
		return !isFirst(&state.Briefed, entry.ID, entry.Text)
	})
	c.tell(lesson.Tell(entries))
	return err
}

// briefHiddenSubagent adds the brief to a subagent's prompt, for an agent that has no event for its start.
func (c *call) briefHiddenSubagent(ctx context.Context) error {
	e := c.event
	if !e.Agent.Hooks.HidesSubagents || e.Call.Op != toolcall.Subagent {
		return nil
	}
	entries, err := c.book().Brief(c.project)
	if prompt := e.Input.Get("prompt").Str; len(entries) > 0 && prompt != "" {
		// The reply replaces the whole input, so every other field must be in it.
		c.reply.Input, _ = sjson.SetBytes([]byte(e.Input.Raw), "prompt", prompt+"\n\n"+lesson.Tell(entries))
	}
	return cmp.Or(err, c.setDelegate(ctx, e.Digest))
}

func (c *call) setDelegate(ctx context.Context, delegate uint32) error {
	return record.UpdateSession(ctx, c.Env, c.event.SessionID, func(state *record.SessionState) {
		state.Delegate = delegate
	})
}

// remind tells an agent or a subagent what worked before, the first time that its call fails in a known way.
func (c *call) remind(ctx context.Context) error {
	e := c.event
	if e.Agent.Hooks.HidesSubagents && e.Call.Op == toolcall.Subagent {
		return c.setDelegate(ctx, 0)
	}
	call := e.Call.End(e.Outcome, func() string { return e.Output }).Within(c.at.Relative)
	if call.Outcome != toolcall.Failed && call.Mistake == (toolcall.Mistake{}) {
		return nil
	}
	entry, isKnown := c.book().After(c.project, call)
	if !isKnown {
		return nil
	}
	return record.UpdateSession(ctx, c.Env, e.SessionID, func(state *record.SessionState) {
		if isFirst(&state.Reminded, entry.ID, cmp.Or(e.AgentID, fmt.Sprint(state.Delegate))) {
			c.tell("hubsync has seen this failure before. " + entry.Text)
		}
	})
}

// guard refuses a command that the user has forbidden. It never allows or changes one. The user's rules hold in
// every session, also during a pause and in an excluded folder, where the refusal is not counted.
func (c *call) guard(ctx context.Context) error {
	book := c.book()
	rule, isForbidden := book.Forbids(c.project, c.event.Call)
	if !isForbidden {
		return nil
	}
	c.reply.Refusal = rule.Text
	if !c.isKept || c.remember(ctx) {
		return nil
	}
	return book.CountRefusal(rule)
}

// isFirst reports whether a pair is new to a list of digests, and adds it.
func isFirst(digests *[]uint32, a, b string) bool {
	digest := crc32.ChecksumIEEE([]byte(a + "\x00" + b))
	if slices.Contains(*digests, digest) {
		return false
	}
	*digests = appendLatest(*digests, digest, maxTold)
	return true
}
