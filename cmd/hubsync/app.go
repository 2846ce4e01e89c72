package main

import (
	"hubsync/internal/hub"
	"io"
)

// app is what every command shares: the global flags and the standard streams.
type app struct {
	dir  string
	json bool

	stdin          io.Reader
	stdout, stderr io.Writer

	started bool // the command line was understood
	printed bool // stdout has its one JSON document
}

// openHub finds the hub, loads its config and passes on the config's warnings.
func (a *app) openHub() (*hub.Hub, error) {
	env, err := hub.SystemEnv()
	if err != nil {
		return nil, err
	}
	h, err := hub.Open(a.dir, env)
	if err != nil {
		return nil, err
	}
	a.warn(h.Warnings...)
	return h, nil
}
