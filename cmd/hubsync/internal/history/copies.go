package history

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// ResumeFolder is where in the cache folder a transcript is put for an agent that resumes from a file.
const ResumeFolder = "resume"

// findCopies returns the transcripts and the files of records that hold something of a forgotten session.
// It also teaches the set their ids, since another machine publishes only a digest.
func findCopies(ctx context.Context, x *index.Index, set project.Forgotten) (copies []transcript.File, err error) {
	found, err := transcript.List(ctx, x.Roots())
	if err != nil {
		return nil, err
	}
	// A file that cannot be read is reported by the index.
	for _, file := range found.Files {
		_ = file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
			if set.Recognize(e.Session.ID) {
				copies = append(copies, file)
			}
			return false
		})
	}
	for _, file := range found.Others {
		holds := false
		_ = file.Records(ctx, &transcript.Cursor{}, func(_ transcript.Position, record []byte) bool {
			holds = set.Recognize(sessionOf(record)) || holds
			return true
		})
		if holds {
			copies = append(copies, file)
		}
	}
	return copies, ctx.Err()
}

func sessionOf(record []byte) string { return gjson.GetBytes(record, "session_id").Str }

// removeRecords takes the forgotten sessions' lines out of a trace or a log, and leaves every other byte.
func removeRecords(path string, set project.Forgotten) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var kept []byte
	for line := range bytes.Lines(content) {
		if !set.Has(sessionOf(line)) {
			kept = append(kept, line...)
		}
	}
	if len(kept) == len(content) {
		return nil
	}
	return files.Write(path, kept, 0o600)
}

// removeFetched deletes a transcript that was put here to be resumed, with the folder and the mark of the same name.
func removeFetched(path string) error {
	dir, name := filepath.Split(path)
	stem, _, _ := strings.Cut(name, ".")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if other, _, _ := strings.Cut(entry.Name(), "."); other == stem {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (s *Service) removeOutboxRecords(set project.Forgotten) error {
	if s.hub.Root == "" {
		return nil
	}
	waiting, _, err := records.ReadOutbox(s.hub)
	for _, record := range waiting {
		if set.Has(sessionOf(record.Line)) {
			err = errors.Join(err, record.Drop())
		}
	}
	return err
}
