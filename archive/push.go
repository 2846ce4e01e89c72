package archive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// PushOptions adjusts a Push.
type PushOptions struct {
	DryRun   bool
	Progress func(done, total int64) // as in PullOptions
}

// Push lets the primary copy what is new in this machine's sessions, and returns
// what a pull would. An error means that the primary could not be reached, or was lost.
func Push(ctx context.Context, h *hub.Hub, options PushOptions) (HostResult, error) {
	var notices []hint.Notice
	if !options.DryRun {
		notices = refreshWork(ctx, h)
	}
	result, err := push(ctx, h, options)
	result.Warnings = append(result.Warnings, notices...)
	return result, err
}

func push(ctx context.Context, h *hub.Hub, options PushOptions) (HostResult, error) {
	result := HostResult{dryRun: options.DryRun}
	self := hostOf(h, h.Machine)
	if err := self.leftOut(); err != nil {
		return result, noChannel{fmt.Errorf("%s is not archived: %w", self.name, err)}
	}
	ended := recordOnSuccess(h.Env)
	c, err := callPrimary(ctx, h, request{Purpose: toPush, DryRun: options.DryRun, report: options.Progress})
	if err != nil {
		return result, err
	}
	defer c.close()
	sessions := offeredSessions(h)
	if c.stream.Receive(&sessions.Rules) == nil {
		err = source.Serve(c.stream, sessions)
	}
	// The primary may end the call before it sends any rules, and then its result says why.
	if err == nil {
		err = c.stream.Result(&result)
	}
	ended(err == nil && result.Status == OK && !options.DryRun)
	return result, err
}

// missedAfter is a day, and some slack for a nightly that starts late.
const missedAfter = 26 * time.Hour

// CatchUp is the archive's part of the hourly job. The primary pulls from the machines that
// the nightly has missed, and any other machine pushes. Where neither applies it does nothing.
func CatchUp(ctx context.Context, h *hub.Hub) ([]HostResult, error) {
	if !h.IsPrimary() {
		result, err := Push(ctx, h, PushOptions{})
		// A primary without this hubsync can only pull.
		if _, absent := errors.AsType[noHubsync](err); absent || errors.Is(err, ErrNoChannel) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return []HostResult{result}, nil
	}
	refreshWork(ctx, h) // the nightly's pull reports what fails
	hosts, err := missedHosts(h)
	if err != nil || len(hosts) == 0 {
		return nil, err
	}
	result, err := pull(ctx, h, hosts, PullOptions{}, false)
	return result.Hosts, err
}

func missedHosts(h *hub.Hub) (missed []host, err error) {
	statuses, err := Statuses(h)
	for _, status := range statuses {
		machine, _ := h.Config.Lookup(status.Machine)
		m := hostOf(h, machine)
		stale := status.LastSuccess != nil && h.Now().Sub(*status.LastSuccess) > missedAfter
		if (stale || status.Error != "") && m.cannotPull() == nil {
			missed = append(missed, m)
		}
	}
	return missed, err
}
