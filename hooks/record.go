package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"hubsync/hooks/internal/record"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/transcript"
)

const (
	// maxSeen covers the events that can come between an event and its echo.
	maxSeen = 32
	// These are far more than a turn has requests for permission, or a session subagents.
	maxAsked     = 1000
	maxSubagents = 1000
)

// remember adds to the session's state what the transcript will not tell, and notes a turn that is due.
// It does nothing if another run of the hook has had the very same event.
func (c *call) remember(ctx context.Context) (isEcho bool) {
	c.try(func() error {
		var noteErr error
		stateErr := record.UpdateSession(ctx, c.Env, c.event.SessionID, func(state *record.SessionState) {
			isEcho = c.isEcho(state)
			if !isEcho {
				c.try(func() error { return c.brief(state) })
				noteErr = c.update(state)
			}
		})
		return unrecorded(cmp.Or(stateErr, noteErr))
	})
	return isEcho
}

func (c *call) update(state *record.SessionState) error {
	e := c.event
	state.Turn.PlanMode = state.Turn.PlanMode || e.PlanMode
	if e.AgentID != "" && e.Transcript != "" && !slices.Contains(state.Subagents, e.Transcript) {
		state.Subagents = appendLatest(state.Subagents, e.Transcript, maxSubagents)
	}
	switch e.Name {
	case transcript.PromptSubmit:
		state.Turn.Begun = true
		if ids := workqueue.FindIDs(e.Prompt); len(ids) > 0 && !record.IsTaskNotification(e.Prompt) {
			state.WRK = ids[len(ids)-1]
		}
	case transcript.PermissionRequest:
		state.Turn.Asked = appendLatest(state.Turn.Asked, record.RequestDigest(e.Call), maxAsked)
	case transcript.SessionStart:
		return c.noteStart(state)
	case transcript.Stop:
		return c.noteDue(state, record.Stopped)
	case transcript.SessionEnd:
		return c.noteDue(state, record.Ended)
	}
	return nil
}

func (c *call) noteStart(state *record.SessionState) error {
	switch c.event.Source {
	case "compact":
		return nil
	case "resume", "fork":
		return c.noteDue(state, record.Resumed)
	}
	err := c.noteDue(state, record.Started)
	state.Turn.Cleared = c.event.Source == "clear"
	return err
}

func (c *call) noteDue(state *record.SessionState, cause record.Cause) error {
	if record.SessionFolder(c.Env) == "" {
		return nil // session.Update reports the missing home folder
	}
	e := c.event
	note := record.Note{
		Cause: cause, Time: c.Env.Now(), Hostname: c.Env.Hostname, Agent: e.Agent.Name, SessionID: e.SessionID,
		TurnNotes: state.Turn, Transcript: e.Transcript, Sizes: map[string]int64{},
		Dir: c.startDir, Roots: c.at.Roots, Project: c.project, PromptWRK: state.WRK,
	}
	if c.hub != nil {
		note.Hubs, note.FetchedConfig = []string{c.hub.Root, c.hub.MainRoot}, c.fetchedConfig
		note.ActiveWRK = activeWRK(c.hub)
	}
	for _, file := range slices.Concat([]string{e.Transcript}, e.SubagentFiles(), state.Subagents) {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			note.Sizes[file] = info.Size()
		}
	}
	err := record.Add(c.Env, note)
	// After an error, the next turn's record covers this one too.
	if err == nil {
		state.Turn = record.TurnNotes{}
	}
	return err
}

// skipTurn keeps a turn that is not recorded out of the session's later records too. If the exclusion or
// the pause ends, the session is then new to hubsync, and only the turns from then on count.
func (c *call) skipTurn() {
	isTurn := c.event.Name == transcript.PromptSubmit || c.event.Name == transcript.Stop
	if isTurn && record.SessionFolder(c.Env) != "" {
		// Most such sessions never had the file.
		_ = os.Remove(record.ProgressFile(c.Env, c.event.SessionID))
	}
}

// activeWRK returns the first id in the hub's file of the active work item. A hub need not have that file.
func activeWRK(h *hub.Hub) string {
	content, err := os.ReadFile(h.Path(hub.ActiveWRKFile))
	if err != nil && h.InWorktree() {
		content, _ = os.ReadFile(h.MainPath(hub.ActiveWRKFile))
	}
	if ids := workqueue.FindIDs(string(text.Clean(content))); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

func unrecorded(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		// The cause goes first, because the user's one line may have no room for the path.
		err = fmt.Errorf("%w: %s", failed.Err, failed.Path)
	}
	return fmt.Errorf("this session cannot be recorded: %w", err)
}

// isEcho reports whether this is the second run of the hook on one event. That happens when two settings files
// spell the hook differently, or when Codex has imported Claude Code's entry beside its own. Two events can also
// look alike, so a repeat is an echo only if there really are two entries.
func (c *call) isEcho(state *record.SessionState) bool {
	this := record.Seen{Digest: c.event.Digest, Agent: c.Agent.Name}
	i := slices.IndexFunc(state.Seen, func(seen record.Seen) bool { return seen.Digest == this.Digest })
	if i < 0 || state.Seen[i] == this && (c.event.Agent != transcript.Claude || !c.doubledEvents()[c.event.Name]) {
		state.Seen = appendLatest(state.Seen, this, maxSeen)
		return false
	}
	state.Seen = slices.Delete(state.Seen, i, i+1)
	return true
}

// appendLatest appends to a list that keeps only its last limit elements.
func appendLatest[T any](list []T, element T, limit int) []T {
	return append(list[max(0, len(list)-limit+1):], element)
}
