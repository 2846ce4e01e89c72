package gitsync

import (
	"context"
	"errors"
	"slices"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// PushOptions adjust a push.
type PushOptions struct {
	// StateOnly leaves the user's commits alone, as every unattended push must, and makes the Syncer Unattended.
	StateOnly    bool
	AllowDeletes bool // publish removals that would be held
	DryRun       bool // compare with the remote as it was last seen, and neither connect nor change anything
	Fetch        bool // contact the remote even if there is nothing to publish
	// FromSession marks a push that a hook started. It makes the Syncer Unattended; see also LeavesCheckout.
	FromSession bool
}

// Push publishes this machine's state, its outbox and the user's unpushed commits, and then updates the checkout.
func (s *Syncer) Push(ctx context.Context, options PushOptions) (Result, error) {
	p := &pusher{Syncer: s, options: options}
	if options.DryRun {
		return p.preview(ctx)
	}
	if options.StateOnly || options.FromSession {
		s.Unattended()
	}
	return s.exclusively(ctx, func(r *run, last state.SyncStatus) error { return p.push(ctx, r, last) })
}

// LeavesCheckout reports whether a push must change neither the working tree nor HEAD. That holds when a session
// started it, since the user's own git may be at work. Nobody works in the clone that `join` makes.
func (s *Syncer) LeavesCheckout(options PushOptions) bool {
	return options.FromSession && !s.config.IsOn(hub.JoinedSetting)
}

func (p *pusher) push(ctx context.Context, r *run, last state.SyncStatus) error {
	leavesCheckout := p.LeavesCheckout(p.options)
	if !leavesCheckout {
		if err := swapStore(p.hub).CarryOver(); err != nil {
			return err
		}
	}
	tip, err := p.publish(ctx, r, last)
	if err != nil {
		return err
	}
	p.finish(r)
	if err := keepConflicts(p.hub, slices.Concat(p.replay.lost, p.files)); err != nil {
		return err
	}
	if leavesCheckout {
		r.Commit = commitName(tip)
		r.UpToDate, err = p.objects.IsAncestor(tip, p.at.head)
		r.compared = true
		return err
	}
	if err := p.update(ctx, r, tip, p.replay.head); err != nil {
		return err
	}
	if !r.UpToDate {
		p.warn(p.takeBack(ctx, tip))
	}
	if r.elsewhere {
		r.Blocked = nil
	}
	return nil
}

// publish sends what there is to send, and returns the remote's tip as far as it is known then.
func (p *pusher) publish(ctx context.Context, r *run, last state.SyncStatus) (objects.Hash, error) {
	// If the last known tip has everything, the network is not needed.
	known, err := p.recall(ctx)
	if err != nil {
		return known, err
	}
	if err := p.plan(ctx, known); err != nil {
		return known, err
	}
	tracked, err := p.objects.Resolve(p.remote.TrackingRef())
	if err != nil {
		return known, err
	}
	// A checkout that has never got through, or failed last time, has to find out whether it does now.
	needed := p.options.Fetch || p.hasWork() || last.LastSuccess.IsZero() || last.Failure != nil
	// The hourly job keeps the fetched state fresh. And where the user's git
	// remembers an older tip, the branch may have been wound back to it.
	useful := p.options.StateOnly && !p.options.FromSession || tracked != known
	if !needed && !useful {
		return known, nil
	}
	tip, err := p.deliver(ctx, p.send, func(tip objects.Hash) (objects.Hash, error) { return p.build(ctx, tip) })
	if !needed && !p.hasWork() && errors.Is(err, ErrUnreachable) {
		p.warn(err)
		return known, nil
	}
	r.contacted = err == nil
	return tip, err
}

func (p *pusher) send(ctx context.Context, tip, commit objects.Hash) error {
	if p.replays && p.replay.refusal == nil {
		return p.remote.PushUsersCommits(ctx, p.transport, tip, commit)
	}
	return p.transport.Push(ctx, tip, commit)
}

func (p *pusher) preview(ctx context.Context) (Result, error) {
	r := &run{Result: p.newResult()}
	r.DryRun = true
	tip, err := p.remote.KnownTip()
	if err != nil {
		return r.Result, err
	}
	err = p.plan(ctx, tip)
	if err == nil && p.replays {
		p.replay.subjects, err = p.unpushedSubjects(ctx, p.at)
		p.warn(p.noticeRemovals(ctx, p.at))
	}
	p.finish(r)
	r.Commit = commitName(tip)
	r.UpToDate = !p.at.isBehind()
	return p.result(r), err
}

func (p *pusher) finish(r *run) {
	if p.scan == nil {
		return
	}
	r.report(*p.scan, p.files)
	for _, m := range p.replay.lost {
		r.conflict(m.path)
	}
	r.Replayed = append(r.Replayed, p.replay.subjects...)
	r.NotReplayed = p.replay.refusal
	r.Partial = len(r.Held) > 0 || r.NotReplayed != nil
}

func notReplayed(why, next string) *hint.Notice {
	return &hint.Notice{Message: "your unpushed commits were left as they are: " + why, Next: next}
}

func commitName(commit objects.Hash) string {
	if commit.IsZero() {
		return ""
	}
	return commit.String()
}
