package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
	"hubsync/internal/session/work"
)

// ForgetResult is what a Forget removed.
type ForgetResult struct {
	Files    int           `json:"files"`
	Bytes    int64         `json:"bytes"`
	Warnings []hint.Notice `json:"warnings"` // where a copy may remain
}

// Forget removes every copy and version of a session, with its subagents, side files, work and lines in traces,
// from an archive on this machine and from the primary's, and keeps it out of them for good.
// The agent's own files stay. The id must be whole.
func Forget(ctx context.Context, h *hub.Hub, id string) (ForgetResult, error) {
	result, err := ForgetHere(ctx, h, id)
	if err != nil || h.Root == "" {
		return result, err
	}
	there, err := forgetOnPrimary(ctx, h, id)
	if errors.Is(err, ErrNoChannel) {
		return result, nil // the primary learns of it through the hub
	}
	result.Files += there.Files
	result.Bytes += there.Bytes
	result.Warnings = append(result.Warnings, there.Warnings...)
	return result, hint.With(err, "run `hubsync sessions forget %s` on %s, or here once that can be reached",
		id, h.Config.Primary)
}

// ForgetHere is Forget for the archive on this machine alone. It uses no network.
func ForgetHere(ctx context.Context, h *hub.Hub, id string) (ForgetResult, error) {
	result := ForgetResult{Warnings: []hint.Notice{}}
	if err := checkSessionID(id); err != nil {
		return result, err
	}
	err := cmp.Or(project.Forget(h.Env, id), work.Own(h.Env).Forget(ctx, id))
	if err == nil && h.Root != "" && (h.IsPrimary() || files.Exists(h.ArchivePath())) {
		err = result.forget(ctx, h, id, "")
	}
	return result, err
}

func checkSessionID(id string) error {
	if !transcript.IsID(id) || strings.ContainsAny(id, `/\`) || strings.ContainsFunc(id, unicode.IsSpace) {
		return hint.With(fmt.Errorf("%q is not the id of a session", id), "see the ids with `hubsync sessions list`")
	}
	return nil
}

func forgetOnPrimary(ctx context.Context, h *hub.Hub, id string) (result ForgetResult, err error) {
	c, err := callPrimary(ctx, h, request{Purpose: toForget, Body: []byte(id)})
	if err == nil {
		defer c.close()
		err = c.stream.Result(&result)
	}
	if err != nil {
		return result, fmt.Errorf("the primary's archive may still have the session: %w", err)
	}
	return result, nil
}

// forget works on one machine's folder, or with "" on all.
func (r *ForgetResult) forget(ctx context.Context, h *hub.Hub, id, only string) error {
	a, err := openArchive(ctx, h)
	if err != nil {
		return err
	}
	if a.known.Move != nil {
		r.Warnings = append(r.Warnings, a.known.Move.unfinished())
	}
	// The id is listed first, so that no copy which starts from now on brings the session back.
	if files.Exists(a.dir) {
		if err := store.NoteForgotten(a.dir, only, id); err != nil {
			return cannotWrite(err)
		}
	}
	folders, err := a.foldersOnDisk(only)
	if err != nil || len(folders) == 0 {
		return err
	}
	return a.eachStore(ctx, folders, false, func(machine string, s *store.Store) error {
		return r.remove(ctx, a, machine, s, id)
	})
}

func (r *ForgetResult) remove(ctx context.Context, a *localArchive, machine string, s *store.Store, id string) error {
	if _, err := s.AdoptStrays(ctx); err != nil {
		return cannotWrite(err)
	}
	if err := workStore(a.dir, machine).Forget(ctx, id); err != nil {
		return cannotWrite(err)
	}
	names, err := filesOf(ctx, s, id)
	if err != nil {
		return err
	}
	var removed store.Size
	for _, name := range names {
		entry, _ := s.Entry(name)
		removed = removed.Plus(store.Size{Files: 1, Bytes: entry.Size})
	}
	if err := a.lower(ctx, machine, removed); err != nil {
		return err
	}
	r.Files += removed.Files
	r.Bytes += removed.Bytes
	if err := s.Remove(names); err != nil {
		return cannotWrite(err)
	}
	for _, name := range s.Names() {
		if source.IsTrace(name) {
			if err := r.removeLines(ctx, a, machine, s, name, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeLines takes a session's lines out of a trace.
func (r *ForgetResult) removeLines(
	ctx context.Context, a *localArchive, machine string, s *store.Store, name, id string,
) error {
	file, err := s.Content(name)
	if err != nil {
		return nil // verify reports a file that is missing or damaged
	}
	content, unread := io.ReadAll(file)
	_ = file.Close()
	kept, quoted := content[:0], []byte(strconv.Quote(id))
	for line := range bytes.Lines(content) {
		if !bytes.Contains(line, quoted) {
			kept = append(kept, line...)
		}
	}
	dropped := int64(len(content) - len(kept))
	if dropped == 0 {
		return nil
	} else if unread != nil {
		return hint.With(fmt.Errorf("read %s/%s in the archive: %w", machine, name, unread), "run `hubsync archive verify`")
	}
	if err := a.lower(ctx, machine, store.Size{Bytes: dropped}); err != nil {
		return err
	}
	r.Bytes += dropped
	return cannotWrite(s.Overwrite(name, kept))
}

// lower takes what is about to be removed off a machine's remembered size. It comes before the removal,
// so that a kill cannot make that look like a loss.
func (a *localArchive) lower(ctx context.Context, machine string, by store.Size) error {
	had, err := a.remembered(machine)
	if err != nil {
		return err
	}
	left := had.Minus(by)
	return a.remember(ctx, machine, store.Size{Files: max(left.Files, 0), Bytes: max(left.Bytes, 0)})
}

// filesOf returns a session's files. Some subagents' tell their parent only inside, so each transcript is opened.
func filesOf(ctx context.Context, s *store.Store, id string) ([]string, error) {
	names := s.Names()
	belongs, err := process.Map(ctx, names, func(name string) bool {
		if transcript.NamesSession(name, id) {
			return true
		}
		if !transcript.IsTranscript(name) {
			return false
		}
		// A file that cannot be read is judged by what it gave, and verify reports it.
		session, _ := transcript.Opening(ctx, name, s.Content)
		return session.ID == id
	})
	var files []string
	for i, name := range names {
		if belongs[i] {
			files = append(files, name)
		}
	}
	return files, err
}
