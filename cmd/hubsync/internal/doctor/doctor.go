// Package doctor looks for the ways in which a fleet fails without a word, and says how to mend each.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Verdict is the outcome of all checks.
type Verdict struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Check is the outcome of looking at one thing.
type Check struct {
	Name     string        `json:"name"`
	OK       bool          `json:"ok"`
	Fixed    bool          `json:"fixed,omitempty"`
	Problems []hint.Notice `json:"problems"`
	Advice   []hint.Notice `json:"advice,omitempty"` // worth knowing, though nothing is wrong

	unused bool // it is about a feature that this hub does not use
}

// Options vary an examination.
type Options struct {
	Fix     bool // mend what is safe to
	Nightly bool // leave out what the nightly has just done for real, and reports itself
	Offline bool // leave out what may call another machine
}

type (
	problems  = []hint.Notice
	inspector func(context.Context, *hub.Hub) (problems, error)
	// An adviser is an inspector that may also have advice.
	adviser func(context.Context, *hub.Hub) (found, advice problems)
)

type examination struct {
	name    string
	inspect inspector // or else:
	advise  adviser
	fix     func(context.Context, *hub.Hub) error // nil where a person has to decide
	// of is the feature without which a pass is not worth showing. It is nil if every hub needs the check.
	of feature
	// ofMachine marks what is worth checking before there is a hub.
	ofMachine bool
	// byNightly marks what a nightly finds out by doing it.
	byNightly bool
	// online marks what may call the remote or another machine.
	online bool
	// afterFixes marks what the fixes of earlier checks can change.
	afterFixes bool
}

const nightlyCheck = "nightly"

func examinations() []examination {
	return []examination{
		{name: "versions", inspect: inspectVersions, ofMachine: true},
		{name: "config", inspect: inspectConfig, ofMachine: true},
		{name: "machine-name", inspect: inspectMachineName},
		{name: "ignored-state", inspect: inspectIgnore, fix: fixIgnore, of: ownCheckout},
		{name: "merge-driver", inspect: inspectMergeDriver, fix: fixMergeDriver, of: ownCheckout},
		{name: "remote", inspect: inspectRemote, of: hasRemote, byNightly: true, online: true},
		{name: "readers", advise: adviseOnReaders, of: hasRemote, online: true},
		{name: "owner", advise: adviseOnOwner, of: hasCompany, online: true},
		{name: "consent", advise: adviseOnConsent},
		{name: "hosts", inspect: inspectHosts, of: hasHosts, byNightly: true, online: true},
		{name: "archive", advise: adviseOnArchive, byNightly: true, online: true},
		{name: "sync", inspect: inspectSync, byNightly: true},
		{name: "hooks", inspect: inspectHooks, fix: fixHooks},
		{name: "hook-path", inspect: inspectHookPath, ofMachine: true},
		{name: "mcp", inspect: inspectMCP, fix: fixMCP, of: setup.IsJoined},
		{name: "trust", advise: adviseOnTrust, of: needsTrust, afterFixes: true},
		{name: "stop-hooks", inspect: inspectStopHooks, of: ownCheckout},
		{name: "skills", inspect: inspectSkills, of: hasSkills},
		{name: "lessons", inspect: inspectLessons, of: hasTutorials},
		{name: "schedule", advise: adviseOnSchedule},
		{name: "duplicate-ids", inspect: inspectIDs, of: hasItems},
		{name: "conflict-markers", inspect: inspectConflictMarkers},
		{name: "stale-locks", inspect: inspectLocks},
		{name: "quiet-sources", advise: adviseOnSources, online: true},
		{name: nightlyCheck, inspect: inspectNightly, byNightly: true},
		{name: "disk-space", inspect: inspectDisks},
	}
}

// Examine runs every check, side by side so that one slow host costs its timeout only once.
func Examine(ctx context.Context, h *hub.Hub, options Options) Verdict {
	wanted := slices.DeleteFunc(examinations(), func(e examination) bool {
		return e.byNightly && options.Nightly || e.online && options.Offline || !e.ofMachine && isPlainRepository(h)
	})
	checks := make([]Check, len(wanted))
	var running sync.WaitGroup
	for i, e := range wanted {
		running.Go(func() { checks[i] = e.run(ctx, h) })
	}
	running.Wait()

	for i, e := range wanted {
		if options.Fix && e.afterFixes {
			checks[i] = e.run(ctx, h)
		}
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
	return Verdict{OK: !slices.ContainsFunc(checks, func(check Check) bool { return !check.OK }), Checks: checks}
}

func (e examination) run(ctx context.Context, h *hub.Hub) Check {
	var found, advice problems
	if e.advise != nil {
		found, advice = e.advise(ctx, h)
	} else {
		inspected, err := e.inspect(ctx, h)
		found = slices.Concat(inspected, hint.NoticesOf(err))
	}
	return Check{
		Name: e.name, OK: len(found) == 0, Problems: append(problems{}, found...), Advice: advice,
		unused: e.of != nil && !e.of(ctx, h),
	}
}

// InUse leaves out the checks that have passed for a feature which this hub does not use.
func (v Verdict) InUse() []Check {
	return slices.DeleteFunc(slices.Clone(v.Checks), func(c Check) bool { return c.unused && c.OK && !c.Fixed })
}

// Failing returns the problems of all checks, each under its check's name.
func (v Verdict) Failing() []hint.Notice {
	return v.gather(func(c Check) problems { return c.Problems })
}

// Advice is Failing for the advice.
func (v Verdict) Advice() []hint.Notice { return v.gather(func(c Check) problems { return c.Advice }) }

// Advises reports whether a check gives the notice's next step too.
func (v Verdict) Advises(notice hint.Notice) bool {
	return notice.Next != "" && slices.ContainsFunc(append(v.Failing(), v.Advice()...),
		func(found hint.Notice) bool { return found.Next == notice.Next })
}

func (v Verdict) gather(of func(Check) problems) (all []hint.Notice) {
	for _, check := range v.Checks {
		for _, notice := range of(check) {
			all = append(all, hint.Notice{Message: check.Name + ": " + notice.Message, Next: notice.Next})
		}
	}
	return all
}

const runFix = "run `hubsync doctor --fix`"

func problem(next, format string, args ...any) problems {
	return problems{{Message: fmt.Sprintf(format, args...), Next: next}}
}
