package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

const costRowsAtOnce = 200

type costData struct {
	history.Cost
	Keys  []string
	Chart *chart // only over time
	Table []costRow
	Sort  string // the column that the table is in order of
}

type costRow struct {
	history.CostRow
	Link    string // "" if nothing leads on from it
	Share   string // of the dearest row
	OfTotal string
}

// costColumn is a figure that the table can be sorted by.
type costColumn struct {
	Key, Heading string
	of           func(costRow) float64
}

// Columns are those of the table, after the key.
func (costData) Columns() []costColumn {
	return []costColumn{
		{"usd", "USD", func(row costRow) float64 { return row.USD }},
		{"input", "Input", func(row costRow) float64 { return float64(row.Input) }},
		{"output", "Output", func(row costRow) float64 { return float64(row.Output) }},
		{"cache-write", "Cache write", func(row costRow) float64 { return float64(row.CacheWrite) }},
		{"cache-read", "Cache read", func(row costRow) float64 { return float64(row.CacheRead) }},
	}
}

func (s *Server) costPage(r *http.Request, v *view) error {
	by := cmp.Or(v.Query.Get("by"), "day")
	if err := history.CheckCostKey(by); err != nil {
		return badRequest{err}
	}
	chosen, err := s.filterOf(v.Query)
	if err != nil {
		return err
	}
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return err
	}
	cost, err := sessions.Cost(r.Context(), by, chosen)
	if err != nil {
		return err
	}
	// Starting at a cent avoids a division by zero when no row has a price.
	dearest := 0.01
	for _, row := range cost.Rows {
		dearest = max(dearest, row.USD)
	}
	var rows []costRow
	for _, row := range cost.Rows {
		rows = append(rows, costRow{
			CostRow: row, Link: s.linkFromCost(v, by, row, chosen),
			Share: percent(row.USD / dearest), OfTotal: wholePercent(row.USD / max(cost.Total.USD, 0.01)),
		})
	}
	data := costData{Cost: cost, Keys: history.CostKeys(), Chart: chartOverTime(by, rows, dearest), Sort: "usd"}
	if data.Chart != nil {
		data.Sort = "key"
	}
	data.Sort = cmp.Or(v.Query.Get("sort"), data.Sort)
	data.sort(rows)
	data.Table = pageOf(v, rows, costRowsAtOnce)
	v.Data, v.Warnings = data, cost.Warnings
	if len(rows) == 0 {
		return offerProjects(r.Context(), sessions, v)
	}
	return nil
}

// sort puts the newest or largest first, and names in their own order.
func (d costData) sort(rows []costRow) {
	columns := d.Columns()
	at := slices.IndexFunc(columns, func(c costColumn) bool { return c.Key == d.Sort })
	slices.SortStableFunc(rows, func(a, b costRow) int {
		switch {
		case at >= 0:
			return cmp.Compare(columns[at].of(b), columns[at].of(a))
		case d.Chart != nil:
			return cmp.Compare(b.Key, a.Key)
		}
		return cmp.Or(b.Session.End.Compare(a.Session.End), cmp.Compare(a.Key, b.Key))
	})
}

// linkFromCost leads from a row to what it names, or else to its sessions, with the filters that are set.
func (s *Server) linkFromCost(v *view, by string, row history.CostRow, chosen index.Filter) string {
	narrowed := v.With("by", "session", "sort", "")
	switch {
	case row.Key == history.NoKey:
		return ""
	case by == "session" && row.Session.ID != "":
		return s.link("/session", "at", row.Key)
	case by == "item" && s.sessions.Hub() != nil:
		return s.link("/item", "id", row.Key)
	case text.OneOf(by, "project", "machine", "agent"):
		narrowed.Set(by, row.Key)
		return s.linkTo("/cost", narrowed)
	}
	start, end, isTime := spanOf(by, row.Key, s.env.Now().Location())
	if !isTime {
		return ""
	}
	// A filter that begins or ends within the span stays, so that the sessions add up to the row.
	if !chosen.Since.After(start) {
		narrowed.Set("since", start.Format(time.DateOnly))
	}
	if chosen.Until.IsZero() || !chosen.Until.Before(end) {
		narrowed.Set("until", end.AddDate(0, 0, -1).Format(time.DateOnly))
	}
	return s.linkTo("/cost", narrowed)
}

// spanOf returns when a day, week or month begins, and when the next does.
func spanOf(by, key string, zone *time.Location) (start, end time.Time, isTime bool) {
	start, err := time.ParseInLocation(time.DateOnly, key, zone)
	switch by {
	case "day":
		return start, start.AddDate(0, 0, 1), err == nil
	case "week":
		return start, start.AddDate(0, 0, 7), err == nil
	case "month":
		start, err = time.ParseInLocation("2006-01", key, zone)
		return start, start.AddDate(0, 1, 0), err == nil
	}
	return start, end, false
}

// chart is laid out in percentages, so that it fits any screen without scaling its text.
type chart struct {
	Bars        []bar
	Dearest     float64
	First, Last string
}

type bar struct {
	costRow
	X, Y, Width, Height string
}

// fewestSlots keeps a single day from filling the whole chart.
const fewestSlots = 14

// chartOverTime leaves a gap for each day, week or month without spending. It returns nil for other keys.
func chartOverTime(by string, all []costRow, dearest float64) *chart {
	var rows []costRow
	var slots []int
	for _, row := range all {
		if slot, isTime := slotOf(by, row.Key); isTime {
			rows, slots = append(rows, row), append(slots, slot)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	used := slots[len(slots)-1] - slots[0] + 1
	width := 1 / float64(max(used, fewestSlots))
	drawn := &chart{Dearest: dearest, First: rows[0].Key}
	if used >= fewestSlots {
		drawn.Last = rows[len(rows)-1].Key
	}
	for i, row := range rows {
		height := row.USD / dearest
		drawn.Bars = append(drawn.Bars, bar{
			costRow: row,
			X:       percent((float64(slots[i]-slots[0]) + 0.1) * width),
			Y:       percent(1 - height),
			Width:   percent(0.8 * width),
			Height:  percent(height),
		})
	}
	return drawn
}

// slotOf numbers days, weeks or months one after another.
func slotOf(by, key string) (slot int, isTime bool) {
	start, end, isTime := spanOf(by, key, time.UTC)
	if !isTime || by == "month" {
		return 12*start.Year() + int(start.Month()), isTime
	}
	return int(start.Unix() / (end.Unix() - start.Unix())), true
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

func wholePercent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }
