package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/records"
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
	log      *Log
	sessions map[string]*accounts
}

// Load reads every record of the fleet's sessions. Input that cannot be read
// is listed in Log.Damage, and costs only itself.
func Load(ctx context.Context, options Options) (*Log, error) {
	l := &loader{Options: options, span: span{now: options.Now}, sessions: map[string]*accounts{}}
	if !l.AllHistory {
		l.span.from = l.Now.Add(-Horizon)
	}
	files, damage, err := finder{l.Hub, everywhere}.find(ctx)
	if err != nil {
		return nil, err
	}
	l.log = &Log{LastSeen: map[string]time.Time{}}
	if err := l.readSignals(ctx, files); err != nil {
		return nil, err
	}
	l.log.Damage = append(l.log.Damage, damage...)
	digests, err := l.readRaw(ctx, slices.DeleteFunc(files, func(f rawFile) bool { return f.unshared() != "" }))
	if err != nil {
		return nil, err
	}
	// Writing the cache is mostly waiting for the disk.
	var saving sync.WaitGroup
	defer saving.Wait()
	if digests != nil && !l.DryRun {
		saving.Go(func() { l.log.CacheError = cacheOf(l.Hub).save(digests) })
	}
	return l.log, l.mergeSessions(ctx)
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

func (l *loader) readSignals(ctx context.Context, raw []rawFile) error {
	entries, err := fs.ReadDir(l.Tree, hub.SignalsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var files []rawFile
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), ".jsonl") {
			files = append(files, rawFile{name: hub.SignalsDir + "/" + entry.Name()})
		}
	}
	tracked := len(files)
	for _, file := range raw {
		if file.unshared() == hub.SignalsDir {
			files = append(files, file)
		}
	}
	read, err := cores.Map(ctx, files, func(file rawFile) *signalFile {
		var content []byte
		var err error
		if file.path == "" {
			content, err = fs.ReadFile(l.Tree, file.name)
		} else {
			content, err = file.content()
		}
		read := readSignals(file.name, content, l.span)
		if err != nil {
			read.damage = append(read.damage, unreadable(file.name, err))
		}
		return read
	})
	if err != nil {
		return err
	}
	for i, file := range read {
		if i < tracked {
			l.log.Signals.add(file.Source)
		} else {
			l.log.Raw.add(file.Source)
		}
		l.addSignals(file)
	}
	return nil
}

func (l *loader) addSignals(file *signalFile) {
	l.log.Totals += file.totals
	l.log.Damage = append(l.log.Damage, file.damage...)
	names := map[string]string{}
	for host, at := range file.seen {
		machine, _ := l.Hub.Config.Lookup(host)
		names[host] = machine.Name
		l.saw(machine.Name, at)
	}
	for i := range file.signals {
		s := &file.signals[i]
		s.Machine = names[s.Machine]
		a := l.accountsOf(s.SessionID)
		a.signals = append(a.signals, s)
	}
}

func (s *Source) add(other Source) {
	s.Files += other.Files
	s.Records += other.Records
	s.Damaged += other.Damaged
	s.Newest = later(s.Newest, other.Newest)
}

// readRaw digests the traces and transcripts. It returns what the cache should now hold, or nil if it does.
func (l *loader) readRaw(ctx context.Context, files []rawFile) (map[string]*digest, error) {
	var cached map[string]*digest
	if !l.AllHistory {
		cached = cacheOf(l.Hub).load()
	}
	digests, failures := make([]*digest, len(files)), make([]error, len(files))
	var stale []int
	for i, file := range files {
		d := cached[file.name]
		digests[i] = d
		if d == nil || d.size != file.size || d.modTime != file.modTime || d.forgotten && l.reaches(d) {
			stale = append(stale, i)
		}
	}
	// The largest first, so that no core is left alone with one at the end.
	slices.SortFunc(stale, func(a, b int) int { return cmp.Compare(files[b].size, files[a].size) })
	tags := keywordsOf(l.Hub.Config.Hooks)
	var long longLines
	bytesRead, err := cores.MapWith(ctx, stale, func(g *digester, i int) (read int64) {
		g.long, g.tags = &long, tags
		digests[i], read, failures[i] = g.digest(ctx, files[i], digests[i])
		if !l.reaches(digests[i]) {
			digests[i] = digests[i].forget()
		}
		return read
	})
	if err != nil {
		return nil, err
	}
	for _, read := range bytesRead {
		l.log.BytesRead += read
	}

	keep, changed := make(map[string]*digest, len(files)), len(stale) > 0
	for i, d := range digests {
		l.addDigest(&files[i], d)
		switch {
		case failures[i] != nil:
			l.log.Damage = append(l.log.Damage, unreadable(files[i].name, failures[i]))
		case d.newest <= l.Now.Add(-Horizon).UnixMilli():
			keep[files[i].name], changed = d.forget(), changed || len(d.streams) > 0
		default:
			keep[files[i].name] = d
		}
	}
	if !changed && len(keep) == len(cached) {
		return nil, nil
	}
	return keep, nil
}

// reaches reports whether a file has events in the span. It is then used whole,
// so that a long session keeps its beginning.
func (l *loader) reaches(d *digest) bool { return d.newest > l.span.from.UnixMilli() }

func (l *loader) addDigest(file *rawFile, d *digest) {
	l.log.Raw.add(Source{Files: 1, Records: d.records, Damaged: d.damaged})
	for _, damage := range d.damage {
		damage.File = file.name
		l.log.Damage = append(l.log.Damage, damage)
	}
	if unlisted := d.damaged - len(d.damage); unlisted > 0 {
		l.log.Damage = append(l.log.Damage, records.Damage{
			Position: records.Position{File: file.name}, Cause: fmt.Sprintf("further damaged lines: %d", unlisted),
		})
	}
	if newest := time.UnixMilli(d.newest).UTC(); d.newest != 0 && !newest.After(l.Now) {
		l.log.Raw.Newest = later(l.log.Raw.Newest, newest)
		l.saw(file.machine, newest)
	}
	if l.reaches(d) {
		for _, s := range d.streams {
			a := l.accountsOf(s.session)
			a.streams = append(a.streams, fileStream{s, file})
		}
	}
}

func (l *loader) mergeSessions(ctx context.Context) error {
	sessions, err := cores.MapWith(ctx, slices.Collect(maps.Values(l.sessions)), func(m *merger, a *accounts) *Session {
		m.now = l.Now.UnixMilli()
		return m.merge(a)
	})
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return s == nil || !s.End.After(l.span.from) })
	slices.SortFunc(sessions,
		func(a, b *Session) int { return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.ID, b.ID)) })
	for _, s := range sessions {
		l.saw(s.Machine, s.End)
	}
	l.log.Sessions = withoutClaimedCalls(sessions)
	return err
}
