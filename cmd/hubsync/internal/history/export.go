package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// exported is one line of an export. Each has every field, for engines that look at the first lines only.
type exported struct {
	Session string             `json:"session"`
	Agent   string             `json:"agent"`
	Machine string             `json:"machine"`
	Project string             `json:"project"`
	Time    time.Time          `json:"time"`
	Kind    transcript.Kind    `json:"kind"`
	Text    string             `json:"text"`
	At      string             `json:"at"`
	Tool    string             `json:"tool"`
	Outcome transcript.Outcome `json:"outcome"`
	Model   string             `json:"model"`
	index.Spending
}

// exportRequest names sessions by their whole ids, oldest first.
type exportRequest struct {
	IDs    []string     `json:"ids"`
	Filter index.Filter `json:"filter"`
}

// idsInAQuestion keeps a question well below what the channel takes.
const idsInAQuestion = 4000

// Export writes a JSON line for each event of the sessions that List would return. Lines of the
// kind usage come first, one for each reply, so that their sums are those of Cost.
func (s *Service) Export(ctx context.Context, r Request, w io.Writer) ([]hint.Notice, error) {
	listed, err := s.List(ctx, r)
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var here, there []string
	wanted := map[string]bool{}
	for _, session := range slices.Backward(listed.Sessions) {
		wanted[session.ID] = true
		if session.OnPrimary {
			there = append(there, session.ID)
		} else {
			here = append(here, session.ID)
		}
	}
	err = s.exportUsage(ctx, r.Filter, func(id string) bool { return r.Limit == 0 || wanted[id] }, out)
	if err == nil {
		err = s.exportHere(ctx, exportRequest{here, r.Filter}, out)
	}
	for ids := range slices.Chunk(there, idsInAQuestion) {
		if err == nil {
			err = s.stream(ctx, question{Export: &exportRequest{ids, r.Filter}}, out)
		}
	}
	return listed.Warnings, cmp.Or(err, out.Flush())
}

func newLineEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func (s *Service) exportUsage(ctx context.Context, f index.Filter, wanted func(id string) bool, w io.Writer) error {
	replies, _, err := s.replies(ctx, f)
	if err != nil {
		return err
	}
	encoder, table := newLineEncoder(w), index.NewPrices(s.hub.Config.Prices)
	for b := range replies {
		if !wanted(b.session()) {
			continue
		}
		err := encoder.Encode(exported{
			Session: text.Line(b.session()), Agent: b.Agent, Machine: text.Line(b.Machine), Project: text.Line(b.project),
			Time: b.Time.UTC(), Kind: transcript.KindUsage, Model: text.Line(b.Model), Spending: table.Of(b.Reply),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) exportHere(ctx context.Context, r exportRequest, w io.Writer) error {
	byID := map[string]*index.Session{}
	err := s.use(ctx, func(v *index.View) error {
		for _, session := range v.Sessions() {
			byID[session.ID] = session
		}
		return nil
	})
	if err != nil {
		return err
	}
	encoder, gate := newLineEncoder(w), s.access()
	// Forks and earlier versions repeat events.
	written := map[transcript.Key]struct{}{}
	for _, id := range r.IDs {
		session := byID[id]
		if session == nil || !gate.allows(session.Where()) {
			continue
		}
		about := s.describe(gate, session)
		for _, file := range session.Files {
			var writeErr error
			readErr := file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
				_, repeated := written[e.Key]
				if !repeated && e.Kind != transcript.KindUsage && r.Filter.Overlaps(e.Time, e.Time) {
					written[e.Key] = struct{}{}
					writeErr = encoder.Encode(s.exportLine(about, session.Ref(file), file, e))
				}
				return writeErr == nil
			})
			// The list's warnings already name a file that is damaged.
			if _, unopened := errors.AsType[*fs.PathError](readErr); unopened {
				return readErr
			}
			if err := cmp.Or(writeErr, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) exportLine(about Session, ref string, file index.File, e *transcript.Event) exported {
	line := exported{
		Session: about.ID, Agent: about.Agent, Machine: about.Machine, Project: about.Project,
		Time: e.Time, Kind: e.Kind, Text: s.mask(file.WholeText(e)), At: place(ref, e.At.Line),
		Tool: text.Line(e.Hook.Name), Outcome: e.Outcome,
	}
	if e.Call != nil {
		line.Tool = text.Line(e.Call.Tool)
	}
	return line
}
