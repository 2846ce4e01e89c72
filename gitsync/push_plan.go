package gitsync

import (
	"context"
	"fmt"
	"slices"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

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

func (p *pusher) hasWork() bool {
	return p.replays || slices.ContainsFunc(p.files, func(m merged) bool { return m.changed })
}

// plan works out what is to be published on tip.
func (p *pusher) plan(ctx context.Context, tip objects.Hash) error {
	if err := p.adoptPatterns(tip); err != nil {
		return err
	}
	if err := p.look(ctx, tip); err != nil {
		return err
	}
	if err := p.decideOnCommits(ctx); err != nil {
		return err
	}
	return p.composeOn(ctx, p.at, tip)
}

// look finds HEAD and the state files that differ from it, and looks again if the user's git moved HEAD meanwhile.
func (p *pusher) look(ctx context.Context, tip objects.Hash) error {
	for {
		at, err := p.locate(ctx, tip, hub.StateDir)
		if err != nil {
			return err
		}
		if p.scan != nil && at.head == p.at.head {
			p.at = at
			return nil
		}
		scan, err := p.worktree.Scan(ctx, at.head, p.hub.PublishedPaths())
		if err != nil {
			return err
		}
		p.at, p.scan = at, &scan
		if head, err := p.objects.Resolve("HEAD"); err != nil || head == at.head {
			return err
		}
	}
}

// decideOnCommits works out whether the user's commits go too, and so whether their removals do.
func (p *pusher) decideOnCommits(ctx context.Context) error {
	p.replays = false
	p.replay = replay{}
	if p.at.isAhead() && !p.options.StateOnly {
		state, err := p.repo.State(ctx)
		if err != nil {
			return err
		}
		// HEAD may have been on another branch a moment ago.
		branch, err := p.objects.Resolve(p.remote.BranchRef())
		if err != nil {
			return err
		}
		if state.Branch == p.hub.Config.Branch && branch == p.at.head {
			p.replay.refusal = p.objectionTo(state)
			p.replays = p.replay.refusal == nil
		}
	}
	p.choosePolicy()
	return nil
}

func (p *pusher) choosePolicy() {
	switch {
	case p.options.AllowDeletes:
		p.policy = merge.AllRemovals
	case p.replays:
		p.policy = merge.CommittedRemovals
	default:
		p.policy = merge.NoRemovals
	}
}

// objectionTo says why the commits of the checked-out branch must stay, as far as that is known without the network.
func (p *pusher) objectionTo(state git.State) *hint.Notice {
	if state.Paused != "" {
		why := paused(state)
		return notReplayed(why.Error(), hint.Next(why))
	}
	if other := p.remote.OtherPushRemote(); other != "" {
		return p.leftToGitPush(fmt.Sprintf("`git push` sends them to %s, and not to %s", other, p.hub.Config.Remote))
	}
	return nil
}

func (p *pusher) leftToGitPush(why string) *hint.Notice {
	return notReplayed(why, fmt.Sprintf(
		"push them with git; if they belong on %[1]s/%[2]s, run `git pull --rebase --autostash %[1]s %[2]s` "+
			"and `git push %[1]s %[2]s:refs/heads/%[2]s`", p.hub.Config.Remote, p.hub.Config.Branch))
}

// composeOn merges the state for a commit on parent, which is the tip or the user's commits on top of it.
func (p *pusher) composeOn(ctx context.Context, at position, parent objects.Hash) error {
	p.files = nil // the last plan's, which may be large
	files, err := p.compose(ctx, at, *p.scan, p.policy)
	if err != nil {
		return err
	}
	at.tip = parent
	files, err = p.withOutbox(ctx, at, p.at.tip, files)
	if err != nil {
		return err
	}
	for i, m := range files {
		// What the user's commits carry is no part of the state commit.
		if m.changed && parent != p.at.tip {
			entry, err := p.objects.Find(parent, m.path)
			if err != nil {
				return err
			}
			files[i].changed = entry.Hash != m.hash()
		}
	}
	flags, err := p.composeFlags(at)
	p.files = slices.Concat(files, flags)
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
	parent, err := p.buildCommits(ctx)
	if err != nil {
		return tip, err
	}
	trailer, err := p.newTrailer(p.files)
	if err != nil {
		return tip, err
	}
	return p.commitFiles(ctx, parent, p.files, git.LearningsSubject+p.hub.Machine.Name+"\n\n"+trailer)
}

// buildCommits puts the user's commits on the tip, if they go, and composes the state anew to follow them.
func (p *pusher) buildCommits(ctx context.Context) (parent objects.Hash, err error) {
	if !p.replays {
		return p.at.tip, nil
	}
	objection, err := p.remote.PushObjection(ctx)
	if err != nil {
		return parent, err
	}
	if objection != "" {
		p.replays = false
		p.replay.refusal = p.leftToGitPush(objection)
		p.choosePolicy()
		return p.at.tip, p.composeOn(ctx, p.at, p.at.tip)
	}
	p.warn(p.noticeRemovals(ctx, p.at))
	p.replay, err = p.replayCommits(ctx, p.at)
	switch {
	case err != nil:
		return parent, err
	case p.replay.refusal != nil:
		return p.at.tip, nil
	case p.replay.top == p.at.head:
		return p.at.head, p.composeOn(ctx, p.newPosition(p.at.head, p.at.head, p.at.head), p.at.head)
	}
	return p.replay.top, p.composeOn(ctx, p.at, p.replay.top)
}
