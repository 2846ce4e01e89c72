package work

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const (
	listFile     = "sessions.json"
	listVersion  = 1
	bundleExt    = ".bundle"
	lockPatience = time.Minute
)

// Store is a folder with the newest work of one machine's sessions. A bundle is named by its content and never
// changes, so a reader needs no lock, and sessions in one checkout share it.
type Store struct{ Dir string }

// Own returns the store of this machine's sessions.
func Own(env hub.Env) Store { return Store{filepath.Join(env.DataDir(), "work")} }

// Read returns the work of each session, by its id.
func (s Store) Read() (map[string]Work, error) {
	all, err := files.Load[map[string]Work](filepath.Join(s.Dir, listFile), listVersion)
	if all == nil {
		all = map[string]Work{}
	}
	return all, err
}

// Path returns the file of a bundle.
func (s Store) Path(bundle string) string { return filepath.Join(s.Dir, bundle+bundleExt) }

// Update lets change edit the list and write bundles, and then deletes the bundles that no session needs.
// What change has done is stored even if it fails.
func (s Store) Update(ctx context.Context, change func(all map[string]Work) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := filepath.Join(s.Dir, "lock")
	unlock, err := files.Lock(ctx, lock, lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	_ = os.Chmod(lock, 0o600) // like everything in the archive, where the disk allows it
	all, err := s.Read()
	if err != nil {
		return err
	}
	failure := change(all)
	list := filepath.Join(s.Dir, listFile)
	if err := files.SavePrivate(list, listVersion, all); err != nil {
		return err
	}
	needed := map[string]bool{list: true, lock: true}
	for _, w := range all {
		needed[s.Path(w.Bundle)] = true
	}
	// This also clears away what a killed process has left.
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if path := filepath.Join(s.Dir, entry.Name()); !needed[path] {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return errors.Join(failure, err)
}

// Forget removes a session's work.
func (s Store) Forget(ctx context.Context, id string) error {
	if _, err := os.Stat(s.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.Update(ctx, func(all map[string]Work) error {
		delete(all, id)
		return nil
	})
}
