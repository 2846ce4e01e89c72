package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"hubsync/archive"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/index"
)

// questionVersion rises when an older primary would misread a question. Fields can be added without that.
const questionVersion = 2

// question is what a machine asks the primary. One of its fields is set, beside the version and the model.
type question struct {
	Version int            `json:"version"`
	Model   *model         `json:"model,omitempty"`   // that the answer goes to
	Select  *Request       `json:"select,omitempty"`  // answered with a selection
	Proofs  *string        `json:"proofs,omitempty"`  // with what shows that one has this session
	Find    *string        `json:"find,omitempty"`    // with the sessions whose id starts so
	Show    *PageRequest   `json:"show,omitempty"`    // with a Page
	Ledgers *index.Filter  `json:"ledgers,omitempty"` // with machineLedgers
	Export  *exportRequest `json:"export,omitempty"`  // with JSON lines
	Fetch   *string        `json:"fetch,omitempty"`   // with the files of this session
	Work    *string        `json:"work,omitempty"`    // with its unfinished work

	// connected is called when the primary's hubsync has taken the question. It may be nil.
	connected func()
}

// Answer is the primary's side of the channel. It only reads, and takes no path from the request.
// The caller gets only the sessions that the gate lets it have.
func Answer(ctx context.Context, h *hub.Hub, caller string, request []byte, answer io.Writer) error {
	s, err := New(h.Env, h)
	if err != nil {
		return err
	}
	var q question
	if err := json.Unmarshal(request, &q); err != nil {
		return fmt.Errorf("read the question: %w", err)
	}
	s.audience = audience{machine: caller, model: q.Model}
	var result any
	switch {
	case q.Version > questionVersion:
		err = errNewerQuestion()
	case q.Select != nil:
		result, err = s.selectHere(ctx, *q.Select)
	case q.Find != nil:
		result, err = s.findHere(ctx, *q.Find)
	case q.Proofs != nil:
		result, err = s.proofsFor(ctx, *q.Proofs)
	case q.Show != nil:
		result, err = s.showHere(ctx, *q.Show)
	case q.Ledgers != nil && q.Version < questionVersion:
		err = hint.With(errors.New("this machine's hubsync cannot read the primary's costs"), "upgrade hubsync here")
	case q.Ledgers != nil:
		result, err = s.ledgersHere(ctx, *q.Ledgers)
	case q.Export != nil:
		return s.exportHere(ctx, *q.Export, answer)
	case q.Work != nil:
		result, err = s.workHere(ctx, *q.Work)
	case q.Fetch != nil:
		return s.sendFiles(ctx, *q.Fetch, answer)
	default:
		err = errNewerQuestion()
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(answer).Encode(result)
}

func errNewerQuestion() error {
	return hint.With(errors.New("the primary's hubsync does not understand the question"), "upgrade hubsync there")
}

// hasPrimary reports whether there is another machine to ask. A guest asks none, since even a query is private.
func (s *Service) hasPrimary() bool {
	return s.hub.Configured && !s.hub.IsPrimary() && !s.hub.IsGuest()
}

// stream copies the primary's answer to w.
func (s *Service) stream(ctx context.Context, q question, w io.Writer) error {
	if !s.hasPrimary() {
		return errors.New("this machine has no primary to ask")
	}
	if err := s.hub.CheckPrimary(); err != nil {
		return err
	}
	q.Version = questionVersion
	if asks := s.audience.model; asks != nil {
		q.Model = &model{Dir: asks.Dir, Key: s.access().own[0].Key, AllProjects: asks.AllProjects}
	}
	request, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return archive.Ask(ctx, s.hub, request, w, q.connected)
}

func ask[T any](ctx context.Context, s *Service, q question) (result T, err error) {
	var answer bytes.Buffer
	if err := s.stream(ctx, q, &answer); err != nil {
		return result, err
	}
	err = json.Unmarshal(answer.Bytes(), &result)
	return result, err
}

func (s *Service) couldNotAsk(err error) hint.Notice {
	notice := hint.Notice{
		Message: fmt.Sprintf("could not ask the primary, %s, so this is only what %s holds: %v",
			s.hub.Config.Primary, s.hub.Machine.Name, err),
		Next: "add --local to leave it out",
	}
	if next := hint.Next(err); next != "" {
		notice.Next = next + "; or " + notice.Next
	}
	return notice
}

// fromPrimary says whose notices these are.
func (s *Service) fromPrimary(notices []hint.Notice) []hint.Notice {
	for i := range notices {
		notices[i].Message = "on " + s.hub.Config.Primary + ": " + notices[i].Message
	}
	return notices
}
