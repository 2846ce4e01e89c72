package history

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

// readingPatience is how long a search reads new transcripts before it answers from what it has.
const readingPatience = 1500 * time.Millisecond

// hurried returns the service for a question that may be answered before all is read.
func (s *Service) hurried(hurry index.Hurry) *Service {
	if s.CatchUpLater == nil {
		return s
	}
	quick := *s
	quick.hurry, quick.Progress = hurry, nil
	quick.hurry.Until = time.Now()
	if hurry.Session == "" {
		quick.hurry.Until = quick.hurry.Until.Add(readingPatience)
	}
	return &quick
}

// readLater has the rest read, and says that an answer lacks it.
func (s *Service) readLater(unread int64) hint.Notice {
	notice := hint.Notice{
		Message: "these results are incomplete: " + text.Bytes(unread) + " of sessions are still being read",
		Next:    "repeat this in a moment, or run `hubsync sessions list`, which waits until all are read",
	}
	if err := s.CatchUpLater(); err != nil {
		notice.Message = "these results are incomplete: " + text.Bytes(unread) + " of sessions are not read yet"
		notice.Next = "run `hubsync sessions list`, which reads them all"
	}
	return notice
}

// CatchUp does what a question did not wait for: it reads the rest of the transcripts, and gives a silent primary
// all the time that the config allows. It returns at once if another process is doing so.
func (s *Service) CatchUp(ctx context.Context) error {
	unlock, err := files.Lock(ctx, filepath.Join(s.hub.CacheDir(), "index", "catching-up"), 0)
	if errors.Is(err, files.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	read := make(chan error)
	go func() { read <- s.Refresh(ctx) }()
	if s.hasPrimary() && !s.lastCall().Unanswered.IsZero() {
		s.probe(ctx)
	}
	return <-read
}
