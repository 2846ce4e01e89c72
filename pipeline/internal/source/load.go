package source

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hubsync/internal/cores"
	"hubsync/internal/filter"
	"hubsync/internal/hub"
	"hubsync/internal/project"
	"hubsync/internal/transcript"
)

// requestsReach is how far back Log.Requests goes: two weeks, and a day for where they begin.
const requestsReach = 15 * 24 * time.Hour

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

// Personal is Load for the user's own eyes, so nothing of its Log may be published. It has the private
// sessions too, from this machine's live folders and from the archive of h, which may be nil.
// It reaches back as far as the filter says, and writes only its cache in the user's cache folder.
func Personal(ctx context.Context, env hub.Env, h *hub.Hub, only filter.Filter) (*Log, error) {
	l := &loader{personal: true, gate: project.NewGate(env, h), log: &Log{}}
	l.Options = Options{Hub: h, Now: env.Now(), DryRun: env.CacheDir() == ""}
	l.span = span{from: only.Since, now: l.Now}
	if !only.Until.IsZero() && only.Until.Before(l.Now) {
		l.span.now = only.Until
	}
	l.cache = cacheAt(filepath.Join(env.CacheDir(), "insights", cacheName))
	var roots []transcript.Root
	if h == nil {
		l.Hub = &hub.Hub{Env: env}
		l.Hub.Machine, _ = l.Hub.Config.Lookup(env.Hostname)
	} else {
		l.Tree = os.DirFS(h.MainRoot)
		roots, l.log.Damage = rootsOf(h)
	}
	live := transcript.Live(env, l.Hub.Machine.Name)
	for _, root := range live {
		l.log.Searched = append(l.log.Searched, root.Dir)
	}
	if len(roots) > 1 {
		l.log.Searched = append(l.log.Searched, h.ArchivePath())
	}
	listing, err := transcript.List(ctx, append(live, roots...))
	if err != nil {
		return nil, err
	}
	listing.Files = withoutArchivedTwins(listing.Files)
	err = l.load(ctx, listing)
	l.log.Sessions = slices.DeleteFunc(l.log.Sessions, func(s *Session) bool {
		return !only.Allows(s.Agent, s.Machine, s.Project)
	})
	return l.log, err
}

// withoutArchivedTwins saves reading the archive's copy of a live file.
func withoutArchivedTwins(files []transcript.File) []transcript.File {
	type twin struct {
		machine, folder, name string
		size                  int64
	}
	live := map[twin]bool{}
	return slices.DeleteFunc(files, func(f transcript.File) bool {
		key := twin{f.Machine, f.Folder, f.Name, f.Size}
		live[key] = live[key] || !f.Archived
		return f.Archived && !f.Earlier && live[key]
	})
}

func (l *loader) load(ctx context.Context, listing transcript.Listing) error {
	l.sessions, l.log.LastSeen = map[string]*accounts{}, map[string]time.Time{}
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
		l.log.LastSeen[machine] = later(l.log.LastSeen[machine], at)
	}
}

func (s *Source) add(other Source) {
	s.Files += other.Files
	s.Records += other.Records
	s.Damaged += other.Damaged
	s.Newest = later(s.Newest, other.Newest)
}

// rawFile is a trace or a transcript, and what came of reading it.
type rawFile struct {
	transcript.File
	digest *digest
	err    error
}

// readRaw digests the files. changed says whether the cache is out of date.
func (l *loader) readRaw(ctx context.Context, listed []transcript.File) (files []*rawFile, changed bool, err error) {
	var cached map[string]*digest
	if !l.AllHistory {
		cached = l.cache.load()
	}
	var stale []*rawFile
	for _, listed := range listed {
		d := cached[listed.Path]
		file := &rawFile{File: listed, digest: d}
		files = append(files, file)
		if d == nil || d.Size != file.Size || d.ModTime != file.ModTime || d.Forgotten && l.reaches(d) {
			stale = append(stale, file)
		} else if len(d.Streams) > 0 && !l.keeps(d) {
			changed = true
		}
	}
	changed = changed || len(stale) > 0 || len(cached) != len(files)
	// The largest first, so that no core is left alone with one at the end.
	slices.SortFunc(stale, func(a, b *rawFile) int { return cmp.Compare(b.Size, a.Size) })
	bytesRead, err := cores.Map(ctx, stale, func(file *rawFile) (read int64) {
		file.digest, read, file.err = l.digestOf(ctx, file.File, file.digest)
		if !l.reaches(file.digest) {
			file.digest = file.digest.forget()
		}
		return read
	})
	for _, read := range bytesRead {
		l.log.BytesRead += read
	}
	return files, changed, err
}

// reaches reports whether a file has events in the span. It is then used whole,
// so that a long session keeps its beginning.
func (l *loader) reaches(d *digest) bool { return d.Newest > l.span.from.UnixMilli() }

// keeps reports whether the cache should hold a file's events. The user may ask for all history again.
func (l *loader) keeps(d *digest) bool {
	return l.personal || d.Newest > l.Now.Add(-Horizon).UnixMilli()
}

func (l *loader) keepable(files []*rawFile) (keep []*digest) {
	for _, file := range files {
		switch {
		case file.err != nil:
		case l.keeps(file.digest):
			keep = append(keep, file.digest)
		default:
			keep = append(keep, file.digest.forget())
		}
	}
	return keep
}

func (l *loader) addStreams(file *rawFile) {
	d := file.digest
	l.log.Raw.add(Source{Files: 1, Records: d.Cursor.Records, Damaged: d.Cursor.Damaged})
	if newest := time.UnixMilli(d.Newest).UTC(); d.Newest != 0 && !newest.After(l.Now) {
		l.log.Raw.Newest = later(l.log.Raw.Newest, newest)
		l.saw(file.Machine, newest)
	}
	if !l.reaches(d) {
		return
	}
	for _, s := range d.Streams {
		a := l.accountsOf(s.Session)
		a.machine = cmp.Or(a.machine, file.Machine)
		a.streams = append(a.streams, s)
	}
}

func (l *loader) addProblems(file *rawFile) {
	problems := file.digest.Cursor.Problems("")
	if file.err != nil {
		problems = append(problems, transcript.Unreadable("", file.err))
	}
	if len(problems) == 0 {
		return
	}
	name, shared := l.nameOf(file.File, file.digest)
	if !shared {
		problems = problems[:1]
		problems[0].Line = 0
	}
	for _, problem := range problems {
		problem.File = name
		l.log.Damage = append(l.log.Damage, problem)
	}
}

func (l *loader) mergeSessions(ctx context.Context, all []*accounts) error {
	// Before the gate, so that a private session's calls stay out when they were copied into a shared one.
	markCopies(all)
	all = slices.DeleteFunc(all, func(a *accounts) bool { return !l.admits(a) })
	l.addRequests(all)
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

// addRequests keeps the fullest account of each recent request.
func (l *loader) addRequests(all []*accounts) {
	from, places := l.Now.Add(-requestsReach), map[uint64]int{}
	add := func(key uint64, r Request) {
		switch i, seen := places[key]; {
		case r.Time.Before(from) || r.Time.After(l.Now):
		case !seen:
			places[key] = len(l.log.Requests)
			l.log.Requests = append(l.log.Requests, r)
		case r.Output > l.log.Requests[i].Output:
			l.log.Requests[i] = r
		}
	}
	for _, a := range all {
		for _, s := range a.streams {
			if s.End >= from.UnixMilli() {
				s.eachRequest(add)
			}
		}
	}
}
