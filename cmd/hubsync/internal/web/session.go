package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/session/index"
)

// These limits keep a page small, however large its session is.
const (
	recordsAtOnce = 120
	saidBytes     = 16 << 10
	toolBytes     = 4 << 10
	focusBytes    = 1 << 20
)

// longPause is how long a prompt cache usually lasts.
const longPause = 5 * time.Minute

type sessionData struct {
	history.Page
	Rows           []entryRow
	Previous, Last int               // the first record of those pages; 0 where this is that page
	Subagent       *history.Subagent // the one that is shown, if it is one
	Match          matchSteps
}

// Calls counts all that the session holds.
func (d sessionData) Calls() int { return d.Session.Calls + d.CopiedCalls }

type entryRow struct {
	history.Entry
	NewDay  bool               // it is the page's first entry of its day
	Started []history.Subagent // by this call
	Pause   string             // how long after the entry before it this one came, if that was long
	Target  bool               // links to the line scroll to it; one line can hold several entries
	Mark    string             // the words that the search found in it, for the script to mark
}

// matchSteps says where the open place is among those that hold the query.
type matchSteps struct {
	Number         int // from 1; 0 if it is none of them
	Previous, Next string
}

func (s *Server) sessionPage(r *http.Request, v *view) error {
	request := history.PageRequest{
		Place: v.Query.Get("at"), From: number(v.Query, "from"), Count: recordsAtOnce, Local: v.Query.Has("local"),
		SaidBytes: saidBytes, ToolBytes: toolBytes, FocusBytes: focusBytes, Detailed: true,
	}
	if err := history.CheckPlace(request.Place); err != nil {
		return badRequest{err}
	}
	var query index.Query
	var err error
	if request.Query, request.Mode, query, err = queryOf(v.Query); err != nil {
		return err
	}
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return err
	}
	page, err := sessions.Show(r.Context(), request)
	if err != nil {
		return err
	}
	data := sessionData{Page: page, Rows: s.rowsOf(page, query), Match: stepsAround(request.Place, page.Matches)}
	if page.From > 1 {
		data.Previous = max(1, page.From-recordsAtOnce)
	}
	if page.Next > 0 {
		data.Last = max(page.Next, page.Records-recordsAtOnce+1)
	}
	v.Title = page.Session.Heading()
	if data.Subagent = subagentAt(page, page.Ref); data.Subagent != nil {
		v.Title = cmp.Or(data.Subagent.Title, page.Ref)
	}
	v.Data, v.Warnings = data, page.Warnings
	return nil
}

func subagentAt(page history.Page, ref string) *history.Subagent {
	if at := slices.IndexFunc(page.Subagents, func(a history.Subagent) bool { return a.Ref == ref }); at >= 0 {
		return &page.Subagents[at]
	}
	return nil
}

func (s *Server) rowsOf(page history.Page, query index.Query) (rows []entryRow) {
	lastDay := ""
	var lastEnd time.Time
	target := slices.IndexFunc(page.Entries, func(entry history.Entry) bool { return entry.Focus })
	for i, entry := range page.Entries {
		row := entryRow{Entry: entry, Target: i == target}
		if !lastEnd.IsZero() && entry.Time.Sub(lastEnd) >= longPause {
			row.Pause = humanize.RelTime(lastEnd, entry.Time, "later", "")
		}
		lastEnd = entry.Time.Add(time.Duration(entry.Seconds) * time.Second)
		if day := s.format(time.DateOnly, entry.Time); day != lastDay && !entry.Time.IsZero() {
			row.NewDay, lastDay = true, day
		}
		for _, subagent := range page.Subagents {
			if subagent.CalledAt == entry.At && entry.Tool != "" {
				row.Started = append(row.Started, subagent)
			}
		}
		if acting := subagentAt(page, page.Session.ID+"/"+entry.Subagent); acting != nil {
			row.Subagent = cmp.Or(acting.Title, entry.Subagent)
		}
		if row.Target && len(page.Matches) > 0 {
			shown := entry.Text + "\n" + entry.Output
			if spans := query.Match(shown).Spans; len(spans) > 0 {
				row.Mark = shown[spans[0].Start:spans[0].End]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// stepsAround goes on from the last match to the first.
func stepsAround(place string, matches []string) (steps matchSteps) {
	at := slices.Index(matches, place)
	switch {
	case at < 0 && len(matches) > 0:
		steps.Next = matches[0]
	case len(matches) > 1:
		steps.Previous, steps.Next = matches[(at+len(matches)-1)%len(matches)], matches[(at+1)%len(matches)]
	}
	steps.Number = at + 1
	return steps
}

// diffLine is a line of a diff, with the class that gives it its colour.
type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	classes := map[byte]string{'+': "added", '-': "removed", '@': "soft", '*': "soft"}
	for line := range strings.Lines(diff) {
		lines = append(lines, diffLine{classes[line[0]], line})
	}
	return lines
}

// duration rounds to what is worth reading.
func duration(seconds float64) string {
	took := time.Duration(seconds * float64(time.Second))
	if took < time.Minute {
		return took.Round(100 * time.Millisecond).String()
	}
	return took.Round(time.Second).String()
}
