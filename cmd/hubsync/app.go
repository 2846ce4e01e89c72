package main

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"hubsync/cmd/hubsync/internal/newest"
	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// app is what every command shares: the global flags and the standard streams.
type app struct {
	dir     string
	json    bool
	logFile string

	stdin          io.Reader
	stdout, stderr io.Writer

	started bool // the command line was understood
	printed bool // stdout has its one JSON document
}

// start runs before every command whose command line was understood.
func (a *app) start(command string) {
	a.started = true
	if a.logFile == "" {
		return
	}
	a.logFile = a.typedPath(a.logFile)
	if schedule.IsJobsLog(a.logFile) {
		// Only the warning is deferred, so that it reaches the log.
		defer a.warn(hint.NoticesOf(schedule.RestoreEnvironment(a.logFile))...)
	}
	log, err := schedule.OpenLog(a.logFile)
	if err != nil {
		// The work matters more than its log.
		a.warn(hint.Notice{
			Message: "cannot write the log: " + err.Error(),
			Next:    "make it writable, or name another with --log",
		})
		return
	}
	a.stdout, a.stderr = log, log
	if env, err := hub.SystemEnv(); err == nil {
		a.progress("--- %s %s", env.Now().Format(time.RFC3339), command)
	}
}

// openHub finds the hub that the command was started in, else the joined one. It loads the
// config and passes on its warnings.
func (a *app) openHub() (*hub.Hub, error) {
	return a.open(func(dir string, env hub.Env) (*hub.Hub, error) {
		h, err := hub.Find(dir, env)
		if err != nil {
			return nil, err
		}
		return h, h.LoadConfig()
	})
}

// openRepository is openHub for commands that need git.
func (a *app) openRepository() (*hub.Hub, error) {
	h, err := a.openHub()
	if err != nil {
		return nil, err
	}
	return h, h.RequireRepository()
}

// openNewest is openRepository with the config as it was last fetched, whatever is checked out.
func (a *app) openNewest(ctx context.Context) (*hub.Hub, error) {
	h, err := a.openRepository()
	if err != nil {
		return nil, err
	}
	_, err = newest.FollowConfig(ctx, h)
	a.warn(hint.NoticesOf(err)...)
	return h, nil
}

// refreshPatience is how long a command waits for news of the fleet that it can do without.
const refreshPatience = 5 * time.Second

// refreshJoined fetches a joined hub. Nobody pulls there by hand, so a machine that has just joined would stay unknown.
func refreshJoined(ctx context.Context, h *hub.Hub) {
	if !setup.IsJoined(ctx, h) {
		return
	}
	// Neither a slow remote nor one that is away may be recorded as a failed sync.
	// So this cancels rather than sets a deadline, and checks the remote before it fetches.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(refreshPatience, cancel).Stop()
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return
	}
	defer syncer.Close()
	if syncer.CheckRemote(ctx) == nil {
		_ = syncer.Fetch(ctx) // status and doctor tell of a failure
	}
}

// followFleet gives the hub the newest config that can be had.
func (a *app) followFleet(ctx context.Context, h *hub.Hub) {
	refreshJoined(ctx, h)
	_, err := newest.FollowConfig(ctx, h)
	a.warn(hint.NoticesOf(err)...)
}

// openForTransfer is openHub for commands that call other machines. A joined hub first learns where those are now.
func (a *app) openForTransfer(ctx context.Context) (*hub.Hub, error) {
	h, err := a.openHub()
	if err == nil && setup.IsJoined(ctx, h) {
		a.followFleet(ctx, h)
	}
	return h, err
}

// openFolder is openHub for commands that can also read a copy of a hub without git.
func (a *app) openFolder() (*hub.Hub, error) { return a.open(hub.OpenFolder) }

// locateHub is openHub for commands that must cope with a broken config. It does not load it.
func (a *app) locateHub() (*hub.Hub, error) { return a.open(hub.Find) }

func (a *app) open(open func(string, hub.Env) (*hub.Hub, error)) (*hub.Hub, error) {
	env, err := systemEnv()
	if err != nil {
		return nil, err
	}
	h, err := open(a.dir, env)
	if err != nil {
		return nil, err
	}
	a.warn(h.Warnings...)
	return h, nil
}

// typedPath returns a path from the command line as it is meant: a relative one starts at the folder of -C.
func (a *app) typedPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.dir, path)
}

// nameHub says where the hub is if the command was started outside it, since next steps name files there.
func (a *app) nameHub(h *hub.Hub) {
	here, err := hub.Locate(a.dir, h.Env)
	elsewhere := err != nil || here.Root != h.Root
	if elsewhere && !a.json {
		newScreen(a.stdout).line("The hub is in %s", h.Root)
	}
}

// systemEnv is this machine, as a command that may publish sees it.
func systemEnv() (hub.Env, error) {
	env, err := hub.SystemEnv()
	env.Version = thisBuild().Version
	return env, err
}
