package history

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
	"hubsync/internal/session/work"
)

// This file brings a session's unfinished work along, and says what did not come.

// foundWork is a session's newest work. Work is nil if none has been kept.
type foundWork struct {
	Work   *work.Work `json:"work"`
	Bundle []byte     `json:"bundle,omitempty"`
}

func (s *Service) findWork(ctx context.Context, session Session) (foundWork, error) {
	if session.Machine == s.hub.Machine.Name || !s.hasPrimary() {
		return s.workOf(session.Machine, session.ID)
	}
	found, err := ask[foundWork](ctx, s, question{Work: &session.ID})
	if err == nil && found.Work != nil && !found.Work.IsValid() {
		return foundWork{}, errors.New("the primary's description of it is damaged")
	}
	return found, err
}

// workHere answers another machine, for a session that it may have.
func (s *Service) workHere(ctx context.Context, id string) (found foundWork, err error) {
	err = s.use(ctx, func(v *index.View) error {
		session, err := s.exactly(v, id)
		if err == nil {
			found, err = s.workOf(session.Machine, id)
		}
		return err
	})
	return found, err
}

func (s *Service) workOf(machine, id string) (found foundWork, err error) {
	found.Work, found.Bundle, err = archive.FindWork(s.hub, machine, id)
	return found, err
}

// bringWork moves the plan's folder to where the work is. If the work cannot come, the conversation still goes on.
func (p *preparer) bringWork(ctx context.Context, session Session) {
	if p.NoWork || p.Hub == nil || !p.Hub.Configured {
		return
	}
	isOwn := session.Machine == p.machine
	found, err := p.History.findWork(ctx, session)
	w := found.Work
	switch {
	case err != nil:
		p.leave(session, "its unfinished work, if it has any: "+err.Error(), hint.Next(err))
	case w == nil && !isOwn:
		p.sayWhyNoWork(session)
	case w == nil, isOwn && files.Same(w.Dir, p.plan.Dir) && w.IsContinuedIn(ctx, p.plan.Dir):
		// This is the session's own checkout, and whatever has changed in it since is newer.
	case w.Withheld != "":
		p.leave(session, "its unfinished work, because "+w.Withheld, "on "+session.Machine+", "+w.WithheldStep())
	case w.Bundle == "":
		p.compareBranch(ctx, session, *w)
	default:
		p.restore(ctx, session, found)
	}
}

func (p *preparer) sayWhyNoWork(session Session) {
	if _, listed := p.Hub.Config.Projects[session.Project]; listed || session.Project == project.HubName {
		p.note("No unfinished work is kept for this session, so the files are those of this checkout.")
		return
	}
	p.note("Unfinished work travels only in listed projects, so the files are those of this checkout.")
}

// compareBranch warns if a session that left nothing unpushed was somewhere else than this checkout is.
func (p *preparer) compareBranch(ctx context.Context, session Session, w work.Work) {
	p.leaveAll(session, w.Left)
	if w.IsContinuedIn(ctx, p.plan.Dir) {
		p.note("The session's work was all committed and pushed.")
		return
	}
	was, next := "branch "+w.Branch, fmt.Sprintf("run `git fetch`, `git switch %s` and `git pull` here", w.Branch)
	if w.Branch == "" {
		was, next = fmt.Sprintf("detached HEAD %.12s", w.Head), "run `git fetch`, and check that commit out"
	}
	p.warn("the session's work was all pushed, and this checkout is not up to date with its "+was, next)
}

func (p *preparer) restore(ctx context.Context, session Session, found foundWork) {
	w := found.Work
	here := project.NewGate(p.Env, p.Hub).Place(project.Session{Dir: p.plan.Dir})
	if p.Dir == "" && !here.Shared {
		p.leave(session, "its unfinished work, because "+p.plan.Dir+" is no listed project's checkout",
			"run `hubsync project add` in a clone of "+session.Project+", or name one with --dir")
		return
	}
	restored, err := w.Restore(ctx, p.plan.Dir, found.Bundle, archive.WorkRules(p.Hub))
	dir := restored.Root
	if below := filepath.Join(dir, filepath.FromSlash(w.Folder)); files.IsDir(below) {
		dir = below
	}
	if err == nil {
		dir, err = files.Resolve(dir)
	}
	if err != nil {
		p.leave(session, "its unfinished work, because "+err.Error(), hint.Next(err))
		return
	}
	p.plan.Dir, p.plan.Branch, p.plan.WorkTime = dir, restored.Branch, w.Time
	age := text.Ago(p.Env.Now(), w.Time)
	switch {
	case !restored.IsNew:
		p.note("Its unfinished work, captured %s, is in %s already.", age, restored.Root)
	case restored.Branch == "":
		p.note("Its unfinished work, captured %s, is in the new worktree %s, with a detached HEAD.", age, restored.Root)
	default:
		p.note("Its unfinished work, captured %s, is in the new worktree %s, on the branch %s.",
			age, restored.Root, restored.Branch)
	}
	if restored.IsNew && restored.Branch != w.Branch {
		p.note("The branch %s is checked out here or has other commits, and was left as it is.", w.Branch)
	}
	p.leaveAll(session, append(w.Left, restored.Left...))
}

func (p *preparer) leaveAll(session Session, parts []string) {
	for _, part := range parts {
		p.leave(session, part, "")
	}
}

// leave names something of the session that did not come.
func (p *preparer) leave(session Session, what, next string) {
	p.plan.Left = append(p.plan.Left, text.Line(what))
	p.warn("did not come from "+session.Machine+": "+text.Line(what), next)
}

func (p *preparer) note(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}
