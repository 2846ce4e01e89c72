package web

import (
	"bytes"
	"errors"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/index"
)

// view is what a page's template gets.
type view struct {
	Page     string // the template's name
	Path     string
	Title    string
	Token    string
	Query    url.Values
	Warnings []hint.Notice
	Failure  *hint.Notice
	Data     any // nil after a failure

	Previous, Next string   // the offsets of the pages around this one; "" where there is none
	Projects       []string // to choose from, if the form names one that does not exist
}

// With returns the request's query with keys and values changed. It leads to the first page, unless they say otherwise.
func (v *view) With(pairs ...any) url.Values {
	query := maps.Clone(v.Query)
	query.Del("offset")
	return withPairs(query, pairs)
}

// Searching returns the search that led here, as keys and values for a link to a place.
func (v *view) Searching(at string) url.Values {
	return url.Values{"at": {at}, "q": {v.Query.Get("q")}, "mode": {v.Query.Get("mode")}, "local": {v.Query.Get("local")}}
}

func (v *view) paginate(offset, atOnce, total int) {
	if offset > 0 {
		v.Previous = strconv.Itoa(max(0, offset-atOnce))
	}
	if offset < total-atOnce {
		v.Next = strconv.Itoa(offset + atOnce)
	}
}

// pageOf returns the rows at the request's offset.
func pageOf[T any](v *view, rows []T, atOnce int) []T {
	offset := min(number(v.Query, "offset"), len(rows))
	v.paginate(offset, atOnce, len(rows))
	return rows[offset:min(offset+atOnce, len(rows))]
}

// badRequest is a mistake in a form, which the person can put right.
type badRequest struct{ error }

func (e badRequest) Unwrap() error { return e.error }

// page renders the named template, with what fill puts in the view or else with its error.
func (s *Server) page(name string, fill func(*http.Request, *view) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &view{
			Page: name, Path: r.URL.Path, Title: strings.ToUpper(name[:1]) + name[1:], Token: s.token, Query: r.URL.Query(),
		}
		status := http.StatusOK
		if err := fill(r, v); err != nil {
			v.Failure, v.Data, status = new(hint.NoticeOf(err)), nil, statusOf(err)
		}
		var page bytes.Buffer
		if err := s.pages.ExecuteTemplate(&page, name+".html", v); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		// A browser that has gone needs no answer.
		_, _ = page.WriteTo(w)
	})
}

func statusOf(err error) int {
	switch {
	case errors.As(err, &badRequest{}):
		return http.StatusBadRequest
	case errors.Is(err, history.ErrNotFound), errors.Is(err, workqueue.ErrNoItem), errors.Is(err, errNoHub):
		return http.StatusNotFound
	}
	return http.StatusInternalServerError
}

func (s *Server) templateFunctions() template.FuncMap {
	return template.FuncMap{
		"link":        s.link,
		"linkTo":      s.linkTo,
		"linkToPlace": s.linkToPlace,
		"linkToDay":   s.linkToDay,
		"lastingLink": lastingLink,
		"sentence":    s.sentence,
		"opens":       opens,
		"shortPlace":  shortPlace,
		"quoted":      quoted,
		"diffLines":   diffLines,
		"duration":    duration,
		"reply":       s.reply,
		"document":    s.document,
		"hasPrimary":  s.hasPrimary,
		"agents":      index.AgentNames,
		"plain":       text.Line,
		"count":       text.Count[int],
		"bytes":       text.Bytes[int],
		"thousands":   text.Thousands,
		"isOdd":       func(n int) bool { return n%2 == 1 },
		"ago":         func(then time.Time) string { return text.Ago(s.env.Now(), then) },
		"when":        s.format,
	}
}

// quoted makes any text one word of a shell command.
func quoted(word string) string { return shellquote.Join(text.Line(word)) }

// filterOf reads the form's filter fields, which take what the command line's flags do.
func (s *Server) filterOf(query url.Values) (index.Filter, error) {
	typed := index.TypedFilter{
		Since: query.Get("since"), Until: query.Get("until"), Local: query.Has("local"),
		Projects: query["project"], Machines: query["machine"], Agents: query["agent"],
	}
	parsed, err := typed.Parse(s.env.Now())
	if err != nil {
		return parsed, badRequest{err}
	}
	return parsed, nil
}

// number returns a field that the page's own links fill in. Anything but a number means the start.
func number(query url.Values, key string) int {
	n, _ := strconv.Atoi(query.Get(key))
	return max(0, n)
}
