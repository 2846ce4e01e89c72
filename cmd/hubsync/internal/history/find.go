package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

// ErrNotFound is in the chain of the error for a session, a subagent or a line that does not exist.
var ErrNotFound = errors.New("not found")

// maxCandidates is how many of the sessions that share a prefix are named.
const maxCandidates = 5

// uniqueBytes of a random id are taken to be unique, which spares the wait for the primary.
const uniqueBytes = 8

// Find returns the one session whose id starts with prefix, here or, unless local is set, on the primary.
func (s *Service) Find(ctx context.Context, prefix string, local bool) (Session, error) {
	return s.find(ctx, prefix, local, func(id string) bool { return id == prefix || len(prefix) >= uniqueBytes })
}

// find does not ask the primary if one session here fits, and is sure to be the one.
func (s *Service) find(ctx context.Context, prefix string, local bool, sure func(id string) bool) (Session, error) {
	found, err := s.findHere(ctx, prefix)
	if err != nil {
		return Session{}, err
	}
	var unasked []hint.Notice
	// A copy that was fetched to be resumed may have gone on at its own machine.
	if len(found) != 1 || !sure(found[0].ID) || found[0].Fetched {
		asker := s
		if len(found) == 0 {
			asker = s.patient()
		}
		var there []candidate
		there, unasked = alsoAsk[[]candidate](ctx, asker, local, question{Find: &prefix})()
		found = joinCandidates(found, slices.DeleteFunc(there, s.access().hides))
	}
	for i, c := range found {
		if c.Fetched {
			found[i].Notices = append(slices.Clone(unasked), hint.Notice{
				Message: "this is the copy from an earlier resume, and the session may have gone on at " + c.Machine,
				Next:    "to get the newest, run `hubsync archive push` there, and repeat this",
			})
		}
	}
	if at := slices.IndexFunc(found, func(c candidate) bool { return c.ID == prefix }); at >= 0 {
		return found[at].Session, nil
	}
	switch {
	case len(found) == 1:
		return found[0].Session, nil
	case len(found) > 1:
		var ids []string
		for _, c := range found[:min(len(found), maxCandidates)] {
			ids = append(ids, c.ID)
		}
		err := fmt.Errorf("%q is ambiguous: several ids start so, such as %s", prefix, strings.Join(ids, ", "))
		return Session{}, hint.With(err, "give more of the id")
	case len(unasked) > 0:
		return Session{}, hint.With(fmt.Errorf("%w; %s", noSession(prefix), unasked[0].Message), "%s", unasked[0].Next)
	}
	return Session{}, noSession(prefix)
}

func noSession(id string) error {
	return hint.With(fmt.Errorf("session %q was %w", text.Cut(id, 80), ErrNotFound),
		"see `hubsync sessions list`; a session of another machine is there once it is archived")
}

func (s *Service) findHere(ctx context.Context, prefix string) (found []candidate, err error) {
	if prefix == "" {
		return nil, hint.With(errors.New("the session's id is empty"), "see `hubsync sessions list`")
	}
	err = s.use(ctx, func(v *index.View) error {
		sessions := v.Find(prefix)
		if len(sessions) == 0 {
			sessions = v.Find(strings.ToLower(prefix))
		}
		gate := s.access()
		sessions = slices.DeleteFunc(sessions, func(s *index.Session) bool { return !gate.allows(s.Where()) })
		found = nil
		for _, session := range sessions[:min(len(sessions), maxCandidates)] {
			found = append(found, s.candidate(gate, session))
		}
		return nil
	})
	return found, err
}

// exactly returns the session with a whole id. One that the audience may not see is not found.
func (s *Service) exactly(v *index.View, id string) (*index.Session, error) {
	// They come in order of id, so it is the first.
	if found := v.Find(id); len(found) > 0 && found[0].ID == id && s.access().allows(found[0].Where()) {
		return found[0], nil
	}
	return nil, noSession(id)
}
