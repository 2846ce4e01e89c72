package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// migrate moves the costs that earlier releases kept in the cache folder to the data folder.
// Those of sessions that were seen to expire are in expired-*.json, and the others only in index-*.db.
func (x *Index) migrate(ctx context.Context) error {
	entries, err := os.ReadDir(x.cache)
	if err != nil || x.spending == "" {
		return err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(x.cache, entry.Name())
		switch {
		case strings.HasPrefix(name, "expired-") && filepath.Ext(name) == ".json":
			err = x.migrateExpired(path)
		case strings.HasPrefix(name, "index-") && filepath.Ext(name) == ".db":
			err = x.migrateIndex(ctx, path)
		}
		if err != nil {
			return hint.With(fmt.Errorf("move the costs in %s to the data folder: %w", path, err),
				"make room in %s and make it writable", x.spending)
		}
	}
	return nil
}

func (x *Index) migrateExpired(path string) error {
	ledgers, err := files.Load[[]*Ledger](path, 1)
	if err != nil {
		return err
	}
	if ledgers == nil {
		x.tell(path + " is damaged, so the cost of some cleaned-up sessions is missing; it is kept as " + path + ".damaged")
		return os.Rename(path, path+".damaged")
	}
	for _, l := range ledgers {
		if err := x.saveMigrated(l, ""); err != nil {
			return err
		}
	}
	return os.Remove(path)
}

func (x *Index) migrateIndex(ctx context.Context, path string) error {
	old := &View{db: connect(ctx, path)}
	var err error
	for _, file := range old.knownFiles() {
		// An unchanged transcript of this environment is about to be read again.
		folder := x.liveFolderOf(file.path)
		info, statErr := os.Stat(file.path)
		if !file.live || folder != "" && statErr == nil && info.ModTime().UnixNano() == file.modified {
			continue
		}
		if folder == "" {
			folder = filepath.Dir(filepath.Dir(file.path))
		}
		if l := old.ledgerOfFile(file.id); l != nil && err == nil {
			const query = "SELECT time, item, guessed, 0 FROM marks WHERE session = ? ORDER BY time"
			l.Items = activeItems(old.marks(query, l.Session))
			err = x.saveMigrated(l, folder)
		}
	}
	old.close()
	if err != nil {
		return err
	}
	// What a damaged index gave is all that it can give.
	if old.err != nil && whyAfresh(old.err) == nil {
		return old.err
	}
	return removeDB(path)
}

// saveMigrated flushes the file, because the original is deleted next.
func (x *Index) saveMigrated(l *Ledger, folder string) error {
	if l == nil || len(l.Packed) == 0 || x.forgotten.Has(l.Session) {
		return nil
	}
	content, err := x.encodeSpending(savedLedger{Version: spendingVersion, Folder: folder, Ledger: l})
	if err != nil {
		return err
	}
	return files.Write(x.spendingFile(l.Session, slices.Concat([]byte(folder), l.Packed)), content, 0o600)
}
