package main

import (
	"time"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/filter"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// optionalHub is openFolder for commands that need no hub. Without one, h is nil.
func (a *app) optionalHub() (env hub.Env, h *hub.Hub, err error) {
	env, err = hub.SystemEnv()
	if err != nil {
		return env, nil, err
	}
	env.Version = thisBuild().Version
	h, err = hub.OpenIfAny(a.dir, env)
	if h != nil {
		a.warn(h.Warnings...)
	}
	return env, h, err
}

// openHistory returns the service that knows past sessions.
func (a *app) openHistory(env hub.Env, h *hub.Hub) (*history.Service, error) {
	service, err := history.New(env, h)
	if err != nil {
		return nil, err
	}
	service.Progress = (&indexProgress{app: a, bar: progressBar{w: a.stderr, verb: "indexing"}}).update
	service.Tell = func(news string) { a.progress("%s", news) }
	return service, nil
}

// optionalHistory is optionalHub and openHistory.
func (a *app) optionalHistory() (*history.Service, error) {
	env, h, err := a.optionalHub()
	if err != nil {
		return nil, err
	}
	return a.openHistory(env, h)
}

// openFiltered is optionalHistory for a command with filter flags.
func (a *app) openFiltered(flags *filterFlags) (*history.Service, filter.Filter, error) {
	env, h, err := a.optionalHub()
	if err != nil {
		return nil, filter.Filter{}, err
	}
	parsed, err := flags.parse(env.Now())
	if err != nil {
		return nil, parsed, err
	}
	service, err := a.openHistory(env, h)
	return service, parsed, err
}

// indexProgress tells of a long run: with a bar on a terminal, and elsewhere with a line now and then.
type indexProgress struct {
	*app
	bar  progressBar
	told time.Time
}

func (p *indexProgress) update(done, total int64) {
	const longRunBytes, interval = 20 << 20, 5 * time.Second
	switch {
	case total < longRunBytes:
	case done == total:
		p.bar.remove()
	case isTerminal(p.stderr):
		p.bar.update(done, total)
	case time.Since(p.told) > interval:
		p.progress("indexing sessions: %d%% of %s", done*100/total, text.Bytes(total))
		p.told = time.Now()
	}
}
