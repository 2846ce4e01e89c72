// Package schedule keeps a hub's unattended runs in the system's scheduler:
// cron, a systemd user timer, launchd or Windows Task Scheduler.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Entry is a job as the scheduler has it.
type Entry struct {
	Text    string `json:"text"`
	Program string `json:"program"`
	Nightly bool   `json:"nightly"`
}

// IsOutdated reports whether the entry is an hourly job that only pushes, and so leaves the archive alone.
func (e Entry) IsOutdated() bool { return !e.Nightly && !strings.Contains(e.Text, catchUpFlag) }

// entryOf reads a job's command. One that was edited into something else has no program, which doctor reports.
func entryOf(text string, command []string) Entry {
	entry := Entry{Text: text}
	if i := slices.Index(command, "-C"); i > 0 {
		entry.Program, entry.Nightly = command[i-1], slices.Contains(command[i:], "nightly")
	}
	return entry
}

// scheduler holds one hub's entries among other people's.
type scheduler interface {
	// install leaves the hub with exactly these jobs, which may be none.
	install(ctx context.Context, jobs []Job) error
	installed(ctx context.Context) ([]Entry, error)
	// stopped says why the entries will not run, or is nil.
	stopped(ctx context.Context) error
}

// ErrUnavailable means that this machine has no scheduler.
var ErrUnavailable = errors.New("no scheduler")

// schedulers returns those of this system that may hold entries for the hub at root. The first is the usual one.
func schedulers(env hub.Env, root string) []scheduler {
	name := label(root)
	switch runtime.GOOS {
	case "windows":
		return []scheduler{tasks{name}}
	case "darwin":
		return []scheduler{launchd{name, env.Home, launchdKillsWithin}, cron{name}}
	case "linux":
		return []scheduler{cron{name}, systemd{name, env.Home}}
	}
	return []scheduler{cron{name}}
}

// Install adds or updates this machine's jobs. Its notice says if the scheduler will not run them yet.
func Install(ctx context.Context, h *hub.Hub) ([]hint.Notice, error) {
	jobs, err := JobsFor(h)
	if err != nil {
		return nil, err
	}
	if err := saveEnvironment(h); err != nil {
		return nil, err
	}
	all := schedulers(h.Env, h.MainRoot)
	chosen := all[0]
	if runtime.GOOS == "linux" && chosen.stopped(ctx) != nil && hasSystemd(ctx) {
		chosen = all[1]
	}
	if err := chosen.install(ctx, jobs); err != nil {
		return nil, err
	}
	// Entries that another scheduler got earlier would run the jobs twice.
	_, err = removeFrom(ctx, slices.DeleteFunc(all, func(s scheduler) bool { return s == chosen }))
	return append(hint.NoticesOf(err), hint.NoticesOf(chosen.stopped(ctx))...), nil
}

// Remove takes out the hub's entries, and reports whether it had any.
func Remove(ctx context.Context, h *hub.Hub) (bool, error) {
	removed, err := removeFrom(ctx, schedulers(h.Env, h.MainRoot))
	if err == nil {
		_ = os.Remove(environmentFile(LogFile(h))) // nothing reads it without an entry
	}
	return removed, err
}

func removeFrom(ctx context.Context, all []scheduler) (removed bool, err error) {
	for _, s := range all {
		entries, err := s.installed(ctx)
		if len(entries) > 0 {
			removed, err = true, s.install(ctx, nil)
		}
		if err != nil && !errors.Is(err, ErrUnavailable) {
			return removed, err
		}
	}
	return removed, nil
}

// Installed returns the hub's entries.
func Installed(ctx context.Context, h *hub.Hub) ([]Entry, error) {
	_, entries, err := holder(ctx, h.Env, h.MainRoot)
	if errors.Is(err, ErrUnavailable) && hasSystemd(ctx) {
		err = nil
	}
	return entries, err
}

// IsInstalled reports whether the hub at root has entries.
func IsInstalled(ctx context.Context, env hub.Env, root string) bool {
	_, entries, _ := holder(ctx, env, root)
	return len(entries) > 0
}

// Stopped says why the hub's entries will not run, such as for want of a cron daemon, or returns nil.
func Stopped(ctx context.Context, h *hub.Hub) error {
	s, entries, _ := holder(ctx, h.Env, h.MainRoot)
	if len(entries) == 0 {
		s = cron{} // for a line that the user wrote
	}
	return s.stopped(ctx)
}

// holder returns the scheduler that has the hub's entries. If none has, it returns what went wrong in looking.
func holder(ctx context.Context, env hub.Env, root string) (scheduler, []Entry, error) {
	var failures error
	for _, s := range schedulers(env, root) {
		entries, err := s.installed(ctx)
		if len(entries) > 0 {
			return s, entries, err
		}
		failures = errors.Join(failures, err)
	}
	return nil, nil, failures
}

// Describe says what this machine runs, and when.
func Describe(h *hub.Hub) string {
	description := "a catch-up every hour"
	if h.IsPrimary() {
		description += fmt.Sprintf(", and the nightly at %d:00", nightlyHour)
	}
	return description
}
