package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/history"
	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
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
		schedule.LeaveConsole()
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

// Commands open a hub in three ways: open, openHub and openHistory.

// open finds a hub with find, and passes on the warnings about its config. With hub.Find the config is not
// loaded, which suits commands that must cope with a broken one.
func (a *app) open(find func(string, hub.Env) (*hub.Hub, error)) (*hub.Hub, error) {
	env, err := systemEnv()
	if err != nil {
		return nil, err
	}
	h, err := find(a.dir, env)
	if err != nil {
		return nil, err
	}
	if h != nil {
		a.warn(h.Warnings...)
	}
	return h, nil
}

// need is something that a command asks of its hub.
type need int

const (
	// needGit refuses a hub that is only a folder.
	needGit need = iota
	// needNewestConfig takes the config as it was last fetched, whatever is checked out.
	needNewestConfig
	// needFleet is needNewestConfig after a joined hub has fetched, for commands that call or list other machines.
	needFleet
)

// openHub finds the hub that the command was started in, else the joined one, and loads its config.
func (a *app) openHub(ctx context.Context, needs ...need) (*hub.Hub, error) {
	h, err := a.open(hub.Find)
	if err != nil {
		return nil, err
	}
	if err := h.LoadConfig(); err != nil {
		return nil, err
	}
	a.warn(h.Warnings...)
	if slices.Contains(needs, needGit) {
		if err := h.RequireRepository(); err != nil {
			return nil, err
		}
	}
	if slices.Contains(needs, needFleet) {
		refreshJoined(ctx, h)
	}
	if slices.Contains(needs, needFleet) || slices.Contains(needs, needNewestConfig) {
		_, err := fleet.FollowConfig(ctx, h)
		a.warn(hint.NoticesOf(err)...)
	}
	return h, nil
}

// pastSessions is what commands that read sessions work with. They need no hub.
type pastSessions struct {
	*history.Service
	env    hub.Env
	hub    *hub.Hub // nil if there is none
	filter index.Filter
}

// openHistory also parses the command's filter flags, which are nil if it has none.
func (a *app) openHistory(flags *filterFlags) (past pastSessions, err error) {
	if past.env, err = systemEnv(); err != nil {
		return past, err
	}
	if past.hub, err = a.open(hub.OpenIfAny); err != nil {
		return past, err
	}
	if past.hub != nil && past.hub.Configured {
		// An exclusion counts as soon as it is fetched. If that config is broken, the checkout's stands.
		_ = state.UseFetchedConfig(past.hub)
	}
	if flags != nil {
		if past.filter, err = flags.parse(past.env.Now()); err != nil {
			return past, err
		}
	}
	if past.Service, err = history.New(past.env, past.hub); err != nil {
		return past, err
	}
	past.Progress = (&indexProgress{app: a, bar: progressBar{w: a.stderr, verb: "indexing"}}).update
	past.Tell = func(news string) { a.progress("%s", news) }
	past.CatchUpLater = a.startCatchingUp
	return past, nil
}

// refreshPatience is how long a command waits for news of the fleet that it can do without.
const refreshPatience = 5 * time.Second

// refreshJoined fetches a joined hub. Nobody pulls there by hand, so a machine that has just joined would stay unknown.
func refreshJoined(ctx context.Context, h *hub.Hub) {
	if setup.IsJoined(ctx, h) {
		fetchBriefly(ctx, h)
	}
}

// fetchBriefly gets news of the fleet, if the remote answers soon. It moves none of the user's own refs.
func fetchBriefly(ctx context.Context, h *hub.Hub) {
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
	if !setup.IsJoined(ctx, h) {
		syncer.Unattended()
	}
	if syncer.CheckRemote(ctx) == nil {
		_ = syncer.Fetch(ctx) // status and doctor tell of a failure
	}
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
