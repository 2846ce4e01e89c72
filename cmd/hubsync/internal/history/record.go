package history

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/transcript"
)

// IsHubFile reports whether a place names one of the hub's files that reports cite, rather than a session.
func IsHubFile(place string) bool {
	file, _, _ := strings.Cut(place, ":")
	return fs.ValidPath(file) && hub.Within(file, hub.StateDir, hub.QueueDir, hub.PlanningDir) &&
		!hub.Within(file, hub.ArchiveDir)
}

// showHubFile returns a page without a session, whose one entry is the line, or else the whole file.
func (s *Service) showHubFile(at location, r PageRequest) (Page, error) {
	file := at.id + "/" + at.part
	content, err := []byte(nil), fs.ErrNotExist
	// Traces and unshared records are of every project, and no gate has looked at them.
	isPrivate := hub.Within(strings.ToLower(file), hub.SessionsDir, hub.ArchiveDir)
	if s.hub.Root != "" && (s.audience.model == nil || !isPrivate) {
		content, err = fs.ReadFile(state.Fetched(s.hub), file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Page{}, hint.With(fmt.Errorf("%s was %w", file, ErrNotFound), "run `hubsync pull` in the hub, and try again")
	}
	if err != nil {
		return Page{}, err
	}
	cited := strings.TrimRight(string(text.Clean(content)), "\n")
	if at.line > 0 {
		lines := strings.Split(cited, "\n")
		if at.line > len(lines) {
			return Page{}, noLine(file, at.line, len(lines))
		}
		cited = lines[at.line-1]
	}
	entry := Entry{At: text.Line(r.Place), Line: max(at.line, 1), Kind: transcript.KindResult, Focus: true, Tool: "record"}
	reader := pageReader{Service: s, stretch: stretch{PageRequest: r}}
	entry.Output, entry.OutputCut = reader.excerpt(cited, 0, true)
	entry.OutputAt = entry.At
	ref := text.Line(file)
	return Page{Session: Session{Title: ref}, Ref: ref, Entries: []Entry{entry}, From: 1, Records: 1}, nil
}
