package hooks

import (
	"context"

	"hubsync/hooks/internal/record"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/work"
)

// noteForPrimary has the background process send the session and its unfinished work. That needs git and the
// network, which a command that finishes the turn in its place must not wait for.
func noteForPrimary(_ context.Context, t *dueTurn) error {
	if t.note.Cause != record.Stopped && t.note.Cause != record.Ended {
		return nil
	}
	if t.hub == nil || !t.hub.HasOtherMachines() || !t.gate.Allows(t.session(), project.ToArchive) {
		return nil
	}
	turn := work.Turn{Session: t.note.SessionID, Dir: t.note.Dir, Hub: t.hub.MainRoot}
	return work.NoteTurn(t.hub.Env, t.note.Name, turn)
}
