package lesson

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

// This file learns from the new parts of this machine's transcripts.

const (
	bookmarkFolder = "bookmarks"
	// listingFile has the size and time of each transcript at the last CatchUp, which saves opening its bookmark.
	listingFile = "listing.json"
)

// bookmark is how far one transcript has been read. It is as private as the transcript.
type bookmark struct {
	Reader   int                 `json:"reader"` // the transcript.Version that made the cursor
	Cursor   transcript.Cursor   `json:"cursor"`
	Source   source              `json:"source"`
	Learners map[string]*Learner `json:"learners,omitempty"` // by subagent
}

func (m bookmark) isAllowed(gate *project.Gate) bool {
	return m.Reader > 0 && gate.Allows(m.Source.session(m.Cursor.Session.ID), project.ToUser)
}

func bookmarkOf(f transcript.File) string { return records.ID(filepath.Clean(f.Path)) + ".json" }

// reading is what the new part of one transcript showed.
type reading struct {
	file         transcript.File
	mark         bookmark
	observations []Observation
	barred       bool // the session is excluded or forgotten
	err          error
}

// Learn reads what is new in some transcripts of one session, which started in dir. It is for the end of a turn.
// A file that cannot be read is left to CatchUp, which reports it.
func (b *Book) Learn(ctx context.Context, agent *transcript.Agent, dir string, paths []string) error {
	gate := project.NewGate(b.hub.Env, b.hub)
	var read []reading
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			read = append(read, b.read(ctx, gate, agent.FileAt(path, info.Size()), dir))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	read = usable(read)
	if slices.ContainsFunc(read, func(r reading) bool { return len(r.observations) > 0 }) || !b.isFoldFresh() {
		return b.commit(ctx, read)
	}
	unlock, err := b.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return b.saveBookmarks(project.NewGate(b.hub.Env, b.hub), read)
}

// CatchUp reads what is new in all of this machine's sessions. It returns notices about what it had to skip.
func (b *Book) CatchUp(ctx context.Context) ([]hint.Notice, error) {
	gate := project.NewGate(b.hub.Env, b.hub)
	found, err := b.transcripts(ctx)
	if err = cmp.Or(err, gate.Err()); err != nil {
		return nil, err
	}
	if kept, _ := files.Load[struct{ Barred string }](b.path(storeFile), storeVersion); kept.Barred != b.barred() {
		// The bookmarks must be swept before they are believed.
		if err := b.commit(ctx, nil); err != nil {
			return nil, err
		}
	}
	before, err := files.Load[map[string]string](b.path(listingFile), storeVersion)
	if err != nil {
		return nil, err
	}
	listing, oldest := map[string]string{}, b.hub.Now().Add(-Lifetime)
	changed := slices.DeleteFunc(found.Files, func(f transcript.File) bool {
		name := bookmarkOf(f)
		listing[name] = fmt.Sprint(f.Size, " ", f.ModTime)
		// The real clock stamps files, also where HUBSYNC_NOW has moved hubsync's.
		modified := time.Unix(0, f.ModTime)
		return listing[name] == before[name] || modified.Before(oldest) && time.Since(modified) > Lifetime
	})
	read, err := process.Map(ctx, changed, func(f transcript.File) reading { return b.read(ctx, gate, f, "") })
	if err != nil {
		return nil, err
	}
	for _, r := range read {
		if r.err != nil {
			found.Damage = append(found.Damage, transcript.Unreadable(r.file.Path, r.err))
		}
		if r.err != nil || r.barred {
			delete(listing, bookmarkOf(r.file))
		}
	}
	if err := b.commit(ctx, usable(read)); err != nil {
		return nil, err
	}
	// The agent has deleted these transcripts.
	for name := range before {
		if _, exists := listing[name]; !exists && filepath.IsLocal(name) {
			err = errors.Join(err, unlessAbsent(os.Remove(b.path(bookmarkFolder, name))))
		}
	}
	notices := damageNotices(slices.Concat(found.Damage, b.folded.skipped))
	return notices, errors.Join(err, saveChanged(b.path(listingFile), listing))
}

func (b *Book) transcripts(ctx context.Context) (transcript.Listing, error) {
	return transcript.List(ctx, transcript.Live(b.hub.Env, b.hub.Machine.Name))
}

func damageNotices(damage []records.Damage) []hint.Notice {
	if len(damage) == 0 {
		return nil
	}
	message := "no lesson comes from " + damage[0].String()
	if len(damage) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(damage)-1)
	}
	return []hint.Notice{{Message: message, Next: "look at that file; everything else was read"}}
}

// usable leaves out what failed, and every file of a session that is barred: a subagent may have run elsewhere.
func usable(read []reading) []reading {
	barred := map[string]bool{}
	for _, r := range read {
		if r.barred {
			barred[r.mark.Cursor.Session.ID] = true
		}
	}
	return slices.DeleteFunc(read, func(r reading) bool {
		return r.err != nil || r.mark.Reader == 0 || barred[r.mark.Cursor.Session.ID]
	})
}

// read feeds a transcript's new calls to its learners. dir is where the hook saw the session start, or "".
func (b *Book) read(ctx context.Context, gate *project.Gate, f transcript.File, dir string) reading {
	r := reading{file: f}
	r.mark, r.err = files.Load[bookmark](b.path(bookmarkFolder, bookmarkOf(f)), storeVersion)
	if r.mark.Reader != transcript.Version || !f.Resumes(&r.mark.Cursor) {
		r.mark = bookmark{}
	} else if r.mark.Cursor.Offset == f.Size {
		return reading{file: f}
	}
	if r.err != nil {
		return r
	}
	r.mark.Reader = transcript.Version
	if r.mark.Learners == nil {
		r.mark.Learners = map[string]*Learner{}
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	copiedAt, places := f.FetchedAt(), map[string]*files.Place{}
	locate := func(s *transcript.Session) {
		if r.mark.Source.Dir == "" {
			r.mark.Source = source{Dir: cmp.Or(dir, s.Dir), Remote: s.Remote, HubRoot: b.otherHub}
			r.mark.Source.Project = gate.Place(r.mark.Source.session(s.ID))
		}
		r.barred = !r.mark.isAllowed(gate)
	}
	r.err = f.Read(reading, &r.mark.Cursor, func(e *transcript.Event) {
		if r.barred || e.Kind != transcript.KindResult || e.Call.Tool == "" || e.Origin != "" || e.Time.Before(copiedAt) {
			return
		}
		at, known := places[e.Call.Dir]
		if !known {
			if locate(e.Session); r.barred {
				stop()
				return
			}
			at = placeOfCall(gate, r.mark.Source, e.Session.Dir, e.Call.Dir)
			places[e.Call.Dir] = at
		}
		if at != nil {
			r.feed(e, *at)
		}
	})
	if locate(&r.mark.Cursor.Session); r.barred || errors.Is(r.err, os.ErrNotExist) {
		r.err = nil
	}
	needed := Compact(r.observations)
	r.observations = slices.Concat(needed, lastSuccesses(r.observations, needed))
	return r
}

func (r *reading) feed(e *transcript.Event, at files.Place) {
	learner := cmp.Or(r.mark.Learners[e.Subagent], &Learner{})
	r.mark.Learners[e.Subagent] = learner
	call := e.Call.End(e.Outcome, func() string { return e.Ends(transcript.OutputEndBytes) }).Within(at.Relative)
	origin := Origin{Time: e.Time.UTC(), Session: e.Session.ID, Thread: e.Session.Subagent, Line: e.At.Line}
	origin.Call = uint64(e.Call.Key)
	r.observations = append(r.observations, learner.Feed(call, origin)...)
}

// placeOfCall returns every name that the project's top has for a call that started in cwd. It returns nil for a call
// in an excluded folder or in another repository, which says nothing about this project and may be private.
func placeOfCall(gate *project.Gate, s source, start, cwd string) *files.Place {
	cwd = cmp.Or(cwd, start)
	at := &files.Place{Cwd: cwd}
	here := project.Session{Dir: cwd}
	switch placed := gate.Place(here); {
	case cwd != start && !gate.Allows(here, project.ToUser):
		return nil
	case placed.Key == s.Project.Key:
		at.Roots = namesOf(placed.Root, cwd)
	case cwd != start && !files.Holds(placed.Root, s.Project.Root) && files.Exists(filepath.Join(placed.Root, ".git")):
		return nil
	}
	at.Roots = append(at.Roots, namesOf(s.Project.Root, start)...)
	if start != "" && start != s.Dir && !files.Exists(start) {
		// The agent sees another file system, as from a container.
		at.Roots = append(at.Roots, start)
	}
	return at
}

// namesOf returns a root, whose links are resolved, and the name that it has in the path of a folder below it.
func namesOf(root, below string) []string {
	if root == "" {
		return nil
	}
	for dir := below; !files.Holds(root, below) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Same(dir, root) {
			return []string{root, dir}
		}
	}
	return []string{root}
}

// saveBookmarks does not wait for the disk. A bookmark that a power cut damages only has its file read again.
func (b *Book) saveBookmarks(gate *project.Gate, read []reading) error {
	if err := b.prepare(bookmarkFolder); err != nil {
		return err
	}
	for _, r := range read {
		if !r.mark.isAllowed(gate) {
			continue
		}
		content, err := files.Encode(storeVersion, r.mark)
		if err == nil {
			err = os.WriteFile(b.path(bookmarkFolder, bookmarkOf(r.file)), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
