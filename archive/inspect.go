package archive

import (
	"context"
	"errors"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Health is the state of the archive on this machine.
type Health struct {
	Problems []hint.Notice // it has vanished or shrunk, or cannot be used
	Advice   []hint.Notice // nothing is lost yet
	// Shrunk has, by machine, those of the problems that are about one machine's files.
	Shrunk map[string]hint.Notice
}

// Inspect compares the archive with what is remembered of it, without the network. Unlike Verify it reads no copies.
func Inspect(ctx context.Context, h *hub.Hub) (health Health) {
	a, err := openArchive(ctx, h)
	_, gone := errors.AsType[*goneError](err)
	if err != nil && !gone && !h.IsPrimary() {
		return health // archive.dir is the primary's
	}
	if err == nil {
		if a.known.Move != nil {
			health.Advice = []hint.Notice{a.known.Move.unfinished()}
		}
		err = a.eachStore(ctx, nil, true, func(machine string, s *store.Store) error {
			had := a.known.Machines[machine]
			if !s.Present().Below(had) {
				return nil
			}
			// The files may still be there, and only be missing from the index.
			_, err := s.AdoptStrays(ctx)
			if has := s.Present(); err == nil && has.Below(had) {
				if health.Shrunk == nil {
					health.Shrunk = map[string]hint.Notice{}
				}
				health.Shrunk[machine] = hint.NoticeOf(shrunk(machine, had, has))
				health.Problems = append(health.Problems, health.Shrunk[machine])
			}
			return err
		})
	}
	if err != nil {
		health.Problems = append(health.Problems, hint.NoticeOf(err))
	}
	return health
}

// Reachable fails for an archive that has vanished or cannot be used. Unlike Inspect it does not count the files.
func Reachable(ctx context.Context, h *hub.Hub) error {
	_, err := openArchive(ctx, h)
	return err
}
