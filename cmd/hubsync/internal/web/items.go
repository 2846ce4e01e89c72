package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

const itemsAtOnce = 200

// workItem is an item as the page shows it.
type workItem struct {
	workqueue.Item
	Name string // what commands take: its id, or its file if another file has that id too
}

// among returns the chosen items, each with a name that is its own in the whole queue.
func among(queue, chosen []workqueue.Item) []*workItem {
	filesWith := map[string]int{}
	for _, item := range queue {
		filesWith[item.ID]++
	}
	return pie.Map(chosen, func(item workqueue.Item) *workItem {
		switch {
		case filesWith[item.ID] == 1:
			return &workItem{item, item.ID}
		case item.Folder == "":
			return &workItem{item, item.Path} // Its bare name would fit the other file too.
		}
		return &workItem{item, strings.TrimPrefix(item.Path, hub.QueueDir+"/")}
	})
}

// State is reserved, open, working, reopened, done or rejected, or a status of the hub's own.
func (item workItem) State() string {
	switch {
	case item.Reserved():
		return "reserved"
	case item.Rejected():
		return "rejected"
	case item.Finished():
		return "done"
	case item.Status == "pending" && item.DidNotHelp():
		return "reopened"
	case item.Status == "pending":
		return "open"
	}
	return item.Status
}

// Verdict says whether finishing the item helped, once a nightly has judged that.
func (item workItem) Verdict() string { return item.Field(workqueue.KeyEffect) }

// DidNotHelp reports whether the verdict is the one for which a nightly reopens an item.
func (item workItem) DidNotHelp() bool { return strings.HasPrefix(item.Verdict(), "did not help") }

// The tabs that hold the items of several states.
const (
	unfinishedItems = "unfinished"
	allItems        = "all"
)

func (item workItem) isIn(tab string) bool {
	return tab == allItems || tab == item.State() || tab == unfinishedItems && !item.Finished() && !item.Reserved()
}

type itemsData struct {
	Items  []*workItem
	Tab    string
	Tabs   []string
	Counts map[string]int // by tab
}

func (s *Server) itemsPage(r *http.Request, v *view) error {
	h, err := s.ownHub(r.Context())
	if err != nil {
		return err
	}
	queue, notices, err := fleet.OpenNewest(r.Context(), h).Items()
	words := workqueue.Filter{All: true, Words: strings.Fields(v.Query.Get("q"))}
	items := among(queue, words.Select(queue))
	states := slices.Compact(slices.Sorted(slices.Values(pie.Map(items, (*workItem).State))))
	data := itemsData{
		Tab:  cmp.Or(v.Query.Get("state"), unfinishedItems),
		Tabs: slices.Concat([]string{unfinishedItems, allItems}, states), Counts: map[string]int{},
	}
	for _, tab := range data.Tabs {
		inTab := pie.Filter(items, func(item *workItem) bool { return item.isIn(tab) })
		if data.Counts[tab] = len(inTab); tab == data.Tab {
			data.Items = pageOf(v, inTab, itemsAtOnce)
		}
	}
	v.Data, v.Warnings = data, notices
	return err
}

type itemData struct {
	Items []*workItem // several if files share the id
	// Reported has the ids of the findings in the newest report.
	Reported map[string]bool
}

func (s *Server) itemPage(r *http.Request, v *view) error {
	h, err := s.ownHub(r.Context())
	if err != nil {
		return err
	}
	newest := fleet.OpenNewest(r.Context(), h)
	queue, _, err := newest.Items() // Their list names the damaged ones.
	if err != nil {
		return err
	}
	named, err := workqueue.Named(queue, v.Query.Get("id"))
	if err != nil {
		return err
	}
	data := itemData{Items: among(queue, named), Reported: map[string]bool{}}
	// Without a readable report, the item only lacks the link to its finding.
	if latest, _, _ := newest.Report(); latest.Learned != nil {
		for _, f := range latest.Learned.Phases.All() {
			data.Reported[f.ID] = !f.Info
		}
	}
	v.Title, v.Data = named[0].ID, data
	return nil
}
