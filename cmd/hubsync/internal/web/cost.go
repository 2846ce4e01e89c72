package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/history"
)

// maxCostRows keeps a table by session readable. The total still counts all.
const maxCostRows = 200

type costData struct {
	history.Cost
	Keys    []string
	Chart   *chart // only over time
	Table   []costRow
	LeftOut int
}

type costRow struct {
	history.CostRow
	Share string // of the dearest row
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
	data := costData{Cost: cost, Keys: history.CostKeys(), Chart: chartOverTime(cost, dearest)}
	rows := slices.Clone(cost.Rows)
	if data.Chart != nil {
		slices.Reverse(rows)
	}
	data.LeftOut = max(0, len(rows)-maxCostRows)
	for _, row := range rows[:len(rows)-data.LeftOut] {
		data.Table = append(data.Table, costRow{row, percent(row.USD / dearest)})
	}
	v.Data, v.Warnings = data, cost.Warnings
	return nil
}

// chart is laid out in percentages, so that it fits any screen without scaling its text.
type chart struct {
	Bars        []bar
	Dearest     float64
	First, Last string
}

type bar struct {
	history.CostRow
	X, Y, Width, Height string
}

// fewestSlots keeps a single day from filling the whole chart.
const fewestSlots = 14

// chartOverTime leaves a gap for each day, week or month without spending. It returns nil for other keys.
func chartOverTime(cost history.Cost, dearest float64) *chart {
	var rows []history.CostRow
	var slots []int
	for _, row := range cost.Rows {
		if slot, isTime := slotOf(cost.By, row.Key); isTime {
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
			CostRow: row,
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
	const secondsADay = 24 * 60 * 60
	switch by {
	case "day":
		day, err := time.Parse(time.DateOnly, key)
		return int(day.Unix() / secondsADay), err == nil
	case "week":
		day, isTime := slotOf("day", key)
		return day / 7, isTime
	case "month":
		month, err := time.Parse("2006-01", key)
		return 12*month.Year() + int(month.Month()), err == nil
	}
	return 0, false
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }
