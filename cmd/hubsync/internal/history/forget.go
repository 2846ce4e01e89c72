package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/archive"
	"hubsync/hooks"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// FindToForget also finds a session that is excluded, or forgotten already, so that a Forget which was cut short can
// be repeated. It always asks the primary about a prefix, since forgetting the wrong session cannot be undone.
func (s *Service) FindToForget(ctx context.Context, prefix string) (Session, error) {
	session, notFound := s.patient().find(ctx, prefix, false, func(id string) bool { return id == prefix })
	if !errors.Is(notFound, ErrNotFound) {
		return session, notFound
	}
	set, err := project.ReadForgotten(s.hub.Env)
	if err != nil {
		return session, err
	}
	var ids []string
	err = s.use(ctx, func(v *index.View) error {
		ids = set.IDs()
		for _, l := range v.Ledgers() {
			ids = append(ids, l.Session)
		}
		return nil
	})
	if slices.Contains(ids, prefix) {
		return Session{ID: prefix}, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) })
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) != 1 {
		return session, cmp.Or(err, notFound)
	}
	return Session{ID: ids[0]}, err
}

// Forget removes a session for good from all that hubsync keeps here, and from the primary's archive if that can be
// reached. After an error, the result says what was removed.
func (s *Service) Forget(ctx context.Context, id string) (archive.ForgetResult, error) {
	proofs, err := s.proofsOf(ctx, id)
	if err != nil {
		return archive.ForgetResult{}, err
	}
	there, _ := alsoAsk[[]string](ctx, s.patient(), false, question{Proofs: &id})() // archive.Forget reports a failure
	if proofs = append(proofs, there...); len(proofs) > 0 {
		if err := project.Forget(s.hub.Env, id, proofs...); err != nil {
			return archive.ForgetResult{}, err
		}
	}
	result, err := archive.Forget(ctx, s.hub, id)
	if set, _ := project.ReadForgotten(s.hub.Env); !set.IsProven(id) && len(s.hub.Config.Fleet()) > 1 {
		result.Warnings = append(result.Warnings, hint.Notice{
			Message: "nothing of the session is left here to show the other machines that this is your wish",
			Next:    "run `hubsync sessions forget " + id + "` on a machine that still has it",
		})
	}
	if err == nil {
		// Any question makes the primary bring its own index up to date. Failing that, its next sync does.
		alsoAsk[[]candidate](ctx, s.patient(), false, question{Find: &id})()
	}
	return result, cmp.Or(s.RemoveForgotten(ctx), err)
}

func (s *Service) proofsOf(ctx context.Context, id string) ([]string, error) {
	x, err := s.openIndex()
	if err != nil {
		return nil, err
	}
	proofs, err := x.Proofs(ctx, []string{project.ForgottenDigest(id)})
	return proofs[id], err
}

// proofsFor answers another machine, which gets them only for a session that it may read anyway.
func (s *Service) proofsFor(ctx context.Context, id string) ([]string, error) {
	if found, err := s.findHere(ctx, id); err != nil || len(found) == 0 || found[0].ID != id {
		return nil, err
	}
	return s.proofsOf(ctx, id)
}

// ReceiveForgotten forgets the sessions that the hub asks to, as far as this machine's copies bear out the proofs.
// The notices name those that it keeps.
func (s *Service) ReceiveForgotten(ctx context.Context, published fs.FS) (notices []hint.Notice, err error) {
	set, err := project.ReadForgotten(s.hub.Env)
	if err != nil {
		return nil, err
	}
	requests, err := set.Requested(published)
	if err != nil || len(requests) == 0 {
		return nil, err
	}
	x, err := s.openIndex()
	if err != nil {
		return nil, err
	}
	own, err := x.Proofs(ctx, slices.Collect(maps.Keys(requests)))
	for _, id := range slices.Sorted(maps.Keys(own)) {
		digest := project.ForgottenDigest(id)
		if slices.ContainsFunc(own[id], func(proof string) bool { return slices.Contains(requests[digest], proof) }) {
			err = errors.Join(err, project.Forget(s.hub.Env, id, own[id]...))
			continue
		}
		notices = append(notices, hint.Notice{
			Message: "the hub asks to forget session " + text.Line(id) + " without proof that you did, so it is kept",
			Next: fmt.Sprintf("run `hubsync sessions forget %s` here, or delete %s/%s.json from the hub",
				text.Line(id), project.ForgottenDir, digest),
		})
	}
	return notices, err
}

// proveEarlier adds proofs to the sessions that an earlier release forgot, while their files are still there.
func (s *Service) proveEarlier(ctx context.Context, set project.Forgotten) (project.Forgotten, error) {
	for _, id := range slices.DeleteFunc(set.Pending(), set.IsProven) {
		proofs, err := s.proofsOf(ctx, id)
		if err == nil {
			err = project.Forget(s.hub.Env, id, proofs...)
		}
		if err != nil {
			return set, err
		}
	}
	return project.ReadForgotten(s.hub.Env)
}

// RemoveForgotten removes what this machine still has of any forgotten session, but for the agent's own file.
// A session counts as removed only once all of that is done, so the next sync finishes an interrupted run.
func (s *Service) RemoveForgotten(ctx context.Context) error {
	set, err := project.ReadForgotten(s.hub.Env)
	if err != nil || set.IsRemoved() {
		return err
	}
	if set, err = s.proveEarlier(ctx, set); err != nil {
		return err
	}
	if err := s.removeCopies(ctx, set); err != nil {
		err = fmt.Errorf("a forgotten session is hidden, but not yet removed everywhere on this machine: %w", err)
		return hint.With(err, "%s", cmp.Or(hint.Next(err), "mend that, and run `hubsync push`"))
	}
	return set.MarkRemoved(s.hub.Env)
}

func (s *Service) removeCopies(ctx context.Context, set project.Forgotten) error {
	x, err := s.openIndex()
	if err != nil {
		return err
	}
	copies, err := findCopies(ctx, x, set)
	if err != nil {
		return err
	}
	h := s.hub
	if h.Root == "" {
		h = nil
	}
	// One place that fails must not spare the others.
	failures := []error{
		s.removeOutboxRecords(set),
		os.RemoveAll(filepath.Join(s.hub.CacheDir(), ResumeFolder)),
		pipeline.RemoveOldCaches(s.hub.Env, h),
		lesson.Open(s.hub.Env, h).Refresh(ctx),
	}
	for _, file := range copies {
		switch {
		case file.Archived:
		case file.Agent == nil:
			failures = append(failures, removeRecords(file.Path, set))
		case file.Fetched:
			failures = append(failures, removeFetched(file.Path))
		}
	}
	for _, id := range set.Pending() {
		_, err := archive.ForgetHere(ctx, s.hub, id)
		failures = append(failures, err, hooks.Forget(s.hub.Env, id))
	}
	return cmp.Or(append(failures, x.Purge(ctx))...)
}
