package web

import (
	"errors"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

var errNoHub = errors.New("this machine has no hub, and so no report, work items or fleet")

// hubIfAny returns the hub with its config as it is now, so that a new exclusion holds without a restart.
// It is a copy for one request, or nil.
func (s *Server) hubIfAny() (*hub.Hub, error) {
	if s.hub == nil {
		return nil, nil
	}
	h := new(*s.hub)
	if err := h.LoadConfig(); err != nil {
		return nil, err
	}
	if h.Configured {
		_ = state.UseFetchedConfig(h) // if that one is broken, the checkout's stands
	}
	return h, nil
}

// ownHub is hubIfAny for the pages that need one.
func (s *Server) ownHub() (*hub.Hub, error) {
	if s.hub == nil {
		return nil, hint.With(errNoHub, "`hubsync join` sets one up; Findings and Lessons need none")
	}
	return s.hubIfAny()
}
