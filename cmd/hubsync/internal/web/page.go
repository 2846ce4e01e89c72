package web

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/index"
)

// view is what a page's template gets.
type view struct {
	Page     string // the template's name
	Title    string
	Token    string
	Query    url.Values
	Warnings []hint.Notice
	Failure  *hint.Notice
	Data     any // nil after a failure
}

// With returns the request's query with keys and values changed.
func (v view) With(pairs ...any) url.Values { return withPairs(maps.Clone(v.Query), pairs) }

// badRequest is a mistake in a form, which the person can put right.
type badRequest struct{ error }

func (e badRequest) Unwrap() error { return e.error }

// page renders the named template, with what fill puts in the view or else with its error.
func (s *Server) page(name string, fill func(*http.Request, *view) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := view{Page: name, Title: strings.ToUpper(name[:1]) + name[1:], Token: s.token, Query: r.URL.Query()}
		status := http.StatusOK
		if err := fill(r, &v); err != nil {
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
		"link":      s.link,
		"linkTo":    s.linkTo,
		"linkToHit": s.linkToHit,
		"markdown":  s.markdown,
		"agents":    index.AgentNames,
		"plain":     text.Line,
		"count":     text.Count[int],
		"bytes":     text.Bytes[int],
		"thousands": text.Thousands,
		"isOdd":     func(n int) bool { return n%2 == 1 },
		"ago":       func(then time.Time) string { return text.Ago(s.env.Now(), then) },
		"when":      func(layout string, t time.Time) string { return t.In(s.env.Now().Location()).Format(layout) },
	}
}

// link returns the address of a page, with the token and any further keys and values.
func (s *Server) link(path string, pairs ...any) string {
	return s.linkTo(path, withPairs(url.Values{}, pairs))
}

func (s *Server) linkTo(path string, query url.Values) string {
	query.Set("token", s.token)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return path + "?" + query.Encode()
}

func withPairs(query url.Values, pairs []any) url.Values {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return query
}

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
