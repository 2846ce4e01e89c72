package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"hubsync/hooks/internal/branch"
	"hubsync/hooks/internal/event"
	"hubsync/hooks/internal/journal"
	"hubsync/hooks/internal/session"
	"hubsync/hooks/internal/signals"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// maxSeen covers the events of parallel calls that can come between an event and its echo.
const maxSeen = 32

// record writes the event's records, unless another run of the hook has had the very same event.
func (c *call) record(ctx context.Context) (isEcho bool) {
	c.try(func() error {
		to := journal.Journal{Hub: c.hub, Project: c.project.Name, InCheckout: c.mayWriteInCheckout(ctx)}
		var recordErr error
		stateErr := session.Update(ctx, c.hub, c.event.SessionID, func(state *session.State) {
			isEcho = c.isEcho(state)
			if !isEcho {
				recordErr = signals.Record(to, c.at, c.event, state)
			}
		})
		return unrecorded(cmp.Or(recordErr, stateErr))
	})
	return isEcho
}

// prepareRecording has encoding/json study the types that record needs. That is a third of a hook's own work,
// and another core can do it while this one reads the event and the config.
func prepareRecording() {
	for _, value := range []any{session.State{}, records.Call{}, records.Correction{}} {
		_, _ = json.Marshal(value)
	}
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

// mayWriteInCheckout reports whether the session works in the hub's main checkout, and may add to the day's files.
// It also keeps the note of the checkout's branch up to date, which the journal goes by.
func (c *call) mayWriteInCheckout(ctx context.Context) bool {
	h := c.hub
	if h.Config.Hooks.OutboxOnly || !c.project.IsHub() || h.InWorktree() || c.project.Root != hubpath.Clean(h.Root) {
		return false
	}
	if h.GitDir == "" {
		return true
	}
	switch c.event.Name {
	case event.SessionStart, event.PromptSubmit, event.Stop, event.SessionEnd:
		branch.Refresh(ctx, h)
	case event.PostToolUse, event.ToolFailure:
		branch.NoteCommand(h, c.event.Call.Input.Get("command").Str)
	}
	return true
}

// isEcho reports whether this is the second run of the hook on one event, as happens when two settings files
// spell the hook differently. Two events can also look alike, so for a repeat it checks the settings.
func (c *call) isEcho(state *session.State) bool {
	if state.WiredOnce && c.event.Name != event.SessionStart {
		return false
	}
	digest := c.event.Digest()
	i := slices.Index(state.Seen, digest)
	if i < 0 {
		state.Seen = append(state.Seen[max(0, len(state.Seen)-maxSeen+1):], digest)
		return false
	}
	doubled := c.doubledEvents()
	state.WiredOnce = len(doubled) == 0
	if !doubled[c.event.Name] {
		return false
	}
	state.Seen = slices.Delete(state.Seen, i, i+1)
	return true
}
