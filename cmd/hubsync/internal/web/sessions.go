package web

import (
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/session/index"
)

const sessionsAtOnce = 25

type sessionsData struct {
	history.Results
	Searched       bool
	Previous, Next int // offsets; -1 where there is no such page
}

func (s *Server) sessionsPage(r *http.Request, v *view) error {
	chosen, err := s.filterOf(v.Query)
	if err != nil {
		return err
	}
	request := history.Request{Filter: chosen, Offset: number(v.Query, "offset"), Limit: sessionsAtOnce, Quick: true}
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return err
	}
	find := sessions.List
	if typed := v.Query.Get("q"); strings.TrimSpace(typed) != "" {
		request.Query, request.Mode = typed, index.Mode(v.Query.Get("mode"))
		if request.Mode == index.ByWords {
			request.Query = withOpenEnd(typed)
		}
		if _, err := index.ParseQuery(request.Query, request.Mode); err != nil {
			return badRequest{err}
		}
		find, v.Title = sessions.Search, typed
	}
	results, err := find(r.Context(), request)
	data := sessionsData{Results: results, Searched: request.Query != "", Previous: -1, Next: -1}
	if request.Offset > 0 {
		data.Previous = max(0, request.Offset-sessionsAtOnce)
	}
	if end := request.Offset + len(results.Sessions); end < results.Total {
		data.Next = end
	}
	v.Data, v.Warnings = data, results.Warnings
	return err
}

// linkToHit passes the matching words on, for the script to mark.
func (s *Server) linkToHit(hit history.Hit) string {
	words := ""
	if parts := hit.Parts(); len(parts) > 1 {
		words = parts[1]
	}
	return s.link("/session", "at", hit.At, "mark", words) + "#focus"
}

// shortestPrefix keeps the first keystrokes from matching nearly every word there is.
const shortestPrefix = 3

// withOpenEnd takes the last word for the start of one, since it may still be being typed.
func withOpenEnd(typed string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	lastWord := typed[len(strings.TrimRightFunc(typed, inWord)):]
	if utf8.RuneCountInString(lastWord) < shortestPrefix {
		return typed
	}
	return typed + "*"
}

// A page holds so little of a session that its size does not matter.
const (
	recordsAtOnce = 120
	saidBytes     = 16 << 10
	toolBytes     = 4 << 10
	focusBytes    = 1 << 20
)

type sessionData struct {
	history.Page
	Previous, Last int // the first record of those pages; 0 where this is that page
}

func (s *Server) sessionPage(r *http.Request, v *view) error {
	place := v.Query.Get("at")
	if err := history.CheckPlace(place); err != nil {
		return badRequest{err}
	}
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return err
	}
	page, err := sessions.Show(r.Context(), history.PageRequest{
		Place: place, From: number(v.Query, "from"), Count: recordsAtOnce,
		SaidBytes: saidBytes, ToolBytes: toolBytes, FocusBytes: focusBytes,
	})
	if err != nil {
		return err
	}
	data := sessionData{Page: page}
	if page.From > 1 {
		data.Previous = max(1, page.From-recordsAtOnce)
	}
	if page.Next > 0 {
		data.Last = max(page.Next, page.Records-recordsAtOnce+1)
	}
	v.Title, v.Data, v.Warnings = page.Session.Heading(), data, page.Warnings
	return nil
}
