package fleet

import (
	"context"
	"strings"
	"time"

	"hubsync/internal/base/git"
)

// LastPushes returns when each machine last published records or a report, by its name in the fleet.
func (s *Newest) LastPushes(ctx context.Context) (map[string]time.Time, error) {
	last := map[string]time.Time{}
	if s.Commit() == "" {
		return last, nil
	}
	spelled, err := git.Repo{Dir: s.hub.Root}.LastPushes(ctx, s.Commit())
	for host, when := range spelled {
		if m, _ := s.hub.Config.Lookup(host); when.After(last[m.Name]) {
			last[m.Name] = when
		}
	}
	return last, err
}

// Versions returns the build of hubsync that made each machine's newest commit. It is "" for one that does not say.
func (s *Newest) Versions(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	if s.Commit() == "" {
		return versions, nil
	}
	trailers, err := git.Repo{Dir: s.hub.Root}.Trailers(ctx, s.Commit(), "Hubsync-")
	for _, of := range trailers {
		host, _, _ := strings.Cut(of["Hubsync-Checkout"]+of["Hubsync-Machine"], "/")
		m, _ := s.hub.Config.Lookup(host)
		if _, seen := versions[m.Name]; !seen {
			versions[m.Name] = of[git.VersionTrailer]
		}
	}
	return versions, err
}
