package main

import (
	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/filter"
	"hubsync/internal/hub"
)

// optionalHub is openFolder for commands that need no hub. Without one, h is nil.
func (a *app) optionalHub() (env hub.Env, h *hub.Hub, err error) {
	env, err = systemEnv()
	if err != nil {
		return env, nil, err
	}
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
