package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/work"
)

// This file keeps sessions' unfinished work. Unlike all else in the archive it is replaced and dropped, so it lies
// apart from the machine's folder, whose size must never fall.

// keepWorkFor is how long a session's entry outlasts its checkout, or its last turn in one that was clean.
const keepWorkFor = 30 * day

func workStore(archive, machine string) work.Store {
	return work.Store{Dir: filepath.Join(archive, store.Bookkeeping, machine, "work")}
}

// WorkRules returns which files of this machine's checkouts stay out of unfinished work.
func WorkRules(h *hub.Hub) work.Rules {
	rules := work.Rules{Skip: hub.StateDir}
	if gate := project.NewGate(h.Env, h); len(h.Config.Archive.Exclude) > 0 {
		rules.Excludes = func(dir string) bool { return !gate.Allows(project.Session{Dir: dir}, project.ToUser) }
	}
	return rules
}

// FindWork returns a session's newest work with its bundle, from this machine's own or from the archive here.
// It returns nil if there is none.
func FindWork(h *hub.Hub, machine, id string) (found *work.Work, bundle []byte, err error) {
	from := work.Own(h.Env)
	if machine != h.Machine.Name {
		from = workStore(h.ArchivePath(), machine)
	}
	all, err := from.Read()
	w, known := all[id]
	if !known || !w.IsValid() {
		return nil, nil, err
	}
	if machine == h.Machine.Name && !mayTravel(project.NewGate(h.Env, h), id, w.Dir) {
		return nil, nil, nil
	}
	if w.Bundle != "" {
		bundle, err = os.ReadFile(from.Path(w.Bundle))
	}
	return &w, bundle, err
}

func mayTravel(gate *project.Gate, id, dir string) bool {
	return gate.Allows(project.Session{ID: id, Dir: dir}, project.ToWork)
}

// captureWork captures the checkouts of the hub's sessions whose turn has ended, and reports whether there were any.
func captureWork(ctx context.Context, h *hub.Hub) (hadTurns bool, err error) {
	turns := slices.DeleteFunc(work.Turns(h.Env), func(turn work.Turn) bool { return turn.Hub != h.MainRoot })
	gate, own, rules := project.NewGate(h.Env, h), work.Own(h.Env), WorkRules(h)
	dirs := map[string]string{}
	for _, turn := range turns {
		if mayTravel(gate, turn.Session, turn.Dir) {
			dirs[turn.Session] = turn.Dir
		}
	}
	if len(dirs) > 0 {
		err = own.Update(ctx, func(all map[string]work.Work) error {
			for id, dir := range dirs {
				w, err := own.Capture(ctx, dir, rules)
				if errors.Is(err, work.ErrNoCheckout) || ctx.Err() != nil {
					continue
				} else if err != nil {
					// Nobody sees this process, so whoever resumes the session is told.
					w.Dir, w.Bundle, w.Withheld = dir, "", "it could not be captured: "+err.Error()
				}
				w.Time = h.Now()
				all[id] = w
				if w.IsFinished() {
					dropFinished(ctx, all, rules, func(other work.Work) bool { return other.Root == w.Root })
				}
			}
			return ctx.Err()
		})
	}
	for _, turn := range turns {
		err = cmp.Or(err, turn.Done())
	}
	return len(turns) > 0, err
}

// dropFinished drops the work of the chosen sessions whose checkout has become clean and pushed.
// What remains says which branch the session was on.
func dropFinished(ctx context.Context, all map[string]work.Work, rules work.Rules, chosen func(work.Work) bool) {
	finished := map[[2]string]*work.Work{}
	for id, w := range all {
		if w.IsFinished() || !chosen(w) {
			continue
		}
		place := [2]string{w.Root, w.Branch}
		if _, asked := finished[place]; !asked {
			finished[place], _ = w.Finished(ctx, rules) // in doubt the work is kept
		}
		if ended := finished[place]; ended != nil {
			all[id] = work.Work{Time: w.Time, Dir: w.Dir, Root: w.Root, Branch: ended.Branch, Head: ended.Head}
		}
	}
}

// refreshWork captures what a killed process has left, and drops the work that the user has finished by hand.
// It names the work that stays on this machine.
func refreshWork(ctx context.Context, h *hub.Hub) (notices []hint.Notice) {
	if !h.HasOtherMachines() {
		return nil
	}
	_, err := captureWork(ctx, h)
	if own := work.Own(h.Env); err == nil && files.IsDir(own.Dir) {
		err = own.Update(ctx, func(all map[string]work.Work) error {
			dropFinished(ctx, all, WorkRules(h), func(w work.Work) bool { return files.IsDir(w.Root) })
			gate := project.NewGate(h.Env, h)
			maps.DeleteFunc(all, func(id string, w work.Work) bool {
				isHidden := gate.Err() == nil && !gate.Allows(project.Session{ID: id, Dir: w.Dir}, project.ToUser)
				return isHidden || (w.IsFinished() || !files.IsDir(w.Root)) && h.Now().Sub(w.Time) > keepWorkFor
			})
			return nil
		})
	}
	if err != nil {
		notices = hint.NoticesOf(fmt.Errorf("capture the sessions' unfinished work: %w", err))
	}
	return append(notices, WithheldWork(h)...)
}

// WithheldWork names this machine's checkouts whose unfinished work does not travel, by their latest session.
func WithheldWork(h *hub.Hub) (notices []hint.Notice) {
	all, _ := work.Own(h.Env).Read() // a push reports a list that cannot be read
	gate, latest := project.NewGate(h.Env, h), map[string]work.Work{}
	for id, w := range all {
		if mayTravel(gate, id, w.Dir) && !w.Time.Before(latest[w.Root].Time) {
			latest[w.Root] = w
		}
	}
	for _, root := range slices.Sorted(maps.Keys(latest)) {
		if w := latest[root]; w.Withheld != "" {
			notices = append(notices, hint.Notice{
				Message: fmt.Sprintf("the unfinished work in %s stays on this machine, because %s", w.Dir, w.Withheld),
				Next:    w.WithheldStep(),
			})
		}
	}
	return notices
}

// copyWork makes the archive's list of the machine's work equal to the machine's own. A session whose new bundle
// cannot be had keeps its earlier work.
func (m *mirror) copyWork(ctx context.Context, src source.Source) {
	held := workStore(m.archive.dir, m.name)
	if !m.tellsWork || len(m.work) == 0 && !files.IsDir(held.Dir) {
		return
	}
	err := held.Update(ctx, func(all map[string]work.Work) (err error) {
		maps.DeleteFunc(all, func(id string, _ work.Work) bool {
			_, offered := m.work[id]
			return !offered
		})
		for id, w := range m.work {
			if !w.IsValid() || slices.Contains(m.rules.Forgotten, id) {
				continue
			}
			failure := m.copyBundle(src, held, w.Bundle)
			if err = cmp.Or(err, failure); failure == nil {
				all[id] = w
			}
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		m.warn(fmt.Sprintf("some unfinished work on %s was not copied: %v", m.name, withoutPath(err)),
			"the next run tries again")
	}
}

func (m *mirror) copyBundle(src source.Source, into work.Store, bundle string) error {
	if bundle == "" || files.Exists(into.Path(bundle)) {
		return nil
	}
	content, err := source.ReadFile(src.Open, source.BundleName(bundle), work.MaxBytes)
	if err != nil {
		return err
	}
	m.result.Bytes += int64(len(content))
	return files.Write(into.Path(bundle), content, 0o600)
}
