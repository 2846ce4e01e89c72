package index

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

// Purge removes the forgotten sessions from every index in the cache folder, and from the saved spending.
// It builds no index where there is none.
func (x *Index) Purge(ctx context.Context) error {
	if files.Exists(x.cache) {
		if err := x.purgeCache(ctx); err != nil {
			return x.explain(err)
		}
	}
	saved, err := os.ReadDir(x.spending)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	digests := x.forgotten.Digests()
	for _, file := range saved {
		if digest, _, _ := strings.Cut(file.Name(), "-"); slices.Contains(digests, digest) {
			err = errors.Join(err, os.Remove(filepath.Join(x.spending, file.Name())))
		}
	}
	return err
}

func (x *Index) purgeCache(ctx context.Context) error {
	unlock, err := x.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := x.migrate(ctx); err != nil {
		return err
	}
	entries, err := os.ReadDir(x.cache)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(x.cache, entry.Name())
		if filepath.Ext(path) != ".db" {
			continue
		}
		if path == x.path() {
			_, dbErr := x.attempt(ctx, func() bool { return false }, func(v *View) error {
				v.script("COMMIT")
				v.scrub()
				return nil
			})
			if dbErr == nil || ctx.Err() != nil {
				err = errors.Join(err, dbErr)
				continue
			}
		}
		// An index of other folders cannot be brought up to date from here. Its next use builds it afresh.
		err = errors.Join(err, removeDB(path))
	}
	return err
}

// scrub overwrites what was deleted: words stay in the file until their segments are merged and its free pages dropped.
func (v *View) scrub() {
	var sessions []string
	for row := range v.rows("SELECT DISTINCT session FROM marks") {
		if session := row.ColumnText(0); v.index.forgotten.Has(session) {
			sessions = append(sessions, session)
		}
	}
	v.exec("DELETE FROM marks WHERE session IN (SELECT value FROM json_each(?))", jsonList(sessions))
	v.script("INSERT INTO words (words) VALUES ('optimize'); VACUUM")
}
