package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// This file keeps a primary that is off or far away from holding up what this machine can answer itself.

const (
	// connectPatience is how long a question waits for the primary to take it. The answer may then take its time.
	connectPatience = 1700 * time.Millisecond
	// restAfterSilence is how long the next questions leave such a primary out.
	restAfterSilence = time.Minute
	callVersion      = 1
)

// call is what the cache folder remembers of the last slow attempt to reach the primary.
type call struct {
	Unanswered time.Time     `json:"unanswered,omitzero"`
	Took       time.Duration `json:"took,omitempty"` // to connect, if it answered in the end
}

func (s *Service) callFile() string { return filepath.Join(s.hub.CacheDir(), "primary.json") }

// A record that cannot be read or written only costs a wait, so these two report no error.

func (s *Service) lastCall() call {
	last, _ := files.Load[call](s.callFile(), callVersion)
	return last
}

func (s *Service) noteCall(c call) {
	if c.Unanswered.IsZero() && c.Took < connectPatience/2 {
		_ = os.Remove(s.callFile())
	} else {
		_ = files.SavePrivate(s.callFile(), callVersion, c)
	}
}

var errSilent = hint.With(errors.New("it did not answer in time"), "check that it is on; it is asked again in a minute")

// alsoAsk puts a question to the primary in the background, unless there is none to ask. The function that
// it returns waits for the answer. Without one, that gives the zero value and a notice of why.
func alsoAsk[T any](ctx context.Context, s *Service, local bool, q question) func() (T, []hint.Notice) {
	var result, nothing T
	if local || !s.hasPrimary() {
		return func() (T, []hint.Notice) { return nothing, nil }
	}
	last, start := s.lastCall(), time.Now()
	if since := start.Sub(last.Unanswered); s.CatchUpLater != nil && since >= 0 && since < restAfterSilence {
		return func() (T, []hint.Notice) { return nothing, []hint.Notice{s.couldNotAsk(errSilent)} }
	}
	asking, giveUp := context.WithCancel(ctx)
	connected, done := make(chan struct{}), make(chan error, 1)
	q.connected = func() {
		s.noteCall(call{Took: time.Since(start)})
		close(connected)
	}
	go func() {
		var err error
		result, err = ask[T](asking, s, q)
		done <- err
	}()
	return func() (T, []hint.Notice) {
		defer giveUp()
		// A primary that is known to be slow gets the time that it needs. The least wait lets a finished call show.
		impatience := time.After(max(time.Until(start.Add(max(connectPatience, 2*last.Took))), 10*time.Millisecond))
		if s.CatchUpLater == nil {
			impatience = nil
		}
		var err error
		select {
		case err = <-done:
		case <-connected:
			err = <-done
		case <-impatience:
			s.noteCall(call{Unanswered: time.Now()})
			err = errSilent
			if failed := s.CatchUpLater(); failed != nil {
				err = fmt.Errorf("%w, and it cannot be tried in the background: %w", err, failed)
			}
		}
		if err != nil {
			return nothing, []hint.Notice{s.couldNotAsk(err)}
		}
		return result, nil
	}
}

// probe finds out whether a silent primary is only slow.
func (s *Service) probe(ctx context.Context) {
	start := time.Now()
	q := question{Find: new("/"), connected: func() { s.noteCall(call{Took: time.Since(start)}) }}
	_ = s.stream(ctx, q, io.Discard) // if it stays silent, the record says so already
}

// patient returns the service for a question that is worth little without the primary's answer.
func (s *Service) patient() *Service {
	waiting := *s
	waiting.CatchUpLater = nil
	return &waiting
}
