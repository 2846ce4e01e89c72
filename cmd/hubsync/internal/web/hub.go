package web

import (
	"errors"
	"net/http"
	"strings"

	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

var errNoHub = errors.New("this machine has no hub, and so no report, work items or fleet")

// ownHub returns a copy for one request, since reading the newest state changes a hub's config.
func (s *Server) ownHub() (*hub.Hub, error) {
	if s.hub == nil {
		return nil, hint.With(errNoHub, "`hubsync insights` shows findings without one, and `hubsync join` sets one up")
	}
	return new(*s.hub), nil
}

func (s *Server) reportPage(r *http.Request, v *view) error {
	h, err := s.ownHub()
	if err != nil {
		return err
	}
	state := fleet.OpenNewest(r.Context(), h)
	report, notices, err := state.ReportToRead()
	v.Data, v.Warnings = report, notices
	return err
}

func (s *Server) items(r *http.Request, v *view) ([]workqueue.Item, error) {
	h, err := s.ownHub()
	if err != nil {
		return nil, err
	}
	state := fleet.OpenNewest(r.Context(), h)
	items, notices, err := state.Items()
	v.Warnings = notices
	return items, err
}

// maxItems is as many as anyone reads. The rest are found by typing.
const maxItems = 200

type itemsData struct {
	Items []workqueue.Item
	Total int
}

func (s *Server) itemsPage(r *http.Request, v *view) error {
	items, err := s.items(r, v)
	items = workqueue.Filter{All: v.Query.Has("all"), Words: strings.Fields(v.Query.Get("q"))}.Select(items)
	v.Data = itemsData{Items: items[:min(len(items), maxItems)], Total: len(items)}
	return err
}

func (s *Server) itemPage(r *http.Request, v *view) error {
	items, err := s.items(r, v)
	if err != nil {
		return err
	}
	named, err := workqueue.Named(items, v.Query.Get("id"))
	if err != nil {
		return err
	}
	// What is wrong with other items is said on their list.
	v.Title, v.Data, v.Warnings = named[0].ID, named, nil
	return nil
}

func (s *Server) fleetPage(r *http.Request, v *view) error {
	h, err := s.ownHub()
	if err != nil {
		return err
	}
	fleet := doctor.GatherStatus(r.Context(), h)
	v.Data, v.Warnings = fleet, fleet.Problems
	return nil
}
