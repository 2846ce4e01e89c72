package source

import (
	"context"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// Personal is Load for the user's own eyes, so nothing of its Log may be published. It has the private sessions
// too, from this machine's live folders and from the archive of h, which may be state.WithoutHub. It reaches back as
// far as the filter says.
func Personal(ctx context.Context, h *hub.Hub, only index.Filter) (*Log, error) {
	l := &loader{personal: true, gate: project.NewGate(h.Env, h), log: &Log{}}
	l.Options = Options{Hub: h, Now: h.Now()}
	l.window = Window{Start: only.Since, End: l.Now}
	if !only.Until.IsZero() && only.Until.Before(l.Now) {
		l.window.End = only.Until
	}
	var roots []transcript.Root
	if h.Root != "" {
		l.Tree, l.Unsent = state.Fetched(h), true
		roots, l.log.Damage = rootsOf(h)
	}
	live := transcript.Live(h.Env, h.Machine.Name)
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
	isChosen := pie.GroupBy(l.log.Sessions, func(s *Session) bool { return only.Allows(s.Agent, s.Machine, s.Project) })
	l.log.Sessions, l.log.FilteredOut = isChosen[true], isChosen[false]
	return l.log, err
}
