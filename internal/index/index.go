// Package index keeps a private SQLite index of transcripts: their sessions, their words and what their replies cost.
//
// It is a cache. Every Use first brings it up to date, reading only what was appended, and one
// that is damaged or of another version is built afresh. It holds where text is, and not the text.
package index

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"time"

	"hubsync/internal/forgotten"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/ondisk"
	"hubsync/internal/transcript"
)

// Index says where an index lies and what it covers. It holds nothing open, and is safe for concurrent use.
type Index struct {
	Progress func(done, total int64) // in bytes; may be nil
	Tell     func(news string)       // of what takes long for another reason; may be nil

	Forgotten []string // the ids of the forgotten sessions

	cache     string            // the folder that the index lies in
	live      []transcript.Root // the agents' own folders, which they clean up
	traces    []transcript.Root // what this machine's hooks recorded
	archive   string            // "" for none
	forgotten forgotten.Set     // the sessions to leave out
}

// Of returns the index of this machine's transcripts and archive. h may be a hub without a Root.
// Call it for each question, since it notes which sessions are forgotten now.
func Of(h *hub.Hub) (*Index, error) {
	if h.CacheDir() == "" {
		return nil, hint.With(errors.New("there is no home folder to keep the index in"), "set HOME or XDG_CACHE_HOME")
	}
	gone, err := forgotten.Read(h.Env)
	if err != nil {
		return nil, err
	}
	x := &Index{cache: filepath.Join(h.CacheDir(), "index"), live: transcript.Live(h.Env, h.Machine.Name), forgotten: gone}
	x.Forgotten = gone.IDs()
	if h.Configured {
		x.traces = []transcript.Root{{Machine: h.Machine.Name, Folder: transcript.HubFolder, Dir: h.MainPath(hub.SessionsDir)}}
	}
	if h.Root != "" && ondisk.IsDir(h.ArchivePath()) {
		x.archive = h.ArchivePath()
	}
	return x, nil
}

// View is an index that is up to date. It is good only until Use returns.
type View struct {
	*db
	index   *Index
	listing listing
}

// Use brings the index up to date and calls use, during which no other process can use it.
// If the index turns out to be damaged, it is built afresh and use is called a second time.
func (x *Index) Use(ctx context.Context, use func(*View) error) error {
	unlock, err := x.lock(ctx)
	if err != nil {
		return x.explain(err)
	}
	defer unlock()
	useErr, dbErr := x.attempt(ctx, use)
	if isDamage(dbErr) {
		x.tell("building the index afresh, because it is damaged or of another version")
		if err := removeDB(x.Path()); err != nil {
			return x.explain(err)
		}
		useErr, dbErr = x.attempt(ctx, use)
	}
	if dbErr != nil {
		return x.explain(dbErr)
	}
	return useErr
}

func (x *Index) attempt(ctx context.Context, use func(*View) error) (useErr, dbErr error) {
	v := &View{index: x}
	listed := make(chan error)
	go func() { listed <- v.listing.read(ctx, x) }()
	v.db = openDB(ctx, x.Path())
	defer v.close()
	v.fail(<-listed)
	v.refresh(ctx)
	if v.err != nil {
		return nil, v.err
	}
	// Without a transaction, SQLite would lock and check the file for every statement. Closing ends it.
	v.script("BEGIN")
	useErr = use(v)
	return useErr, v.err
}

func (x *Index) tell(news string) {
	if x.Tell != nil {
		x.Tell(news)
	}
}

func (x *Index) explain(err error) error {
	if hint.Next(err) != "" {
		return err
	}
	return hint.With(fmt.Errorf("use the index %s: %w", x.Path(), err),
		"make room there and make the folder writable, or set XDG_CACHE_HOME to another")
}

// lock is one for all indexes in the folder, because they share what they know of expired sessions.
func (x *Index) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(x.cache, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(x.cache, "lock")
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	unlock, err = lockfile.Lock(ctx, path, 2*time.Second)
	if !errors.Is(err, lockfile.ErrLocked) {
		return unlock, err
	}
	x.tell("waiting for another hubsync, which is bringing the index up to date")
	return lockfile.Lock(ctx, path, math.MaxInt64)
}

// Path returns the database's file. Other folders to read, as with another CLAUDE_CONFIG_DIR, make another index.
func (x *Index) Path() string { return x.fileFor("index-%x.db", x.archive) }

func (x *Index) fileFor(pattern, archive string) string {
	sum := fnv.New64a()
	fmt.Fprintln(sum, archive)
	for _, root := range x.live {
		fmt.Fprintln(sum, root.Dir)
	}
	return filepath.Join(x.cache, fmt.Sprintf(pattern, sum.Sum64()))
}
