package lesson

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// storeVersion is the format of every file that a Book keeps or publishes.
const storeVersion = 1

// bookPatience is far longer than another process holds the lock, which it never does while it reads transcripts.
const bookPatience = time.Minute

// Book is the lessons of one machine: what its own sessions taught, what the hub has from other machines, and what
// the user has decided. It needs no hub, and never runs git. It is not safe for concurrent use, and remembers what
// it has read, so a server opens a new one for each request.
type Book struct {
	hub *hub.Hub // has only its Env if there is no hub
	// isAsGiven is false if Open was given a repository that is no hub.
	isAsGiven bool
	// otherHub is the hub's root if it is not the user's own, and otherwise "". It keeps two hubs' lessons apart.
	otherHub string
	fetched  func() state.View

	decided    map[string]*verdict // by the lesson's id; nil until it is read
	decidedErr error
	folded     *folded // nil until it is needed
}

// Open returns the book as it is seen from a hub. With nil it takes the user's hub, if there is one.
func Open(env hub.Env, h *hub.Hub) *Book {
	// The hook takes a repository without a config for a hub if no settings tell it otherwise. Commands do not.
	isPlain := h != nil && !h.Configured && !h.HasConfigFile()
	if h == nil || isPlain {
		h = usersHub(env)
	}
	b := &Book{hub: h, isAsGiven: !isPlain, fetched: sync.OnceValue(func() state.View { return state.Fetched(h) })}
	if users, _ := hub.UserHub(env); b.hasHub() && !files.Same(users, h.MainRoot) {
		b.otherHub = h.MainRoot
	}
	return b
}

// usersHub leaves it to `doctor` and to a session's start to report a hub that is gone or broken.
func usersHub(env hub.Env) *hub.Hub {
	h, _ := hub.LocateUserHub(env)
	if h == nil {
		h, _ = state.WithoutHub(env)
		return h
	}
	h.NoGit = true
	if state.UseFetchedConfig(h) != nil && h.LoadConfig() != nil {
		_ = h.UseConfig(nil)
	}
	return h
}

// own returns a project as the book's hub places it, which may not be the hub that Open was given.
func (b *Book) own(p project.Project) project.Project {
	if !p.IsHub() || p.Root == "" || b.isAsGiven {
		return p
	}
	return project.NewGate(b.hub.Env, b.hub).Place(project.Session{Dir: p.Root})
}

func (b *Book) hasHub() bool { return b.hub.Root != "" }

// path names a file of the book. Without a home folder it is "", which no file has.
func (b *Book) path(name ...string) string {
	if b.hub.DataDir() == "" {
		return ""
	}
	return filepath.Join(b.hub.DataDir(), "lessons", filepath.Join(name...))
}

// prepare makes a folder of the book, which only the user may read.
func (b *Book) prepare(folder ...string) error {
	if b.path() == "" {
		return hint.With(errors.New("this user has no home folder to keep lessons in"), "set HOME")
	}
	if err := files.MkdirAll(b.path(folder...), 0o700); err != nil {
		return hint.With(fmt.Errorf("keep lessons: %w", err), "make %s writable", b.hub.DataDir())
	}
	return nil
}

func (b *Book) lock(ctx context.Context) (unlock func(), err error) {
	if err := b.prepare(); err != nil {
		return nil, err
	}
	return files.Lock(ctx, b.path("lock"), bookPatience)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
