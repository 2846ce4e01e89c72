package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
)

// CostKeys are what spending can be summed by.
func CostKeys() []string {
	return []string{"day", "week", "month", "machine", "project", "model", "agent", "session", "item", "cause"}
}

// CheckCostKey fails for what is not among CostKeys.
func CheckCostKey(by string) error {
	if slices.Contains(CostKeys(), by) {
		return nil
	}
	err := fmt.Errorf("cannot sum by %q", by)
	return hint.With(err, "choose one of %s", strings.Join(CostKeys(), ", "))
}

// NoKey is the key of what belongs to no project or item, or names no model.
const NoKey = "(none)"

// Cost is spending at list prices.
type Cost struct {
	By             string         `json:"by"`
	Rows           []CostRow      `json:"rows"` // times oldest first, anything else dearest first
	Total          index.Spending `json:"total"`
	PricesOf       string         `json:"list_prices_of"`            // the date of hubsync's table
	UnpricedModels []string       `json:"unpriced_models,omitempty"` // those with tokens that USD leaves out
	Warnings       []hint.Notice  `json:"warnings,omitempty"`
}

// CostRow is the spending of one key. That of a week is the date of its Monday.
type CostRow struct {
	Key   string `json:"key"`
	Title string `json:"title,omitempty"` // of a cause, or of a session whose transcript is still there
	index.Spending
	Session Session `json:"-"` // of a row by session, if its transcript is still there
}

// Cost sums every reply once. Days are those of this machine's time zone.
func (s *Service) Cost(ctx context.Context, by string, f index.Filter) (Cost, error) {
	if err := CheckCostKey(by); err != nil {
		return Cost{}, err
	}
	replies, warnings, err := s.replies(ctx, f)
	if err != nil {
		return Cost{}, err
	}
	cost := Cost{By: by, Rows: []CostRow{}, PricesOf: index.PricesDate, Warnings: warnings}
	table := index.NewPrices(s.hub.Config.Prices)
	keyOf := keyBy(by, s.hub.Now().Location())
	sums, unpriced := map[string]*index.Spending{}, map[string]bool{}
	var causes index.ByCause
	for reply := range replies {
		spent := table.Of(reply.Reply)
		if spent == (index.Spending{}) {
			continue
		}
		if spent.Unpriced > 0 {
			unpriced[text.Line(cmp.Or(reply.Model, NoKey))] = true
		}
		if by == "cause" {
			causes.Add(table.ByCause(reply.Reply))
			continue
		}
		key := keyOf(reply)
		if sums[key] == nil {
			sums[key] = &index.Spending{}
		}
		sums[key].Add(spent)
	}
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		cost.Total.Add(*sums[key])
		cost.Rows = append(cost.Rows, CostRow{Key: text.Line(cmp.Or(key, NoKey)), Spending: *sums[key]})
	}
	if causes != (index.ByCause{}) {
		cost.Total = causes.Total()
		for i, spent := range causes {
			cause := index.Cause(i)
			cost.Rows = append(cost.Rows, CostRow{Key: cause.String(), Title: cause.Meaning(), Spending: spent})
		}
	}
	if by != "day" && by != "week" && by != "month" {
		slices.SortStableFunc(cost.Rows, func(a, b CostRow) int { return cmp.Compare(b.USD, a.USD) })
	}
	cost.UnpricedModels = slices.Sorted(maps.Keys(unpriced))
	if by == "session" {
		err = s.addTitles(ctx, cost.Rows, f)
	}
	return cost, cmp.Or(err, ctx.Err())
}

// PublishedSpending sums the replies from one time up to another, of the sessions whose figures may enter git.
// It reads only this machine's index.
func (s *Service) PublishedSpending(ctx context.Context, from, to time.Time) (sum index.Spending, err error) {
	f := index.Filter{Since: from, Until: to}
	here, err := s.ledgersHere(ctx, f)
	gate, table := s.access(), index.NewPrices(s.hub.Config.Prices)
	for l, reply := range index.Replies(here.Ledgers) {
		if f.Overlaps(reply.Time, reply.Time) && gate.Allows(l.Where(), project.ToGit) {
			sum.Add(table.Of(reply))
		}
	}
	return sum, err
}

func (s *Service) addTitles(ctx context.Context, rows []CostRow, f index.Filter) error {
	listed, err := s.List(ctx, Request{Filter: f})
	sessions := map[string]Session{}
	for _, session := range listed.Sessions {
		sessions[session.ID] = session
	}
	for i := range rows {
		rows[i].Session = sessions[rows[i].Key]
		rows[i].Title = rows[i].Session.Title
	}
	return err
}

func keyBy(by string, zone *time.Location) func(billedReply) string {
	switch by {
	case "machine":
		return func(b billedReply) string { return b.Machine }
	case "project":
		return func(b billedReply) string { return b.project }
	case "model":
		return func(b billedReply) string { return b.Model }
	case "agent":
		return func(b billedReply) string { return b.Agent }
	case "session":
		return billedReply.session
	case "item":
		return func(b billedReply) string { return b.ItemAt(b.Time) }
	}
	// Most replies are of the same day as the one before.
	var key string
	var start, end time.Time
	return func(b billedReply) string {
		if !b.Time.Before(start) && b.Time.Before(end) {
			return key
		}
		at := b.Time.In(zone)
		year, month, day := at.Date()
		start, end = at, time.Date(year, month, day+1, 0, 0, 0, 0, zone)
		switch by {
		case "day":
			key = at.Format(time.DateOnly)
		case "week":
			key = time.Date(year, month, day-(int(at.Weekday())+6)%7, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		default:
			key = at.Format("2006-01")
		}
		return key
	}
}
