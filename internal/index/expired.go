package index

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/ondisk"
	"hubsync/internal/records"
	"hubsync/internal/stored"
)

// Agents delete their transcripts after some weeks, and not every machine has an archive. What such
// sessions consumed is kept in a file beside the index, so that it also outlasts building that afresh.
const (
	expiredPattern = "expired-%x.json"
	expiredVersion = 1
)

func (v *View) expiredFile() string { return v.index.fileFor(expiredPattern, "") }

func (v *View) expired() []*Ledger {
	ledgers, err := stored.Read[[]*Ledger](v.expiredFile(), expiredVersion)
	v.fail(err)
	if ledgers == nil && ondisk.Exists(v.expiredFile()) {
		const cause = "is damaged, so the cost of sessions that were cleaned up is missing"
		damage := records.Damage{Position: records.Position{File: v.expiredFile()}, Cause: cause}
		v.listing.damage = append(v.listing.damage, damage)
	}
	return v.index.withoutForgotten(ledgers)
}

func (x *Index) withoutForgotten(ledgers []*Ledger) []*Ledger {
	return slices.DeleteFunc(ledgers, func(l *Ledger) bool { return l == nil || x.forgotten.Has(l.Session) })
}

// keepExpired saves the replies of live files that are gone, unless the archive has all of the file.
// If they turn up elsewhere, each still counts once.
func (v *View) keepExpired(gone []known) {
	if len(gone) == 0 {
		return
	}
	archivedSizes := map[string]int64{}
	for _, file := range v.listing.files {
		if file.Archived {
			archivedSizes[filepath.Base(file.Path)] = file.Size
		}
	}
	var ledgers []*Ledger
	for _, file := range gone {
		packed := v.appendReplies(nil, file.id)
		if !file.live || len(packed) == 0 || archivedSizes[filepath.Base(file.path)] == file.size {
			continue
		}
		for row := range v.rows(`
			SELECT agent, machine, dir, remote, start, end, (SELECT max(project) FROM marks WHERE session = ?)
			FROM files WHERE id = ?`, file.session, file.id) {
			ledgers = append(ledgers, &Ledger{
				Session: file.session, Agent: row.ColumnText(0), Machine: row.ColumnText(1),
				Dir: row.ColumnText(2), Remote: row.ColumnText(3), Recorded: row.ColumnText(6),
				Start: timeIn(row, 4), End: timeIn(row, 5), Written: time.Unix(0, file.modified),
				Items: v.items(file.session), Packed: packed,
			})
		}
	}
	if len(ledgers) == 0 {
		return
	}
	ledgers = append(v.expired(), ledgers...)
	if v.err == nil {
		v.err = stored.WritePrivate(v.expiredFile(), expiredVersion, ledgers)
	}
}

// Purge removes every trace of the forgotten sessions from the cache folder. Indexes of other folders
// are deleted whole: they cannot be brought up to date from here, and are built afresh on their next use.
func (v *View) Purge() error {
	v.script("COMMIT")
	v.scrub()
	entries, err := os.ReadDir(v.index.cache)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(v.index.cache, entry.Name())
		switch filepath.Ext(path) {
		case ".db":
			if path != v.index.Path() {
				err = removeDB(path)
			}
		case ".json":
			err = v.index.purgeExpired(path)
		}
		if err != nil {
			return fmt.Errorf("remove a forgotten session from the cache: %w", err)
		}
	}
	return nil
}

func (x *Index) purgeExpired(path string) error {
	ledgers, err := stored.Read[[]*Ledger](path, expiredVersion)
	if err != nil {
		return err
	}
	return stored.WritePrivate(path, expiredVersion, x.withoutForgotten(ledgers))
}
