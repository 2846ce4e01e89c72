package source

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/project"
	"hubsync/internal/retention"
	"hubsync/internal/transcript"
)

// Options say what to load.
type Options struct {
	Hub        *hub.Hub
	Tree       fs.FS // the hub's tracked files; raw sessions are always read from disk
	Now        time.Time
	AllHistory bool // read every byte again, and keep sessions of any age
	DryRun     bool // leave the cache as it is
}

// loader gathers the accounts of each session from every source.
type loader struct {
	Options
	span     span
	personal bool
	gate     *project.Gate
	cache    cache
	tags     keywords
	// forgotten are the sessions that the user had removed. The client may still have their files.
	forgotten []string

	log      *Log
	sessions map[string]*accounts
}

// Load reads every record of the sessions that the hub may learn from. Input that
// cannot be read is listed in Log.Damage, and costs only itself.
func Load(ctx context.Context, options Options) (*Log, error) {
	h := options.Hub
	l := &loader{Options: options, span: span{now: options.Now}, gate: project.NewGate(h.Env, h), log: &Log{}}
	if !l.AllHistory {
		l.span.from = l.Now.Add(-Horizon)
	}
	hooks := h.Config.Hooks
	l.tags = keywordsOf(hooks)
	l.cache = cacheAt(h.Private("cache", cacheName), hooks.AuditKeywords, hooks.ProvenanceKeywords)
	roots, damage := rootsOf(h)
	listing, err := transcript.List(ctx, roots)
	if err != nil {
		return nil, err
	}
	listing.Damage = shownDamage(append(damage, listing.Damage...), roots)
	return l.log, l.load(ctx, listing)
}

func (l *loader) load(ctx context.Context, listing transcript.Listing) error {
	l.sessions, l.log.LastSeen = map[string]*accounts{}, map[string]time.Time{}
	forgotten, err := retention.Forgotten(l.Hub.Env)
	if err != nil {
		return err
	}
	l.forgotten = forgotten
	if l.Tree != nil {
		if err := l.readSignals(ctx, listing.Others); err != nil {
			return err
		}
	}
	l.log.Damage = append(l.log.Damage, listing.Damage...)
	traces := slices.DeleteFunc(listing.Others, func(f transcript.File) bool { return unsharedFolder(f) != "" })
	files, changed, err := l.readRaw(ctx, append(listing.Files, traces...))
	if err != nil {
		return err
	}
	// Writing the cache is mostly waiting for the disk.
	var saving errgroup.Group
	if keep := l.keepable(files); changed && !l.DryRun {
		saving.Go(func() error { return l.cache.save(keep) })
	}
	for _, file := range files {
		l.addStreams(file)
	}
	all := slices.SortedFunc(maps.Values(l.sessions), func(a, b *accounts) int { return strings.Compare(a.id, b.id) })
	for _, a := range all {
		l.place(a)
	}
	for _, file := range files {
		l.addProblems(file)
	}
	l.sessions = nil
	err = l.mergeSessions(ctx, all)
	l.log.CacheError = saving.Wait()
	return err
}

func (l *loader) accountsOf(session string) *accounts {
	if l.sessions[session] == nil {
		l.sessions[session] = &accounts{id: session}
	}
	return l.sessions[session]
}

func (l *loader) saw(machine string, at time.Time) {
	if machine != "" && !at.After(l.Now) {
		l.log.LastSeen[machine] = Later(l.log.LastSeen[machine], at)
	}
}

func (s *Source) join(other Source) {
	s.Files += other.Files
	s.Records += other.Records
	s.Damaged += other.Damaged
	s.Newest = Later(s.Newest, other.Newest)
}

func (l *loader) mergeSessions(ctx context.Context, all []*accounts) error {
	// Before the gate, so that a private session's calls stay out when they were copied into a shared one.
	markCopies(all)
	all = slices.DeleteFunc(all, func(a *accounts) bool { return !l.admits(a) })
	l.log.Requests = l.recentRequests(all)
	// Streams of one size lie side by side in memory, so in this order whole pages come free.
	slices.SortStableFunc(all, func(a, b *accounts) int { return b.size() - a.size() })
	sessions, err := cores.MapWith(ctx, all, func(m *merger, a *accounts) *Session {
		m.now = l.span.now.UnixMilli()
		merged := m.merge(a)
		a.streams, a.signals = nil, nil // so that all history is never in memory twice
		return merged
	})
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return s == nil || !s.End.After(l.span.from) })
	slices.SortFunc(sessions, func(a, b *Session) int {
		return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.ID, b.ID))
	})
	for _, s := range sessions {
		l.saw(s.Machine, s.End)
	}
	l.log.Sessions = withoutClaimedCalls(sessions)
	return err
}
