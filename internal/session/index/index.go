// Package index keeps a private SQLite index of transcripts: their sessions, their words and what their replies cost.
//
// It is a cache. Every Use first brings it up to date, reading only what was appended, and one
// that is damaged or of another version is built afresh. It holds where text is, and not the text.
// Only what was spent is irreplaceable, and that is also saved in the data folder.
package index

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/transcript"
)

// Index says where an index lies and what it covers. It holds nothing open, and is safe for concurrent use.
type Index struct {
	Progress func(done, total int64) // in bytes; may be nil
	Tell     func(news string)       // of what takes long for another reason; may be nil
	Hurry    Hurry

	cache    string // the folder that the index lies in
	spending string // the folder of saved ledgers; "" without a data folder

	live    []transcript.Root // the agents' own folders, which they clean up
	traces  []transcript.Root // what this machine's hooks recorded outside git
	turns   string            // the folder of the fleet's published turn records; "" for none
	archive string            // "" for none

	forgotten project.Forgotten // the sessions to leave out altogether
	gate      *project.Gate     // says whose text may be indexed
	rules     string            // the settings that the gate's answer depends on
}

// Of returns the index of this machine's transcripts and archive. h may be a hub without a Root.
// Call it for each question, since it notes which sessions are forgotten now.
func Of(h *hub.Hub) (*Index, error) {
	if h.CacheDir() == "" {
		return nil, hint.With(errors.New("there is no home folder to keep the index in"), "set HOME or XDG_CACHE_HOME")
	}
	set, err := project.ReadForgotten(h.Env)
	if err != nil {
		return nil, err
	}
	x := &Index{
		cache:     filepath.Join(h.CacheDir(), "index"),
		live:      slices.Concat(transcript.Live(h.Env, h.Machine.Name), transcript.OtherProfiles(h.Env, h.Machine.Name)),
		forgotten: set, gate: project.NewGate(h.Env, h), rules: rulesOf(h),
	}
	if h.DataDir() != "" {
		x.spending = filepath.Join(h.DataDir(), "spending")
	}
	if h.Configured {
		for _, dir := range []string{h.MainPath(hub.SessionsDir), h.SharedPrivate("sessions")} {
			x.traces = append(x.traces, transcript.Root{Machine: h.Machine.Name, Folder: transcript.HubFolder, Dir: dir})
		}
		x.turns = filepath.Join(state.FetchedDir(h), filepath.FromSlash(hub.SignalsDir))
		if !files.IsDir(x.turns) {
			x.turns = h.MainPath(hub.SignalsDir)
		}
	}
	if h.Root != "" && files.IsDir(h.ArchivePath()) {
		x.archive = h.ArchivePath()
	}
	return x, nil
}

func rulesOf(h *hub.Hub) string {
	var guests []string
	for _, machine := range h.Config.Fleet() {
		if machine.Guest {
			guests = append(guests, machine.Name)
		}
	}
	return fmt.Sprintf("%q %q %t", h.Config.Archive.Exclude, guests, h.IsGuest())
}

// Roots returns the folders in which this machine has transcripts, and records that are not in git.
func (x *Index) Roots() []transcript.Root {
	roots, _ := x.roots()
	return roots
}

func (x *Index) roots() ([]transcript.Root, []records.Damage) {
	if x.archive == "" {
		return slices.Concat(x.live, x.traces), nil
	}
	archived, damage := transcript.Archived(x.archive)
	return slices.Concat(x.live, x.traces, archived), damage
}

// View is an index that is up to date, but for what is Unread. It is good only until Use returns.
type View struct {
	Unread int64 // bytes of transcripts; 0 unless the index was in a Hurry
	// Midway is set if Hurry.Stepwise has left some of the awaited files for the next use.
	Midway bool

	*db
	index     *Index
	listing   listing
	mustScrub bool // text was indexed before its session turned out to be withheld
}

// Use brings the index up to date and calls use, during which no other process can use it.
// If the index turns out to be damaged, it is built afresh and use is called a second time.
// A long run takes turns with other processes, so that a question in a hurry need not wait for its end.
func (x *Index) Use(ctx context.Context, use func(*View) error) error {
	turns := *x
	if x.Progress != nil {
		var most int64 // each turn counts only what is left
		turns.Progress = func(done, left int64) {
			most = max(most, left)
			x.Progress(most-left+done, most)
		}
	}
	for {
		used := false
		err := turns.takeTurn(ctx, func(v *View) error {
			if used = v.Unread == 0 || !x.Hurry.Until.IsZero(); used {
				return use(v)
			}
			return nil
		})
		if used || err != nil {
			return err
		}
	}
}

func (x *Index) takeTurn(ctx context.Context, use func(*View) error) error {
	mustStop := x.Hurry.isOver
	if x.Hurry.Until.IsZero() {
		mustStop = x.othersWait(ctx)
	}
	unlock, err := x.lock(ctx)
	if err != nil {
		return x.explain(err)
	}
	defer unlock()
	if err := x.migrate(ctx); err != nil {
		return x.explain(err)
	}
	useErr, dbErr := x.attempt(ctx, mustStop, use)
	if cause := whyAfresh(dbErr); cause != nil {
		x.tell("building the index afresh, because " + cause.Error())
		if err := removeDB(x.path()); err != nil {
			return x.explain(err)
		}
		useErr, dbErr = x.attempt(ctx, mustStop, use)
	}
	if dbErr != nil {
		return x.explain(dbErr)
	}
	return useErr
}

func (x *Index) attempt(ctx context.Context, mustStop func() bool, use func(*View) error) (useErr, dbErr error) {
	v := &View{index: x}
	listed := make(chan error)
	go func() { listed <- v.listing.read(ctx, x) }()
	v.db = openDB(ctx, x.path(), x.rules)
	defer v.close()
	v.fail(<-listed)
	v.refresh(ctx, mustStop)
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
	return hint.With(fmt.Errorf("use the index %s: %w", x.path(), err),
		"make room there and make the folder writable, or set XDG_CACHE_HOME to another")
}

// lock is one for all indexes in the folder, because they share the saved spending.
func (x *Index) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(x.cache, 0o700); err != nil {
		return nil, err
	}
	// Whoever is next holds the queue, so a process that has just had its turn cannot get in before it.
	leaveQueue, err := x.await(ctx, "queue")
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	return x.await(ctx, "lock")
}

func (x *Index) await(ctx context.Context, name string) (unlock func(), err error) {
	path := filepath.Join(x.cache, name)
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	unlock, err = files.Lock(ctx, path, 2*time.Second)
	if !errors.Is(err, files.ErrLocked) {
		return unlock, err
	}
	x.tell("waiting for another hubsync, which is bringing the index up to date")
	return files.Lock(ctx, path, math.MaxInt64)
}

// othersWait returns a function that reports whether this process has had a fair turn, and another is in the queue.
func (x *Index) othersWait(ctx context.Context) func() bool {
	const turn = 300 * time.Millisecond
	var looked time.Time
	waits := false
	return func() bool {
		if looked.IsZero() {
			looked = time.Now()
		}
		if !waits && time.Since(looked) > turn {
			leave, err := files.Lock(ctx, filepath.Join(x.cache, "queue"), 0)
			if looked, waits = time.Now(), errors.Is(err, files.ErrLocked); err == nil {
				leave()
			}
		}
		return waits
	}
}

// path returns the database's file. Other folders to read, as with another CLAUDE_CONFIG_DIR, make another index.
func (x *Index) path() string {
	sum := fnv.New64a()
	fmt.Fprintln(sum, x.archive)
	for _, root := range x.live {
		if root.Profile == "" {
			fmt.Fprintln(sum, root.Dir)
		}
	}
	return filepath.Join(x.cache, fmt.Sprintf("sessions-%x.db", sum.Sum64()))
}
