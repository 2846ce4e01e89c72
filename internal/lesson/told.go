package lesson

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

// This file keeps each project's lessons ready to be told, so that the hook reads two small files and folds nothing.

// foldLifetime is how long the stored lessons stand in for a new fold, in which some might have aged. Turns and syncs
// renew them, so it only has to outlast a weekend.
const foldLifetime = 72 * time.Hour

// folded is the lessons of all projects, as they are on this machine. The Project of each is a scope.
type folded struct {
	lessons []rankedLesson
	kept    store
	others  []Observation
	skipped []records.Damage
}

// rankedLesson has a lesson's place in Fold's order, by which a project's lessons and the machine's are merged again.
type rankedLesson struct {
	Learned
	Place int `json:"place"`
}

// sheet is the stored lessons of one scope.
type sheet struct {
	Lessons []rankedLesson `json:"lessons"`
	// Only the sheet of the empty scope has these, and it is written last.
	Time  time.Time `json:"time,omitzero"`
	Basis string    `json:"basis,omitempty"`
}

// maxEvidence is how many of a lesson's failed calls are shown.
const maxEvidence = 5

func (b *Book) fold(kept store, others []Observation, skipped []records.Damage) *folded {
	f := &folded{kept: kept, others: others, skipped: skipped}
	lessons := Fold(slices.Concat(kept.Observations, others), b.hub.Machine.Name, b.hub.Now())
	for place, l := range b.withoutRejected(lessons) {
		l.Evidence = newest(l.Evidence, maxEvidence)
		f.lessons = append(f.lessons, rankedLesson{l, place})
	}
	return f
}

// foldNow makes sure of b.folded. It writes nothing and takes no lock, so the hook can fall back on it.
func (b *Book) foldNow() error {
	if b.folded != nil {
		return nil
	}
	gate := project.NewGate(b.hub.Env, b.hub)
	kept, err := b.loadStore(gate)
	if err != nil {
		return err
	}
	others, skipped := b.received(gate)
	b.folded = b.fold(kept, others, skipped)
	return nil
}

func (b *Book) sheetFolder() string { return "told-" + records.ID(b.otherHub) }

func sheetName(scope string) string { return records.ID(scope) + ".json" }

// basis changes when the hub brings news, or its config changes what counts.
func (b *Book) basis() string {
	parts := append([]string{b.hub.Machine.Name}, b.hub.Config.Archive.Exclude...)
	if b.hasHub() {
		for _, root := range []string{state.FetchedDir(b.hub), b.hub.Root} {
			shared, _ := fs.Glob(os.DirFS(root), learnedDir+"/*") // the pattern is well formed
			for _, name := range append(shared, releasedFile) {
				if info, err := os.Stat(filepath.Join(root, name)); err == nil {
					parts = append(parts, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
				}
			}
		}
	}
	return records.ID(parts...)
}

func (b *Book) saveFolded() error {
	sheets := map[string]sheet{}
	for _, l := range b.folded.lessons {
		name := sheetName(l.Project)
		sheets[name] = sheet{Lessons: append(sheets[name].Lessons, l)}
	}
	machines := sheets[sheetName("")]
	machines.Time, machines.Basis = b.hub.Now(), b.basis()
	delete(sheets, sheetName(""))

	folder := b.sheetFolder()
	err := b.prepare(folder)
	stored, _ := os.ReadDir(b.path(folder)) // prepare has reported why not
	for _, entry := range stored {
		if _, stays := sheets[entry.Name()]; !stays && entry.Name() != sheetName("") {
			err = errors.Join(err, os.Remove(b.path(folder, entry.Name())))
		}
	}
	for name, s := range sheets {
		err = errors.Join(err, saveChanged(b.path(folder, name), s))
	}
	if err != nil {
		return err
	}
	return saveChanged(b.path(folder, sheetName("")), machines)
}

func (b *Book) loadSheet(scope string) sheet {
	// A sheet that cannot be read is not fresh, and the fold that takes its place reports what is wrong.
	s, _ := files.Load[sheet](b.path(b.sheetFolder(), sheetName(scope)), storeVersion)
	return s
}

func (b *Book) isFresh(machines sheet) bool {
	return b.hub.Now().Sub(machines.Time).Abs() < foldLifetime && machines.Basis == b.basis()
}

func (b *Book) isFoldFresh() bool { return b.isFresh(b.loadSheet("")) }

// learnedIn returns the lessons of a scope and of the machine, the most useful first.
func (b *Book) learnedIn(scope string) (lessons []Learned, err error) {
	var ranked []rankedLesson
	if b.folded == nil {
		if machines := b.loadSheet(""); b.isFresh(machines) {
			ranked = slices.Concat(machines.Lessons, b.loadSheet(scope).Lessons)
			slices.SortStableFunc(ranked, func(a, b rankedLesson) int { return a.Place - b.Place })
		} else if err := b.foldNow(); err != nil {
			return nil, err
		}
	}
	if b.folded != nil {
		ranked = b.folded.lessons
	}
	for _, l := range ranked {
		if (l.Project == scope || l.Project == "") && len(l.Mistakes) > 0 {
			lessons = append(lessons, l.Learned)
		}
	}
	return lessons, nil
}
