package gitsync

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
)

// PushHistory brings the remote's branch forward to a commit of this repository, and creates the branch if the
// remote lacks it. It does nothing if the branch has that commit already, and it never forces.
func (s *Syncer) PushHistory(ctx context.Context, commit string) error {
	unlock, err := lockRepository(ctx, s.hub)
	if err != nil {
		return err
	}
	defer unlock()
	ours := plumbing.NewHash(commit)
	_, err = s.deliver(ctx, s.transport.Push, func(tip objects.Hash) (objects.Hash, error) {
		arrived, arrivedErr := s.objects.IsAncestor(ours, tip)
		follows, followsErr := s.objects.IsAncestor(tip, ours)
		if err := errors.Join(arrivedErr, followsErr); err != nil || arrived {
			return tip, err
		}
		if !follows {
			return tip, fmt.Errorf("%s has just got another history", s.remote)
		}
		return ours, nil
	})
	return err
}
