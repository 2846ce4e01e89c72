package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/index"
)

// These keep an answer to a few thousand tokens.
const (
	usualSessions, mostSessions = 8, 20
	hitsOfASession              = 2
	pageRecords                 = 20
	saidBytes, focusBytes       = 1000, 5000
)

type listInput struct {
	AllProjects bool   `json:"all_projects,omitempty" jsonschema:"look in every project that the user allows"`
	Project     string `json:"project,omitempty" jsonschema:"look in this project instead of the current one"`
	Machine     string `json:"machine,omitempty" jsonschema:"only sessions of this machine"`
	Agent       string `json:"agent,omitempty" jsonschema:"only sessions of this agent: claude, codex, copilot or gemini"`
	Since       string `json:"since,omitempty" jsonschema:"an age such as 7d, or a date such as 2031-03-04"`
	Until       string `json:"until,omitempty" jsonschema:"the last date"`
	Limit       int    `json:"limit,omitempty" jsonschema:"how many sessions: 8 if absent, and at most 20"`
	Offset      int    `json:"offset,omitempty" jsonschema:"how many sessions to skip, for the next page"`
}

type searchInput struct {
	Query string `json:"query" jsonschema:"words that should all occur; also a path, a \"quoted phrase\" or prefix*"`
	Exact bool   `json:"exact,omitempty" jsonschema:"find these very characters, also inside words; slower"`
	listInput
}

func (s *Server) request(in listInput) (history.Request, error) {
	typed := index.TypedFilter{
		Since:    in.Since,
		Until:    in.Until,
		Machines: []string{in.Machine},
		Agents:   []string{in.Agent},
	}
	if !in.AllProjects {
		typed.Projects = []string{in.Project}
	}
	parsed, err := typed.Parse(s.Env.Now())
	limit := min(cmp.Or(max(in.Limit, 0), usualSessions), mostSessions)
	return history.Request{
		Filter: parsed, OwnProject: !in.AllProjects && len(parsed.Projects) == 0, Without: s.asking,
		Offset: max(in.Offset, 0), Limit: limit, Quick: true,
	}, err
}

func (s *Server) list(ctx context.Context, in listInput) (string, error) {
	request, err := s.request(in)
	if err != nil {
		return "", err
	}
	results, err := s.History.List(ctx, request)
	return s.describe(request, results), err
}

func (s *Server) search(ctx context.Context, in searchInput) (string, error) {
	request, err := s.request(in.listInput)
	if err != nil {
		return "", err
	}
	request.Query = in.Query
	if in.Exact {
		request.Mode = index.ByExactText
	}
	results, err := s.History.Search(ctx, request)
	if err != nil || results.Total > 0 || results.Unread > 0 || in.Exact || len(strings.Fields(in.Query)) < 2 {
		return s.describe(request, results), err
	}
	// Models ask in whole sentences, of which no session has every word.
	request.Mode = index.BySomeWords
	partial, err := s.History.Search(ctx, request)
	if partial.Total == 0 {
		return s.describe(request, results), err
	}
	return "No session has all the words. These are the best partial matches.\n" + s.describe(request, partial), err
}

// describeScope says where a search has looked, so that the model does not take an empty answer for the whole truth.
func (s *Server) describeScope(request history.Request) string {
	const private = " Other projects that are not listed in the hub are private, unless the user starts " +
		"`hubsync mcp --all-projects`."
	switch {
	case request.OwnProject:
		return fmt.Sprintf("in the project %q. Set all_projects to look in the others too.", s.Project)
	case len(request.Filter.Projects) > 0 && s.AllProjects:
		return fmt.Sprintf("in the project %q.", request.Filter.Projects[0])
	case len(request.Filter.Projects) > 0:
		return fmt.Sprintf("in the project %q.", request.Filter.Projects[0]) + private
	case s.AllProjects:
		return "in all projects."
	}
	return "in this project and the listed ones." + private
}

func (s *Server) describe(request history.Request, results history.Results) string {
	answer := text.Count(results.Total, "session") + " " + s.describeScope(request) + "\n"
	var quoted strings.Builder
	for _, session := range results.Sessions {
		fmt.Fprintf(&quoted, "%s\n  %s · id %s\n", session.Heading(), session.Facts(), session.ID)
		for _, hit := range session.Hits[:min(len(session.Hits), hitsOfASession)] {
			fmt.Fprintf(&quoted, "  %s %s%s: %s\n", hit.At, hit.Kind, whereInText(hit), hit.Text)
		}
	}
	if quoted.Len() > 0 {
		answer += asData(quoted.String()) + "To read one, pass its id or a hit's ID:LINE to show_session.\n"
	}
	if next := request.Offset + len(results.Sessions); next < results.Total {
		answer += fmt.Sprintf("For more, repeat the call with offset %d.\n", next)
	}
	return withWarnings(answer, results.Warnings)
}

// whereInText saves paging through a long output to reach the match.
func whereInText(hit history.Hit) string {
	if hit.Offset <= focusBytes/2 {
		return ""
	}
	return fmt.Sprintf(" (text_from %d)", hit.Offset-focusBytes/2)
}

type showInput struct {
	ID       string `json:"id" jsonschema:"a session's id or the start of it, or a place such as ID:LINE"`
	From     int    `json:"from,omitempty" jsonschema:"the record to start at, for another page"`
	TextFrom int    `json:"text_from,omitempty" jsonschema:"bytes to skip of the long text at LINE, to read on in it"`
}

func (s *Server) show(ctx context.Context, in showInput) (string, error) {
	page, err := s.History.Show(ctx, history.PageRequest{
		Place: in.ID, From: in.From, Count: pageRecords, FocusFrom: in.TextFrom,
		SaidBytes: saidBytes, ToolBytes: saidBytes, FocusBytes: focusBytes,
	})
	if err != nil {
		return "", err
	}
	if s.asking != "" && page.Session.ID == s.asking {
		return "", errors.New("that is the current session, which these tools leave out")
	}
	var quoted strings.Builder
	printer := history.NewPrinter(&quoted, history.Style{})
	printer.Header(page)
	printer.Entries(page.Entries)
	if page.Next == 0 {
		printer.Subagents(page.Subagents[:min(len(page.Subagents), mostSessions)])
	}
	if err := printer.Flush(); err != nil {
		return "", err
	}
	answer := asData(quoted.String()) +
		fmt.Sprintf("The margin has each entry's line. To unfold one, pass %s:LINE as the id.\n", page.Ref)
	for _, entry := range page.Entries {
		if entry.Focus && entry.TextCut+entry.OutputCut > 0 {
			// A text is cut between words, a little before its limit.
			answer += fmt.Sprintf("To read on at line %d, repeat the call with text_from %d.\n",
				entry.Line, max(in.TextFrom, 0)+focusBytes-100)
		}
	}
	if page.Next > 0 {
		answer += fmt.Sprintf("It has %d records. For more, repeat the call with from %d.\n", page.Records, page.Next)
	}
	return withWarnings(answer, page.Warnings), nil
}

type lessonsInput struct {
	Project string `json:"project,omitempty" jsonschema:"this project instead of the current one"`
	Offset  int    `json:"offset,omitempty" jsonschema:"how many lessons to skip"`
}

// lessons answers with the brief. That needs no marking as data: it has the user's words, and hubsync's own
// sentences around checked names.
func (s *Server) lessons(_ context.Context, in lessonsInput) (string, error) {
	book, name := lesson.Open(s.Env, s.History.Hub()), cmp.Or(in.Project, s.Project)
	here := project.NewGate(s.Env, s.History.Hub()).Place(project.Session{Dir: s.Dir})
	if name == s.Project {
		here.Name = name // that of a private project may have been lengthened to tell it from another's
	}
	entries, err := book.BriefNamed(here, name, s.AllProjects)
	if len(entries) == 0 && err != nil {
		return "", err
	}
	answer := fmt.Sprintf("%s for the project %q.\n\n", text.Count(len(entries), "lesson"), name)
	return answer + lesson.Tell(entries[min(max(in.Offset, 0), len(entries)):]), nil
}
