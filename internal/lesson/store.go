package lesson

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
)

// This file keeps what this machine's sessions showed. The store is bounded, so that the end of a turn costs the
// same however long the history is.

const (
	maxObservations = 5000
	// A success that ends nothing is kept for a while, since the failure before it may be read later: a parallel
	// session's turn has not ended, or another machine has not pushed.
	spareSuccessAge   = 48 * time.Hour
	maxSpareSuccesses = 1000
)

// store is the content of storeFile. The project and the machine of an observation are filled in when it is used,
// because a project can be listed and a machine named long after a session.
type store struct {
	Observations []Observation     `json:"observations"`
	Sessions     map[string]source `json:"sessions"` // by id
	// Barred is a digest of what was excluded and forgotten when the bookmarks were last swept.
	Barred string `json:"barred"`
}

const storeFile = "observations.json"

// source is where a session ran, and what the gate said of it last.
type source struct {
	Dir     string          `json:"dir"`
	Remote  string          `json:"remote,omitempty"`
	Project project.Project `json:"project"`
	HubRoot string          `json:"hub_root,omitempty"`
}

func (s source) session(id string) project.Session {
	return project.Session{ID: id, Dir: s.Dir, Remote: s.Remote}
}

// place asks the gate again. If the folder is gone, or holds another repository by now, what it told before stands.
func (b *Book) place(gate *project.Gate, id string, s source) source {
	session := s.session(id)
	now, wasHere := gate.Place(session), s.HubRoot == b.otherHub
	isAnother := strings.HasPrefix(s.Project.Key, remoteScope) && now.Key != s.Project.Key && !now.IsHub()
	if !isAnother && (files.IsDir(s.Dir) || now.Shared || s.Project.Key == "") {
		s.Project, s.HubRoot = now, b.otherHub
		return s
	}
	if s.Project.IsHub() && !wasHere {
		s.Project = now
		return s
	}
	if name := b.sharedAs(scopeOf(s.Project)); name != "" {
		s.Project.Name, s.Project.Shared = name, true
	} else {
		s.Project.Shared = false
	}
	return s
}

// loadStore returns the store without the sessions that the gate turns away.
func (b *Book) loadStore(gate *project.Gate, added ...reading) (store, error) {
	kept, err := files.Load[store](b.path(storeFile), storeVersion)
	if err = cmp.Or(err, gate.Err()); err != nil {
		return store{}, err
	}
	if kept.Sessions == nil {
		kept.Sessions = map[string]source{}
	}
	for _, r := range added {
		id := r.mark.Cursor.Session.ID
		if _, known := kept.Sessions[id]; !known || r.mark.Cursor.Session.Subagent == "" {
			kept.Sessions[id] = r.mark.Source
		}
		kept.Observations = append(kept.Observations, r.observations...)
	}
	for id, s := range kept.Sessions {
		if gate.Allows(s.session(id), project.ToUser) {
			kept.Sessions[id] = b.place(gate, id, s)
		} else {
			delete(kept.Sessions, id)
		}
	}
	scopes, oldest := scopesOf(kept.Sessions), b.hub.Now().Add(-Lifetime)
	for i := range kept.Observations {
		o := &kept.Observations[i]
		o.Project, o.Machine = scopes[o.Session], b.hub.Machine.Name
	}
	kept.Observations = slices.DeleteFunc(kept.Observations, func(o Observation) bool {
		return o.Project == "" || o.Time.Before(oldest)
	})
	return kept, nil
}

// scopesOf returns each session's scope. Some tools keep their worktrees in a folder of their own, and once such a
// worktree is removed, only its name says whose it was.
func scopesOf(sessions map[string]source) map[string]string {
	scopes, orphans, byName := map[string]string{}, map[string]string{}, map[string][]string{}
	for id, s := range sessions {
		p := s.Project
		scopes[id] = scopeOf(p)
		wasWorktree := p.Name != path.Base(p.Root) || strings.Contains(p.Root, "worktrees/")
		if scopes[id] == folderScope+p.Root && wasWorktree && !files.IsDir(p.Root) {
			orphans[id] = p.Name
		} else if !slices.Contains(byName[p.Name], scopes[id]) {
			byName[p.Name] = append(byName[p.Name], scopes[id])
		}
	}
	for id, name := range orphans {
		if scopes[id] = folderScope + name; len(byName[name]) == 1 {
			scopes[id] = byName[name][0]
		}
	}
	return scopes
}

// shrink drops what no lesson needs. It is given the other machines' observations, since a success here may end one
// of their lessons.
func (s *store) shrink(others []Observation, machine string, now time.Time) {
	needed := slices.DeleteFunc(Compact(slices.Concat(s.Observations, others)), func(o Observation) bool {
		_, isOwn := s.Sessions[o.Session]
		return !isOwn || o.Machine != machine || o.Line == releasedLine
	})
	spare := slices.DeleteFunc(lastSuccesses(s.Observations, needed), func(o Observation) bool {
		return now.Sub(o.Time) > spareSuccessAge
	})
	s.Observations = inOrder(slices.Concat(newest(needed, maxObservations), newest(spare, maxSpareSuccesses)))
	used := map[string]bool{}
	for _, o := range s.Observations {
		used[o.Session] = true
	}
	maps.DeleteFunc(s.Sessions, func(id string, _ source) bool { return !used[id] })
}

// lastSuccesses returns the last success of each thing in each project, in order of time, unless it is among kept.
func lastSuccesses(observations, kept []Observation) (last []Observation) {
	type thing struct {
		mistake toolcall.Mistake
		did     Success
		project string
	}
	keptAt, seen := map[thing]time.Time{}, map[thing]bool{}
	for _, o := range kept {
		if o.Event == Worked {
			keptAt[thing{o.Mistake, o.Did, o.Project}] = o.Time
		}
	}
	for _, o := range slices.Backward(inOrder(observations)) {
		if t := (thing{o.Mistake, o.Did, o.Project}); o.Event == Worked && !seen[t] {
			if seen[t] = true; !keptAt[t].Equal(o.Time) {
				last = append(last, o)
			}
		}
	}
	slices.Reverse(last)
	return last
}

func newest[T any](oldestFirst []T, limit int) []T {
	return oldestFirst[max(len(oldestFirst)-limit, 0):]
}

// Refresh takes in what the hub has received, and removes what forgotten and excluded sessions have left.
// It reads no transcript.
func (b *Book) Refresh(ctx context.Context) error {
	if !files.Exists(b.path(storeFile)) && !b.hasHub() {
		return nil
	}
	return b.commit(ctx, nil)
}

// commit stores what was read. The bookmarks move only afterwards, so a process that is killed leaves calls to be
// read again, and an observation that is made twice counts once.
func (b *Book) commit(ctx context.Context, read []reading) error {
	unlock, err := b.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// A session may have been forgotten while it was read, so this gate is a new one.
	gate := project.NewGate(b.hub.Env, b.hub)
	kept, err := b.loadStore(gate, read...)
	if err != nil {
		return err
	}
	if barred := b.barred(); barred != kept.Barred {
		if err := b.sweep(gate, kept.Barred == ""); err != nil {
			return err
		}
		kept.Barred = barred
	}
	others, skipped := b.received(gate)
	kept.shrink(others, b.hub.Machine.Name, b.hub.Now())
	if err := saveChanged(b.path(storeFile), kept); err != nil {
		return err
	}
	b.folded = b.fold(kept, others, skipped)
	return errors.Join(b.saveFolded(), b.saveBookmarks(gate, read))
}

func (b *Book) barred() string {
	forgotten, _ := project.ReadForgotten(b.hub.Env) // the gate has reported any error
	return records.ID(slices.Concat(b.hub.Config.Archive.Exclude, forgotten.Digests())...)
}

// sweep removes the bookmarks of the sessions that the gate turns away, since a bookmark holds commands.
// Once the store is lost it removes all, so that everything is read again.
func (b *Book) sweep(gate *project.Gate, all bool) error {
	entries, err := os.ReadDir(b.path(bookmarkFolder))
	for _, entry := range entries {
		file := filepath.Join(b.path(bookmarkFolder), entry.Name())
		if mark, _ := files.Load[bookmark](file, storeVersion); all || !mark.isAllowed(gate) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return errors.Join(unlessAbsent(err), unlessAbsent(os.Remove(b.path(listingFile))))
}

// saveChanged leaves a file alone that has the content already, as most do after most turns.
func saveChanged[T any](file string, data T) error {
	content, err := files.Encode(storeVersion, data)
	if err != nil {
		return err
	}
	if before, _ := os.ReadFile(file); slices.Equal(before, content) {
		return nil
	}
	return files.Write(file, content, 0o600)
}
