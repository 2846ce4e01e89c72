package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

const sessionsAtOnce = 25

type sessionsData struct {
	history.Results
	Searched bool
	Opened   string // the place that was pasted, if the one result is that
}

func (s *Server) sessionsPage(r *http.Request, v *view) error {
	chosen, err := s.filterOf(v.Query)
	if err != nil {
		return err
	}
	sessions, err := s.sessions.Reloaded()
	if err != nil {
		return err
	}
	if place := pastedPlace(v.Query.Get("q")); place != "" {
		// What only looks like a place, such as a commit's id, is searched for.
		if page, err := sessions.Show(r.Context(), history.PageRequest{
			Place: place, Count: 1, Local: chosen.Local, SaidBytes: 1, ToolBytes: 1, FocusBytes: 1,
		}); err == nil {
			found := history.Results{Total: 1, Sessions: []history.Session{page.Session}}
			v.Title, v.Data = place, sessionsData{Results: found, Opened: place}
			return nil
		}
	}
	request := history.Request{Filter: chosen, Offset: number(v.Query, "offset"), Limit: sessionsAtOnce, Quick: true}
	if request.Query, request.Mode, _, err = queryOf(v.Query); err != nil {
		return err
	}
	find := sessions.List
	if request.Query != "" {
		find, v.Title = sessions.Search, v.Query.Get("q")
	}
	results, err := find(r.Context(), request)
	v.Data, v.Warnings = sessionsData{Results: results, Searched: request.Query != ""}, results.Warnings
	v.paginate(request.Offset, sessionsAtOnce, results.Total)
	if err == nil && results.Total == 0 {
		return offerProjects(r.Context(), sessions, v)
	}
	return err
}

// typedPlace matches the start of a session's id, with or without a subagent and a line.
var typedPlace = text.Pattern(`^[0-9a-fA-F]{8}[0-9a-fA-F-]*(?:/[\w~-]+)?(?::\d+)?$`)

// pastedPlace returns the place that a query names by itself, in a command or in a link, or else "".
func pastedPlace(typed string) string {
	typed = strings.TrimPrefix(strings.Trim(typed, "` \t"), showCommand)
	if link, err := url.Parse(typed); err == nil && link.Path == "/session" {
		return link.Query().Get("at")
	}
	if typedPlace().MatchString(typed) {
		return typed
	}
	return ""
}

// queryOf reads the search field. The words are "" if it is empty.
func queryOf(form url.Values) (words string, mode index.Mode, query index.Query, err error) {
	words, mode = form.Get("q"), index.Mode(form.Get("mode"))
	if strings.TrimSpace(words) == "" {
		return "", mode, query, nil
	}
	if mode == index.ByWords {
		words = withOpenEnd(words)
	}
	if query, err = index.ParseQuery(words, mode); err != nil {
		err = badRequest{err}
	}
	return words, mode, query, err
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

const maxOffered = 12

// offerProjects lists the projects with the closest names, if the form names one that no session has.
func offerProjects(ctx context.Context, sessions *history.Service, v *view) error {
	typed := strings.ToLower(strings.TrimSpace(v.Query.Get("project")))
	if typed == "" {
		return nil
	}
	all, err := sessions.List(ctx, history.Request{Filter: index.Filter{Local: v.Query.Has("local")}, Quick: true})
	distances := map[string]int{}
	var names []string
	for _, session := range all.Sessions {
		name := strings.ToLower(session.Project)
		if _, seen := distances[session.Project]; seen || name == "" {
			continue
		}
		if typed == name || typed == path.Base(name) {
			return err
		}
		names, distances[session.Project] = append(names, session.Project), 0
		if !strings.Contains(name, typed) {
			distances[session.Project] = levenshtein.ComputeDistance(text.Cut(typed, 100), name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	v.Projects = names[:min(len(names), maxOffered)]
	return err
}
