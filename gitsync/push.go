package gitsync

import (
	"context"
	"fmt"
	"slices"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/syncstatus"
)

// PushOptions adjust a push.
type PushOptions struct {
	StateOnly    bool // leave the user's commits alone, as every unattended push must
	AllowDeletes bool // publish removals that would be held
	DryRun       bool // compare with the remote as it was last seen, and neither connect nor change anything
	Fetch        bool // contact the remote even if there is nothing to publish
	Cautious     bool // settle only if nothing but state, work queue and memory comes in
}

// Push publishes this machine's state and the user's unpushed commits, and then settles the checkout.
func (s *Syncer) Push(ctx context.Context, options PushOptions) (Result, error) {
	if options.DryRun {
		return s.preview(ctx, options)
	}
	return s.exclusively(ctx, func(r *run, last syncstatus.Status) error {
		if err := swapStore(s.hub).CarryOver(); err != nil {
			return err
		}
		p := &pusher{Syncer: s, options: options}
		tip, err := p.planOffline(ctx)
		if err != nil {
			return err
		}
		// Silence means that all is well only on a checkout whose last run got through.
		if options.Fetch || p.hasWork() || last.LastSuccess.IsZero() || last.Failure != nil {
			tip, err = s.deliver(ctx, func(tip objects.Hash) (objects.Hash, error) { return p.build(ctx, tip) })
			if err != nil {
				return err
			}
			r.contacted = true
		}
		p.finish(r)
		if err := keepConflicts(s.hub, slices.Concat(p.replay.lost, p.files)); err != nil {
			return err
		}
		return s.settle(ctx, r, tip, settleOptions{cautious: options.Cautious, replayed: p.replay.head})
	})
}

func (s *Syncer) preview(ctx context.Context, options PushOptions) (Result, error) {
	r, p := &run{Result: s.newResult()}, &pusher{Syncer: s, options: options}
	tip, err := p.planOffline(ctx)
	if err == nil && p.replays {
		p.replay.subjects, err = s.unpushedSubjects(ctx, p.at)
	}
	p.finish(r)
	r.DryRun, r.Commit, r.Settled = true, commitName(tip), !p.at.isBehind()
	return r.Result, err
}

// pusher holds the latest plan of one push.
type pusher struct {
	*Syncer
	options PushOptions

	at      position
	scan    *worktree.Scan
	policy  merge.Removals
	replays bool // there are commits of the user's to publish
	files   []merged
	replay  replay
}

// planOffline plans against the tip as it was last seen. What is no news to that tip is no news to a later one.
func (p *pusher) planOffline(ctx context.Context) (objects.Hash, error) {
	tip, err := p.remote.KnownTip()
	if err != nil {
		return tip, err
	}
	return tip, p.plan(ctx, tip)
}

func (p *pusher) hasWork() bool {
	return p.replays || slices.ContainsFunc(p.files, func(m merged) bool { return m.changed })
}

func (p *pusher) plan(ctx context.Context, tip objects.Hash) error {
	at, err := p.locate(ctx, tip, hub.StateDir)
	if err != nil {
		return err
	}
	if err := p.checkNotRewritten(ctx, at); err != nil {
		return err
	}
	if err := p.adoptPatterns(tip); err != nil {
		return err
	}
	if p.scan == nil || at.head != p.at.head {
		scan, err := p.worktree.Scan(ctx, at.head, p.hub.PublishedPaths(), !p.options.DryRun)
		if err != nil {
			return err
		}
		p.scan = &scan
	}
	p.at = at
	if err := p.decideOnCommits(ctx); err != nil {
		return err
	}
	return p.composeOn(ctx, at, at.tip)
}

// decideOnCommits works out whether the user's commits go too, and so whether their removals do.
func (p *pusher) decideOnCommits(ctx context.Context) error {
	p.replays, p.replay, p.policy = false, replay{}, merge.NoRemovals
	if p.at.isAhead() && !p.options.StateOnly {
		ref, err := p.currentRef(ctx)
		if err != nil {
			return err
		}
		if ref == p.remote.BranchRef() {
			if paused := p.pausedOperation(); paused != nil {
				p.replay.refusal = notReplayed(paused.Message, paused.Next)
			} else {
				p.replays, p.policy = true, merge.CommittedRemovals
			}
		}
	}
	if p.options.AllowDeletes {
		p.policy = merge.AllRemovals
	}
	return nil
}

// composeOn merges the state for a commit on parent, which is the tip or the user's commits on top of it.
func (p *pusher) composeOn(ctx context.Context, at position, parent objects.Hash) (err error) {
	p.files, err = p.compose(ctx, at, *p.scan, p.policy)
	if err != nil {
		return err
	}
	for i, m := range p.files {
		// What the user's commits carry is no part of the state commit.
		if m.changed && parent != at.tip {
			entry, err := p.objects.Find(parent, m.path)
			if err != nil {
				return err
			}
			p.files[i].changed = entry.Hash != m.hash()
		}
	}
	flags, err := p.composeFlags(at, parent)
	p.files = append(p.files, flags...)
	return err
}

// build returns the commit that tip is to become.
func (p *pusher) build(ctx context.Context, tip objects.Hash) (objects.Hash, error) {
	head, err := p.objects.Resolve("HEAD")
	if err == nil && (tip != p.at.tip || head != p.at.head) {
		err = p.plan(ctx, tip)
	}
	if err != nil {
		return tip, err
	}
	parent := tip
	if p.replays {
		parent, err = p.buildCommits(ctx)
		if err != nil {
			return tip, err
		}
	}
	return p.commitFiles(ctx, parent, p.files,
		fmt.Sprintf("%s%s\n\n%s", git.LearningsSubject, p.hub.Machine.Name, p.checkoutTrailer()))
}

// buildCommits puts the user's commits on the tip, and composes the state anew to follow them.
func (p *pusher) buildCommits(ctx context.Context) (parent objects.Hash, err error) {
	p.replay, err = p.replayCommits(ctx, p.at)
	if err != nil {
		return parent, err
	}
	switch {
	case p.replay.refusal != nil:
		return p.at.tip, nil
	case p.replay.top == p.at.head:
		return p.at.head, p.composeOn(ctx, p.newPosition(p.at.head, p.at.head, p.at.head), p.at.head)
	}
	return p.replay.top, p.composeOn(ctx, p.at, p.replay.top)
}

func (p *pusher) finish(r *run) {
	if p.scan == nil {
		return
	}
	r.report(*p.scan, p.files)
	for _, m := range p.replay.lost {
		r.conflict(m.path)
	}
	r.Replayed, r.NotReplayed = append(r.Replayed, p.replay.subjects...), p.replay.refusal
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
