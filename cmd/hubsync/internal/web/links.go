package web

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"
)

// link returns the address of a page, with the token and any further keys and values.
func (s *Server) link(path string, pairs ...any) string {
	return s.linkTo(path, withPairs(url.Values{}, pairs))
}

func (s *Server) linkTo(path string, query url.Values) string {
	query.Set("token", s.token)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return path + "?" + query.Encode()
}

// linkToPlace opens a session at ID:LINE.
func (s *Server) linkToPlace(at string) string { return s.link("/session", "at", at) + "#focus" }

// lastingLink is the address of a place for people to keep and pass on, so it has no token even without the script.
func lastingLink(at string) string { return "/session?" + url.Values{"at": {at}}.Encode() + "#focus" }

// linkToDay lists the sessions of the day that a time lies in.
func (s *Server) linkToDay(t time.Time) string {
	day := s.format(time.DateOnly, t)
	return s.link("/", "since", day, "until", day)
}

func (s *Server) format(layout string, t time.Time) string {
	return t.In(s.env.Now().Location()).Format(layout)
}

func withPairs(query url.Values, pairs []any) url.Values {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return query
}
