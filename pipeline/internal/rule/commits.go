package rule

import (
	"context"
	"time"

	"hubsync/internal/base/git"
	"hubsync/internal/hub"
)

// Commits returns the hub's commits of a window, newest first and with their
// paths: those that touch the given paths, or all. A hub without git has none.
func (in *Input) Commits(ctx context.Context, window Window, paths ...string) ([]git.LogEntry, error) {
	if in.Commit == "" {
		return nil, nil
	}
	return in.Git.Log(ctx,
		git.LogRequest{Revisions: []string{in.Commit}, Since: window.Start, Until: window.End, Paths: paths, WithPaths: true})
}

// ItemCommits returns when each of some work items was committed at its path, newest first.
func (in *Input) ItemCommits(ctx context.Context, paths []string) (map[string][]time.Time, error) {
	// More would make the command line too long for some systems.
	const maxArguments = 50
	if len(paths) == 0 {
		return nil, nil
	}
	if len(paths) > maxArguments {
		paths = []string{hub.QueueDir}
	}
	log, err := in.Commits(ctx, Window{End: in.Now}, paths...)
	times := map[string][]time.Time{}
	for _, commit := range log {
		for _, path := range commit.Paths {
			times[path] = append(times[path], commit.Time)
		}
	}
	return times, err
}
