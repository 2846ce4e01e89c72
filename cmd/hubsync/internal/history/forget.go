package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hubsync/archive"
	"hubsync/internal/index"
)

// FindToForget also finds a session that is forgotten already, so that a Forget which was cut short can be repeated.
// It always asks the primary about a prefix, since forgetting the wrong session cannot be undone.
func (s *Service) FindToForget(ctx context.Context, prefix string) (Session, error) {
	session, err := s.find(ctx, prefix, false, func(id string) bool { return id == prefix })
	if !errors.Is(err, ErrNotFound) {
		return session, err
	}
	forgotten, listErr := archive.Forgotten(s.hub.Env)
	forgotten = slices.DeleteFunc(forgotten, func(id string) bool { return !strings.HasPrefix(id, prefix) })
	if listErr != nil || len(forgotten) != 1 {
		return session, cmp.Or(listErr, err)
	}
	return Session{ID: forgotten[0]}, nil
}

// Forget removes a session from the archive and the index for good. After an error, the result says what was removed.
func (s *Service) Forget(ctx context.Context, id string) (archive.ForgetResult, error) {
	result, err := archive.Forget(ctx, s.hub, id)
	if err == nil {
		// Any question makes the primary bring its own index up to date.
		_, unasked := alsoAsk[[]candidate](ctx, s, false, question{Find: &id})()
		result.Warnings = append(result.Warnings, unasked...)
	}
	return result, cmp.Or(s.use(ctx, (*index.View).Purge), err)
}
