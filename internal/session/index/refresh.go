package index

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"os"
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
	id     int64
	cursor transcript.Cursor
	// sum is the checksum of the bytes before summed, which an earlier run has read.
	sum     uint32
	summed  int64
	stopped bool // in the middle, to be taken up again
	// whole is set for a file that was stopped before and could not be taken up. It must be read in one go.
	whole bool
}

// known is a file that the index has.
type known struct {
	id, size, modified int64
	path, session      string
	live               bool
}

// refresh reads what is new, until it has to stop. It leaves in Unread how much that spared.
// A run that is killed leaves what it committed, and the next goes on from there.
func (v *View) refresh(ctx context.Context, mustStop func() bool) {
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
	complete, stopped := true, false
	for j := range v.index.Hurry.order(ctx, jobs, total) {
		from, isAwaited := j.cursor.Offset, v.index.Hurry.awaits(j)
		goOn := func(offset int64) bool {
			sofar := done + min(offset, j.Size) - from
			v.progress(sofar, total)
			if isAwaited {
				return !v.index.Hurry.Stepwise || offset-from < stepBytes
			}
			stopped = total-sofar > finishBytes && mustStop()
			return !stopped
		}
		if v.err != nil || stopped || !goOn(from) {
			break
		}
		complete = v.read(ctx, j, goOn) && complete
		stopped = j.stopped && !isAwaited
		if j.stopped {
			done += j.cursor.Offset - from
			v.Midway = v.Midway || isAwaited
			continue
		}
		done += j.Size - from
		j.cursor = transcript.Cursor{}
		if done-committed >= commitBytes {
			v.script("COMMIT; BEGIN")
			committed = done
		}
	}
	if stopped || v.Midway {
		v.Unread = max(total-done, 1)
	} else if complete {
		v.exec("UPDATE state SET listing = ?", v.listing.checksum)
	}
	v.script("COMMIT")
	v.progress(total-v.Unread, total)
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
			j := &job{File: onDisk, id: file.id}
			if !v.resume(j) && file.size > 0 {
				stale = append(stale, file)
				j.whole = file.modified == 0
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
	// Ids follow age, since a call that several files have counts for the one with the lowest.
	for _, j := range jobs {
		if j.id == 0 {
			v.exec("INSERT OR FAIL INTO files (path) VALUES (?)", j.Path)
			j.id = v.conn.LastInsertRowID()
		}
	}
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

// resume gives a job its stored cursor, and reports whether it could: the file must only have grown.
// All of the old part is compared, because a secret may have been overwritten anywhere in it.
func (v *View) resume(j *job) bool {
	for row := range v.rows("SELECT cursor, sum FROM cursors WHERE file = ?", j.id) {
		var c transcript.Cursor
		sum := uint32(row.ColumnInt64(1))
		if json.Unmarshal(row.ColumnRawBlob(0), &c) == nil && j.Resumes(&c) && extendSum(0, j.Path, 0, c.Offset) == sum {
			j.cursor, j.sum, j.summed = c, sum, c.Offset
			return true
		}
	}
	return false
}

// extendSum adds a stretch of a file to a checksum. If that cannot be read, the next comparison fails.
func extendSum(sum uint32, path string, from, to int64) uint32 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	in, block := io.NewSectionReader(file, from, to-from), make([]byte, 32<<10)
	for err == nil {
		var n int
		n, err = in.Read(block)
		sum = crc32.Update(sum, crc32.IEEETable, block[:n])
	}
	return sum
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
		v.exec(`UPDATE files SET session = '', title = '', dir = '', remote = '', moved = '', opening = 0,
			problem = '' WHERE id = ?`, file.id)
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
