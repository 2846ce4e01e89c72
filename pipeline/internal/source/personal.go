package source

import (
	"context"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// Personal is Load for the user's own eyes, so nothing of its Log may be published. It has the private sessions
// too, from this machine's live folders and from the archive of h, which may be nil. It reaches back as far as the
// filter says.
func Personal(ctx context.Context, env hub.Env, h *hub.Hub, only index.Filter) (*Log, error) {
	l := &loader{personal: true, gate: project.NewGate(env, h), log: &Log{}}
	l.Options = Options{Hub: h, Now: env.Now()}
	l.window = Window{Start: only.Since, End: l.Now}
	if !only.Until.IsZero() && only.Until.Before(l.Now) {
		l.window.End = only.Until
	}
	var roots []transcript.Root
	if h == nil {
		l.Hub = &hub.Hub{Env: env}
		l.Hub.Machine, _ = l.Hub.Config.Lookup(env.Hostname)
	} else {
		l.Tree, l.Unsent = state.Fetched(h), true
		roots, l.log.Damage = rootsOf(h)
	}
	live := transcript.Live(env, l.Hub.Machine.Name)
	for _, root := range live {
		l.log.Searched = append(l.log.Searched, root.Dir)
	}
	if slices.ContainsFunc(roots, func(root transcript.Root) bool { return root.Archived }) {
		l.log.Searched = append(l.log.Searched, h.ArchivePath())
	}
	listing, err := transcript.List(ctx, append(live, roots...))
	if err != nil {
		return nil, err
	}
	err = l.load(ctx, listing)
	l.log.Sessions = slices.DeleteFunc(l.log.Sessions, func(s *Session) bool {
		return !only.Allows(s.Agent, s.Machine, s.Project)
	})
	return l.log, err
}
