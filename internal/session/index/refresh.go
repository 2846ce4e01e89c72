package index

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"hubsync/internal/base/files"
	"hubsync/internal/session/transcript"
)

// commitBytes is how much is read between two commits, and so about how much work a kill can cost.
const commitBytes = 64 << 20

// job is a file to read.
type job struct {
	*transcript.File
	id     int64 // 0 for a new file
	cursor transcript.Cursor
}

// known is a file that the index has.
type known struct {
	id, size, modified int64
	path, session      string
	live               bool
}

// refresh reads what is new. A run that is killed leaves what it committed, and the next goes on from there.
func (v *View) refresh(ctx context.Context) {
	completed := v.withLateOutputs()
	upToDate := v.number("SELECT listing FROM state") == v.listing.checksum && len(completed) == 0
	if upToDate || v.err != nil {
		return
	}
	v.script("PRAGMA cache_size = -16000; BEGIN; UPDATE state SET listing = 0")
	for _, file := range completed {
		// Without its time and its cursor, a file counts as rewritten.
		v.exec("UPDATE files SET modified = 0 WHERE id = ?", file)
		v.exec("DELETE FROM cursors WHERE file = ?", file)
	}
	jobs, dropped := v.plan()
	var done, total, committed int64
	for _, j := range jobs {
		total += j.Size - j.cursor.Offset
	}
	complete := true
	for i, j := range jobs {
		if v.err != nil {
			return
		}
		from := j.cursor.Offset
		read := v.read(ctx, j, func(offset int64) { v.progress(done+min(offset, j.Size)-from, total) })
		complete = complete && read
		done += j.Size - from
		jobs[i] = nil
		if done-committed >= commitBytes {
			v.script("COMMIT; BEGIN")
			committed = done
		}
	}
	if complete {
		v.exec("UPDATE state SET listing = ?", v.listing.checksum)
	}
	v.script("COMMIT")
	v.progress(total, total)
	isGone := func(session string) bool { return v.number("SELECT 1 FROM files WHERE session = ?", session) == 0 }
	if v.mustScrub || slices.ContainsFunc(dropped, isGone) {
		v.scrub()
	}
}

// withLateOutputs returns the files of which a saved output has arrived since they were read.
func (v *View) withLateOutputs() (list []int64) {
	var settled int64 // the file whose other outputs need no look
	for row := range v.rows("SELECT file, output FROM awaited ORDER BY file") {
		file := row.ColumnInt64(0)
		if file == settled {
			continue
		}
		switch output := row.ColumnText(1); {
		case !files.IsDir(filepath.Dir(output)):
			settled = file
		case transcript.HasOutput(output):
			settled = file
			list = append(list, file)
		}
	}
	return list
}

func (v *View) progress(done, total int64) {
	if v.index.Progress != nil {
		v.index.Progress(done, total)
	}
}

// plan drops what is gone, rewritten or forgotten, and returns the files to read, oldest first.
// dropped names the sessions that were forgotten,
// or lost a file of the archive, which another machine may have asked for.
func (v *View) plan() (jobs []*job, dropped []string) {
	var gone, stale []known
	seen := make(map[string]bool, len(v.listing.files))
	for _, file := range v.knownFiles() {
		seen[file.path] = true
		onDisk := v.listing.files[file.path]
		switch {
		case file.session != "" && v.index.forgotten.Has(file.session):
			// Its row stays, so that the file is not read again.
			stale = append(stale, file)
			dropped = append(dropped, file.session)
		case onDisk == nil:
			gone = append(gone, file)
			if !file.live && file.session != "" {
				dropped = append(dropped, file.session)
			}
		case onDisk.Size != file.size || onDisk.ModTime != file.modified:
			j := &job{File: onDisk, id: file.id, cursor: v.storedCursor(file.id)}
			if !onDisk.Resumes(&j.cursor) {
				stale = append(stale, file)
				j.cursor = transcript.Cursor{}
			}
			jobs = append(jobs, j)
		}
	}
	for path, file := range v.listing.files {
		if !seen[path] {
			jobs = append(jobs, &job{File: file})
		}
	}
	for _, file := range gone {
		if file.live {
			// The session's project and work items may have become known since the file was last read.
			v.saveSpending(file.id, file.path)
		}
	}
	v.empty(slices.Concat(gone, stale))
	for _, file := range gone {
		v.exec("DELETE FROM files WHERE id = ?", file.id)
	}
	slices.SortFunc(jobs, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.ModTime, b.ModTime), cmp.Compare(a.Path, b.Path))
	})
	return jobs, dropped
}

func (v *View) knownFiles() (files []known) {
	for row := range v.rows("SELECT id, size, modified, path, session, live FROM files") {
		files = append(files, known{
			id: row.ColumnInt64(0), size: row.ColumnInt64(1), modified: row.ColumnInt64(2),
			path: row.ColumnText(3), session: row.ColumnText(4), live: row.ColumnBool(5),
		})
	}
	return files
}

func (v *View) storedCursor(file int64) (c transcript.Cursor) {
	for row := range v.rows("SELECT cursor FROM cursors WHERE file = ?", file) {
		if json.Unmarshal(row.ColumnRawBlob(0), &c) != nil {
			return transcript.Cursor{}
		}
	}
	return c
}

// empty removes all that was read from some files, but for their rows in files.
func (v *View) empty(files []known) {
	if len(files) == 0 {
		return
	}
	var ids []int64
	for _, file := range files {
		ids = append(ids, file.id)
		v.deleteText(file.id)
		v.exec("DELETE FROM replies WHERE file = ?", file.id)
		v.exec("DELETE FROM cursors WHERE file = ?", file.id)
		v.exec("DELETE FROM awaited WHERE file = ?", file.id)
		v.exec(`UPDATE files SET session = '', title = '', dir = '', remote = '', problem = '' WHERE id = ?`, file.id)
	}
	v.exec("DELETE FROM marks WHERE file IN (SELECT value FROM json_each(?))", jsonList(ids))
	if !slices.ContainsFunc(files, func(file known) bool { return file.session != "" }) {
		return
	}
	v.exec("DELETE FROM calls WHERE file IN (SELECT value FROM json_each(?))", jsonList(ids))
	// Calls that counted for these files pass to the next that has them.
	v.script(`UPDATE files SET calls = 0;
		UPDATE files SET calls = n FROM (
			SELECT first, count(*) AS n FROM (SELECT min(file) AS first FROM calls GROUP BY key) GROUP BY first
		) WHERE id = first`)
}

func (v *View) deleteText(file int64) {
	first, last := rowsOf(file)
	v.exec("DELETE FROM words WHERE rowid BETWEEN ? AND ?", first, last)
	v.exec("DELETE FROM chunks WHERE id BETWEEN ? AND ?", first, last)
}

// jsonList is how a list is passed to SQL.
func jsonList[T int64 | string](list []T) rawText {
	// Such a list cannot fail.
	encoded, _ := json.Marshal(list)
	return encoded
}
