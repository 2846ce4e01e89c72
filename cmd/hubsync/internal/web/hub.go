package web

import (
	"context"
	"errors"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

var errNoHub = errors.New("this machine has no hub, and so no report, work items or fleet")

// reloaded returns the hub, which may be nil, and the sessions, with the config as it is now.
func (s *Server) reloaded(ctx context.Context) (*hub.Hub, *history.Service, error) {
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return nil, nil, err
	}
	h := sessions.Hub()
	if h != nil {
		h.AskGit(ctx)
	}
	return h, sessions, nil
}

// ownHub is reloaded for the pages that need a hub.
func (s *Server) ownHub(ctx context.Context) (*hub.Hub, error) {
	h, _, err := s.reloaded(ctx)
	if h == nil && err == nil {
		err = hint.With(errNoHub, "set one up with `hubsync join`, and then start `hubsync serve` again")
	}
	return h, err
}

func (s *Server) hasPrimary() bool {
	h := s.sessions.Hub()
	return h != nil && h.Configured && !h.IsPrimary()
}
