package web

import (
	"net/http"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/hub/workqueue"
)

const itemsAtOnce = 200

// workItem is an item as the page shows it.
type workItem struct{ workqueue.Item }

// State is open, working, reopened, done or rejected, or a status of the hub's own.
func (item workItem) State() string {
	switch {
	case item.Rejected():
		return "rejected"
	case item.Finished():
		return "done"
	case item.Status == "pending" && item.Verdict() != "":
		return "reopened"
	case item.Status == "pending":
		return "open"
	}
	return item.Status
}

// Verdict says whether finishing the item helped, once a nightly has judged that.
func (item workItem) Verdict() string { return item.Field(workqueue.KeyEffect) }

func (s *Server) items(r *http.Request, v *view) ([]workqueue.Item, error) {
	h, err := s.ownHub()
	if err != nil {
		return nil, err
	}
	items, notices, err := fleet.OpenNewest(r.Context(), h).Items()
	v.Warnings = notices
	return items, err
}

func asShown(items []workqueue.Item) []workItem {
	return pie.Map(items, func(item workqueue.Item) workItem { return workItem{item} })
}

type itemsData struct {
	Items []workItem
	Total int
}

func (s *Server) itemsPage(r *http.Request, v *view) error {
	items, err := s.items(r, v)
	items = workqueue.Filter{All: v.Query.Has("all"), Words: strings.Fields(v.Query.Get("q"))}.Select(items)
	v.Data = itemsData{Items: asShown(pageOf(v, items, itemsAtOnce)), Total: len(items)}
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
	v.Title, v.Data, v.Warnings = named[0].ID, asShown(named), nil
	return nil
}
