// Package doctor looks for the ways in which a fleet fails without a word, and says how to mend each.
package doctor

import (
	"context"
	"fmt"
	"sync"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// Check is the outcome of looking at one thing.
type Check struct {
	Name     string        `json:"name"`
	OK       bool          `json:"ok"`
	Fixed    bool          `json:"fixed,omitempty"`
	Problems []hint.Notice `json:"problems"`
}

// Options vary an examination.
type Options struct {
	Fix     bool // mend what is safe to
	Nightly bool // leave out what the nightly has just done for real, and reports itself
}

type (
	problems  = []hint.Notice
	inspector func(context.Context, *hub.Hub) (problems, error)
)

type examination struct {
	name    string
	inspect inspector
	fix     func(context.Context, *hub.Hub) error // nil where a person has to decide
	// byNightly marks what a nightly finds out by doing it.
	byNightly bool
}

func examinations() []examination {
	return []examination{
		{name: "config", inspect: inspectConfig},
		{name: "machine-name", inspect: inspectMachineName},
		{name: "ignored-state", inspect: inspectIgnore, fix: fixIgnore},
		{name: "merge-driver", inspect: inspectMergeDriver, fix: fixMergeDriver},
		{name: "remote", inspect: inspectRemote, byNightly: true},
		{name: "hosts", inspect: inspectHosts, byNightly: true},
		{name: "sync", inspect: inspectSync, byNightly: true},
		{name: "hooks", inspect: inspectHooks, fix: fixHooks},
		{name: "hook-path", inspect: inspectHookPath},
		{name: "stop-hooks", inspect: inspectStopHooks},
		{name: "skills", inspect: inspectSkills},
		{name: "lessons", inspect: inspectLessons},
		{name: "schedule", inspect: inspectSchedule},
		{name: "duplicate-ids", inspect: inspectIDs},
		{name: "conflict-markers", inspect: inspectConflictMarkers},
		{name: "stale-locks", inspect: inspectLocks},
		{name: "quiet-sources", inspect: inspectSources},
		{name: "nightly", inspect: inspectNightly, byNightly: true},
		{name: "disk-space", inspect: inspectDisks},
	}
}

// Examine runs every check, side by side so that one slow host costs its timeout only once.
func Examine(ctx context.Context, h *hub.Hub, options Options) []Check {
	var wanted []examination
	for _, e := range examinations() {
		if !e.byNightly || !options.Nightly {
			wanted = append(wanted, e)
		}
	}
	checks := make([]Check, len(wanted))
	var running sync.WaitGroup
	for i, e := range wanted {
		running.Go(func() { checks[i] = e.run(ctx, h) })
	}
	running.Wait()

	for i, e := range wanted {
		if checks[i].OK || !options.Fix || e.fix == nil {
			continue
		}
		if err := e.fix(ctx, h); err != nil {
			checks[i].Problems = append(checks[i].Problems, hint.NoticeOf(fmt.Errorf("the fix failed: %w", err)))
			continue
		}
		checks[i] = e.run(ctx, h)
		checks[i].Fixed = checks[i].OK
	}
	return checks
}

func (e examination) run(ctx context.Context, h *hub.Hub) Check {
	found, err := e.inspect(ctx, h)
	if err != nil {
		found = append(found, hint.NoticeOf(err))
	}
	return Check{Name: e.name, OK: len(found) == 0, Problems: append(problems{}, found...)}
}

// Failing returns the problems of all checks, each under its check's name.
func Failing(checks []Check) []hint.Notice {
	var failing []hint.Notice
	for _, check := range checks {
		for _, p := range check.Problems {
			failing = append(failing, hint.Notice{Message: check.Name + ": " + p.Message, Next: p.Next})
		}
	}
	return failing
}

const runFix = "run `hubsync doctor --fix`"

func problem(next, format string, args ...any) problems {
	return problems{{Message: fmt.Sprintf(format, args...), Next: next}}
}
