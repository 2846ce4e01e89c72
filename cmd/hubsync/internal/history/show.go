package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// PageRequest asks for a stretch of one conversation. That is measured in records: the lines with something to show.
type PageRequest struct {
	Place string `json:"place"`           // ID, or ID/SUBAGENT, with or without :LINE; ID may be a prefix
	From  int    `json:"from,omitempty"`  // the first record, from 1; 0 for the start, or a little before LINE
	Count int    `json:"count,omitempty"` // 0 for 100
	Local bool   `json:"-"`               // do not ask the primary
	// Stepwise is for a reader who goes through the pages in order. The first then comes before a long session has
	// been indexed, and may be Midway.
	Stepwise bool `json:"-"`

	// Texts are cut to so many bytes. 0 leaves them whole.
	SaidBytes  int `json:"said_bytes,omitempty"`  // prompts and replies
	ToolBytes  int `json:"tool_bytes,omitempty"`  // tools' input and output, and prompts that no person typed
	FocusBytes int `json:"focus_bytes,omitempty"` // whatever is at LINE
	// FocusFrom leaves out so many bytes at the start of the text at LINE, to read on in a long one.
	FocusFrom int `json:"focus_from,omitempty"`

	// Detailed adds diffs, the count of copied calls, and each subagent's task and call. Like a Query, whose places
	// the page then lists, it may take reading the whole session.
	Detailed bool       `json:"detailed,omitempty"`
	Query    string     `json:"query,omitempty"`
	Mode     index.Mode `json:"mode,omitempty"`
}

// Page is a stretch of a conversation. That of a file of the hub has a Session without an ID.
type Page struct {
	Session   Session       `json:"session"`
	Ref       string        `json:"ref"` // of the conversation that is shown: the id, or ID/SUBAGENT
	Subagents []Subagent    `json:"subagents,omitempty"`
	Entries   []Entry       `json:"entries"`
	From      int           `json:"from"`           // this page's first record
	Next      int           `json:"next,omitempty"` // the From of the next page; 0 after the last
	Records   int           `json:"records"`        // of the whole conversation
	Warnings  []hint.Notice `json:"warnings,omitempty"`
	// Midway says that the session's end, its counts and its subagents are not all known yet.
	Midway bool `json:"-"`

	CopiedCalls int      `json:"copied_calls,omitempty"` // from the session that this one continues
	Matches     []string `json:"matches,omitempty"`      // the places that hold the query, subagents' included
}

// Subagent is a conversation that a session started.
type Subagent struct {
	Ref      string `json:"ref"`
	Title    string `json:"title,omitempty"`
	CalledAt string `json:"called_at,omitempty"` // the place of the call that started it

	file index.File
}

// Show returns a page. Its time does not depend on where in a session that is, unless the file is compressed.
func (s *Service) Show(ctx context.Context, r PageRequest) (Page, error) {
	at, err := parsePlace(r.Place)
	if err != nil {
		return Page{}, err
	}
	if IsHubFile(r.Place) {
		return s.showHubFile(at, r)
	}
	// A hit of a first search opens without a wait for the other sessions.
	if quick := s.hurried(index.Hurry{Session: at.id, Stepwise: r.Stepwise}); quick != s && len(at.id) >= uniqueBytes {
		if found, err := quick.findHere(ctx, at.id); err == nil && len(found) == 1 && at.part == "" {
			s = quick
		}
	}
	session, err := s.Find(ctx, at.id, r.Local)
	if err != nil {
		return Page{}, err
	}
	page, err := s.showFound(ctx, session, at, r)
	page.Warnings = append(page.Warnings, session.Notices...)
	return page, err
}

func (s *Service) showFound(ctx context.Context, session Session, at location, r PageRequest) (Page, error) {
	r.Place = session.ID + strings.TrimPrefix(strings.TrimSpace(r.Place), at.id)
	if session.OnPrimary {
		return s.showThere(ctx, r)
	}
	page, err := s.showHere(ctx, r)
	// The primary may have a subagent, or lines, that a copy here lacks.
	if errors.Is(err, ErrNotFound) && !r.Local && s.hasPrimary() {
		if fuller, askErr := s.showThere(ctx, r); askErr == nil {
			return fuller, nil
		}
	}
	return page, err
}

func (s *Service) showThere(ctx context.Context, r PageRequest) (Page, error) {
	page, err := ask[Page](ctx, s, question{Show: &r})
	page.Session.OnPrimary, page.Warnings = true, s.fromPrimary(page.Warnings)
	return page, err
}

func (s *Service) showHere(ctx context.Context, r PageRequest) (page Page, err error) {
	at, err := parsePlace(r.Place)
	if err != nil {
		return page, err
	}
	var file index.File
	var records []record
	var session *index.Session
	err = s.use(ctx, func(v *index.View) (err error) {
		session, err = s.exactly(v, at.id)
		if err != nil {
			return err
		}
		file, err = partOf(session, at.part)
		if err != nil {
			return err
		}
		records = recordsOf(v, session.Conversation(file))
		page = Page{
			Session: s.describe(s.access(), session), Ref: text.Line(session.Ref(file)), Records: len(records),
			Warnings: s.skipped(v, func(id string) bool { return id == at.id }), Subagents: s.subagents(session),
			Entries: []Entry{}, Midway: v.Midway,
		}
		if r.Detailed {
			page.CopiedCalls = v.CopiedCalls(session)
		}
		return nil
	})
	if page.Midway && err == nil {
		// Which of several copies is the true one shows only at their ends.
		hasCopies := slices.ContainsFunc(session.Files, func(file index.File) bool { return file.Spare || file.Replaced })
		if hasCopies || len(records) < r.From+2*reachRecords {
			return s.showHere(ctx, r) // which reads on
		}
	}
	if err != nil || len(records) == 0 {
		return page, err
	}
	if last := max(file.Lines+1, records[len(records)-1].Line); at.line > last {
		return page, noLine(page.Ref, at.line, last-1)
	}
	if r.Detailed {
		s.describeSubagents(ctx, session, page.Subagents)
	}
	if r.Query != "" {
		query, err := index.ParseQuery(r.Query, r.Mode)
		if err != nil {
			return page, err
		}
		page.Matches = matchingPlaces(ctx, session, query)
	}
	stretch := newStretch(records, r, at.line)
	if page.Midway {
		// The last calls wait for the next page, since their results may not have been read.
		stretch.end = min(stretch.end, len(records)-reachRecords)
	}
	page.From = stretch.first + 1
	if stretch.end < len(records) {
		page.Next = stretch.end + 1
	}
	for _, part := range stretch.byFile() {
		entries, err := s.entries(ctx, *part.records[0].file, page, part)
		if page.Entries = append(page.Entries, entries...); err != nil {
			return page, err
		}
	}
	return page, nil
}

// record is a line of a conversation that has something to show.
type record struct {
	transcript.Position
	file *index.File
}

func recordsOf(v *index.View, conversation []index.File) (records []record) {
	for _, file := range conversation {
		for _, at := range v.Records(file) {
			if at.Offset < file.Kept {
				records = append(records, record{at, &file})
			}
		}
	}
	return records
}

func noLine(ref string, line, last int) error {
	err := fmt.Errorf("line %d of %s was %w: it ends at line %d", line, ref, ErrNotFound, last)
	return hint.With(err, "leave out the line to see all of it")
}

func partOf(session *index.Session, part string) (index.File, error) {
	// A session whose own file is lost still opens, at its first subagent.
	at := slices.IndexFunc(session.Files, func(file index.File) bool { return part == "" || file.Part == part })
	if at < 0 {
		err := fmt.Errorf("subagent %q of session %s was %w", text.Cut(part, 80), session.ID, ErrNotFound)
		return index.File{}, hint.With(err, "`hubsync sessions show %s` lists them at its end", session.ID)
	}
	return session.Files[at], nil
}

func (s *Service) subagents(session *index.Session) (subagents []Subagent) {
	for _, file := range session.Files {
		if file.Part != "" && !file.Spare && !file.Replaced {
			ref := text.Line(session.Ref(file))
			subagents = append(subagents, Subagent{Ref: ref, Title: s.maskTitle(file.Title), file: file})
		}
	}
	return subagents
}

// stretch is the records of a page.
type stretch struct {
	PageRequest
	records    []record // of the whole conversation
	first, end int
	focus      int // the line to open, or 0
}

func newStretch(records []record, r PageRequest, line int) stretch {
	const usualCount = 100
	count := cmp.Or(max(r.Count, 0), usualCount)
	s := stretch{PageRequest: r, records: records}
	if line > 0 {
		// A line that has nothing to show stands for the next that has.
		at, _ := slices.BinarySearchFunc(records, line, func(p record, line int) int { return p.Line - line })
		at = min(at, len(records)-1)
		s.focus = records[at].Line
		s.first = max(0, at-count/2)
	}
	if r.From > 0 {
		s.first = min(r.From-1, len(records))
	}
	s.end = s.first + min(count, len(records)-s.first)
	return s
}

// byFile cuts the stretch where the conversation goes on in another file. Each part has the records of its own.
func (s stretch) byFile() (parts []stretch) {
	for start, end := 0, 0; start < s.end; start = end {
		for end < len(s.records) && s.records[end].file == s.records[start].file {
			end++
		}
		part := s
		part.records, part.first, part.end = s.records[start:end], max(s.first, start)-start, min(s.end, end)-start
		if part.first < part.end {
			parts = append(parts, part)
		}
	}
	return parts
}

// isRecord is false for a row that only repeats an earlier one, or that was discarded.
func (s stretch) isRecord(offset int64) bool {
	_, found := slices.BinarySearchFunc(s.records, offset, func(r record, at int64) int {
		return cmp.Compare(r.Offset, at)
	})
	return found
}

// offset returns where a record is, counting from the file's first. One past the last lies beyond them all.
func (s stretch) offset(record int) int64 {
	if record >= len(s.records) {
		return s.records[len(s.records)-1].Offset + 1
	}
	return s.records[record].Offset
}
