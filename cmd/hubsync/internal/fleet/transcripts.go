package fleet

import (
	"context"
	"errors"
	"slices"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/work"
)

// SendTranscripts sends this machine's sessions to the primary, if it can be reached.
// It follows a session's push, whether or not that worked, and holds none of its locks.
func SendTranscripts(ctx context.Context, h *hub.Hub) {
	// The primary, its address and the exclusions may be newer than the checkout. If not, the checkout's stand.
	_ = state.UseFetchedConfig(h)
	// Nobody sees a failure here, but the machine is warned once its transcripts near their expiry.
	_, _ = archive.Push(ctx, h, archive.PushOptions{})
}

// SendOpenSessions captures and sends the sessions whose turn has ended, for each hub that has any.
// It may wait for a minute, so only the hook's background process calls it.
func SendOpenSessions(ctx context.Context, env hub.Env) (failures error) {
	var seen []string
	for _, turn := range work.Turns(env) {
		if slices.Contains(seen, turn.Hub) {
			continue
		}
		h, err := hub.Locate(turn.Hub, env)
		if err != nil || !files.Same(h.MainRoot, turn.Hub) {
			failures = errors.Join(failures, turn.Done()) // its hub is gone
			continue
		}
		seen = append(seen, turn.Hub)
		load := func() error {
			if state.UseFetchedConfig(h) == nil {
				return nil
			}
			return h.LoadConfig()
		}
		h.NoGit = true
		if err = load(); err == nil {
			err = archive.SendAfterTurns(ctx, h, load)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
