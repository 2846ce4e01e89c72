package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"hubsync/internal/session/transcript"
)

// version changes with the schema, with what a word is, and with what transcripts are read as.
const version = 5000 + transcript.Version

const schema = `
CREATE TABLE state (
	listing INTEGER NOT NULL,  -- a checksum of the files that the index is up to date with
	rules TEXT NOT NULL        -- the settings by which sessions were withheld
);

CREATE TABLE files (
	id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, size INTEGER, modified INTEGER,
	session TEXT NOT NULL DEFAULT '',  -- empty for a file without events, or of a forgotten session
	subagent TEXT, agent TEXT, machine TEXT, live INTEGER, title TEXT, dir TEXT, remote TEXT,
	start INTEGER, end INTEGER, lines INTEGER,
	named INTEGER, moved TEXT, opening INTEGER, imported INTEGER,  -- these and the next are as in transcript.Session
	segment TEXT, base TEXT, base_bytes INTEGER,
	calls INTEGER NOT NULL DEFAULT 0,  -- those that no earlier file has
	withheld INTEGER NOT NULL DEFAULT 0,  -- its text is left out, and only its cost counts
	problem TEXT
);
CREATE INDEX files_by_session ON files (session);
CREATE INDEX files_by_opening ON files (opening);
CREATE INDEX files_by_place ON files (dir, machine, remote);
CREATE INDEX files_with_problems ON files (problem) WHERE problem != '';
CREATE TABLE cursors (file INTEGER PRIMARY KEY, cursor BLOB, sum INTEGER);  -- the sum is of the bytes before it
-- The saved outputs that a file names, and that were missing when it was read.
CREATE TABLE awaited (file INTEGER, output TEXT, PRIMARY KEY (file, output)) WITHOUT ROWID;

-- The text stays in the transcripts. A chunk lists some records of one, and has a row of words for each class of text.
CREATE TABLE chunks (id INTEGER PRIMARY KEY, records BLOB);
CREATE VIRTUAL TABLE words USING fts5 (text, content='', contentless_delete=1, tokenize='ascii');
INSERT INTO words (words, rank) VALUES ('hashsize', 8388608);

CREATE TABLE calls (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
CREATE TABLE replies (file INTEGER, packed BLOB);
CREATE INDEX replies_by_file ON replies (file);

-- From this time on, a session was known to be in this project or to work on this item.
-- The mark of a turn's record has the time at which that turn ended.
CREATE TABLE marks (file INTEGER, session TEXT, time INTEGER, project TEXT, item TEXT, guessed INTEGER, turn INTEGER);
CREATE INDEX marks_by_session ON marks (session);
`

// These have the index built afresh, as damage does.
var (
	errOutdated   = errors.New("another version of hubsync made it")
	errOtherRules = errors.New("the excluded folders or the guests have changed")
)

// db is a connection that keeps its first error, after which it does nothing. Check err before trusting a result.
type db struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	err      error
}

// connect uses SQLite's plain journal: the index's lock admits one process at a time, so WAL would gain nothing.
func connect(ctx context.Context, path string) *db {
	d := &db{prepared: map[string]*sqlite3.Stmt{}}
	d.err = createPrivate(path)
	if d.err != nil {
		return d
	}
	d.conn, d.err = sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if d.err != nil {
		return d
	}
	d.conn.SetInterrupt(ctx)
	d.fail(fts5.Register(d.conn))
	return d
}

// openDB creates the tables of a new index, and checks that an existing one can be used.
func openDB(ctx context.Context, path, rules string) *db {
	d := connect(ctx, path)
	switch found := d.number("PRAGMA user_version"); {
	case d.err != nil:
	case found == version:
		if d.number("SELECT rules = ? FROM state", rules) == 0 {
			d.fail(errOtherRules)
		}
	case d.number("SELECT count(*) FROM sqlite_schema") > 0:
		d.fail(errOutdated)
	default:
		d.script("PRAGMA page_size = 16384")
		// With checksums, a damaged page is an error rather than a wrong answer.
		d.fail(d.conn.EnableChecksums("main"))
		d.script(fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d", schema, version))
		d.exec("INSERT INTO state VALUES (0, ?)", rules)
		d.script("COMMIT")
	}
	return d
}

// createPrivate makes sure that a file exists. Left to SQLite or the lock, others could read it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// close rolls back what was not committed.
func (d *db) close() {
	for _, statement := range d.prepared {
		statement.Close()
	}
	d.conn.Close()
}

func removeDB(path string) error {
	// The journal goes first, or SQLite would play it back into the new file.
	for _, name := range []string{path + "-journal", path} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// whyAfresh explains an error that building the index afresh cures, and returns nil for any other.
func whyAfresh(err error) error {
	if errors.Is(err, errOutdated) || errors.Is(err, errOtherRules) {
		return err
	}
	// A missing table is SQLite's generic ERROR.
	for _, damage := range []error{sqlite3.CORRUPT, sqlite3.NOTADB, sqlite3.ERROR, sqlite3.IOERR_DATA} {
		if errors.Is(err, damage) {
			return errors.New("it is damaged")
		}
	}
	return nil
}

func (d *db) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// script runs statements that have no arguments.
func (d *db) script(sql string) {
	if d.err == nil {
		d.err = d.conn.Exec(sql)
	}
}

// rows runs a statement, and yields it at each row of its result. It must not be nested in a run of the same one.
func (d *db) rows(sql string, args ...any) iter.Seq[*sqlite3.Stmt] {
	return func(yield func(*sqlite3.Stmt) bool) {
		statement := d.prepared[sql]
		if statement == nil && d.err == nil {
			statement, _, d.err = d.conn.Prepare(sql)
			d.prepared[sql] = statement
		}
		for i, arg := range args {
			if d.err == nil {
				d.err = bind(statement, i+1, arg)
			}
		}
		if d.err != nil {
			return
		}
		for statement.Step() {
			if !yield(statement) {
				break
			}
		}
		d.fail(statement.Reset())
	}
}

func (d *db) exec(sql string, args ...any) { d.number(sql, args...) }

// number runs a statement to its end, and returns the first column of its last row, or 0.
func (d *db) number(sql string, args ...any) (n int64) {
	for row := range d.rows(sql, args...) {
		n = row.ColumnInt64(0)
	}
	return n
}

// rawText is bound as text without being copied into a string first.
type rawText []byte

func bind(statement *sqlite3.Stmt, at int, arg any) error {
	switch value := arg.(type) {
	case string:
		return statement.BindText(at, value)
	case rawText:
		return statement.BindRawText(at, value)
	case []byte:
		return statement.BindBlob(at, value)
	case int:
		return statement.BindInt(at, value)
	case int64:
		return statement.BindInt64(at, value)
	case bool:
		return statement.BindBool(at, value)
	case time.Time:
		return statement.BindInt64(at, value.UnixMilli())
	}
	return fmt.Errorf("cannot store a %T", arg)
}

func timeIn(row *sqlite3.Stmt, column int) time.Time {
	return time.UnixMilli(row.ColumnInt64(column)).UTC()
}
