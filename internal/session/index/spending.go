package index

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

// Agents delete their transcripts after some weeks and sometimes rewrite them, and the index is only a cache.
// So the ledger of each live transcript is also saved in the data folder, in a file of its own.
const spendingVersion = 2

// savedLedger is the content of such a file.
type savedLedger struct {
	Version int `json:"version"`
	// Folder is the agent's folder that held the transcript, or "" if that is not known.
	Folder string `json:"folder,omitempty"`
	// Reader is the transcript.Version that read it, or 0 for an earlier release.
	Reader int `json:"reader"`
	*Ledger
}

// spendingName starts with the session's digest, so that forgetting finds the file without reading it.
func spendingName(session string, distinction []byte) string {
	sum := fnv.New64a()
	sum.Write(distinction)
	return fmt.Sprintf("%s-%016x.json", project.ForgottenDigest(session), sum.Sum64())
}

func (x *Index) spendingFile(session string, distinction []byte) string {
	return filepath.Join(x.spending, spendingName(session, distinction))
}

// ledgerOfFile returns what one file's replies consumed, or nil if the file has no session.
func (d *db) ledgerOfFile(file int64) (l *Ledger) {
	const query = `SELECT session, agent, machine, dir, remote, start, end, modified,
		(SELECT max(project) FROM marks WHERE marks.session = files.session) FROM files WHERE id = ? AND session != ''`
	for row := range d.rows(query, file) {
		l = &Ledger{
			Session: row.ColumnText(0), Agent: row.ColumnText(1), Machine: row.ColumnText(2),
			Dir: row.ColumnText(3), Remote: row.ColumnText(4), Start: timeIn(row, 5), End: timeIn(row, 6),
			Written: time.Unix(0, row.ColumnInt64(7)), Recorded: row.ColumnText(8), Packed: d.appendReplies(nil, file),
		}
	}
	return l
}

// saveSpending saves the ledger of a live transcript. A failure is reported, and does not stop a search.
func (v *View) saveSpending(file int64, path string) {
	l := v.ledgerOfFile(file)
	if l == nil || v.err != nil || v.index.spending == "" {
		return
	}
	l.Items = v.items(l.Session)
	l.OtherProfile = slices.ContainsFunc(v.index.live, func(root transcript.Root) bool {
		return root.Profile != "" && files.Holds(root.Dir, path)
	})
	saved := savedLedger{spendingVersion, v.index.liveFolderOf(path), transcript.Version, l}
	if err := v.index.replaceSpending(path, saved); err != nil {
		v.noteDamage(v.index.spending, "cannot be written, so costs go when their transcripts do: "+err.Error())
	}
}

func (x *Index) replaceSpending(path string, saved savedLedger) error {
	file := x.spendingFile(saved.Session, []byte(path))
	earlier, err := readSpending(file)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(saved.Packed) == 0:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDamagedSpending):
	case err != nil:
		return err
	case !saved.hasAllOf(earlier.Ledger):
		// The transcript was rewritten without some replies, so its earlier ledger stays under another name.
		if err := files.Rename(file, x.spendingFile(saved.Session, earlier.Packed)); err != nil {
			return err
		}
	}
	content, err := x.encodeSpending(saved)
	if err != nil {
		return err
	}
	// A flush for each file would double the time of a first index, and the transcript is still there.
	if err := os.WriteFile(file+files.TempSuffix, content, 0o600); err != nil {
		return err
	}
	return files.RenameUnflushed(file+files.TempSuffix, file)
}

// encodeSpending also makes the folder, which only its owner may read.
func (x *Index) encodeSpending(saved savedLedger) ([]byte, error) {
	if err := os.MkdirAll(x.spending, 0o700); err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

var errDamagedSpending = errors.New("it is damaged")

func readSpending(file string) (saved savedLedger, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return saved, err
	}
	intact := json.Unmarshal(content, &saved) == nil && saved.Ledger != nil
	if err := files.CheckVersion(file, saved.Version, spendingVersion); err != nil {
		return saved, err
	}
	if !intact {
		return saved, errDamagedSpending
	}
	return saved, nil
}

func (l *Ledger) hasAllOf(other *Ledger) bool {
	output := map[transcript.Key]int64{}
	for reply := range l.replies() {
		output[reply.Key] = max(output[reply.Key], reply.Output)
	}
	for reply := range other.replies() {
		if most, found := output[reply.Key]; !found || most < reply.Output {
			return false
		}
	}
	return true
}

func (x *Index) liveFolderOf(path string) string {
	for _, root := range x.live {
		if files.Holds(root.Dir, path) {
			return root.Dir
		}
	}
	return ""
}

// withSaved adds the saved ledgers to those of the index, except for the names in current, which it has.
func (v *View) withSaved(ledgers []*Ledger, current map[string]bool) []*Ledger {
	for _, file := range v.spendingFiles() {
		if current[filepath.Base(file)] {
			continue
		}
		saved, err := readSpending(file)
		switch {
		case err != nil:
			v.noteDamage(file, "has the cost of a session that was cleaned up, but cannot be read: "+err.Error())
		case v.index.forgotten.Has(saved.Session), v.index.isOtherProfile(saved.Folder):
		default:
			saved.Outdated = saved.Reader != transcript.Version
			ledgers = append(ledgers, saved.Ledger)
		}
	}
	return ledgers
}

// isOtherProfile reports whether a folder is in use, but not by this environment, as with another CLAUDE_CONFIG_DIR.
func (x *Index) isOtherProfile(folder string) bool {
	return folder != "" && x.liveFolderOf(folder) == "" && files.IsDir(folder)
}

func (v *View) spendingFiles() (files []string) {
	entries, err := os.ReadDir(v.index.spending)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		v.noteDamage(v.index.spending, "has the cost of sessions that were cleaned up, but cannot be read: "+err.Error())
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			files = append(files, filepath.Join(v.index.spending, entry.Name()))
		}
	}
	return files
}

func (v *View) noteDamage(file, cause string) {
	if !slices.ContainsFunc(v.listing.damage, func(d records.Damage) bool { return d.File == file }) {
		v.listing.damage = append(v.listing.damage, records.Damage{Position: records.Position{File: file}, Cause: cause})
	}
}
