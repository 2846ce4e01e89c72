package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hubsync/internal/cores"
	"hubsync/internal/transcript"
)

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
	bytesRead, err := cores.MapWith(ctx, stale, func(known *knownCalls, file *rawFile) (read int64) {
		if *known == nil {
			*known = knownCalls{}
		}
		file.digest, read, file.err = l.digestOf(ctx, file.File, file.digest, *known)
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
	l.log.Raw.join(Source{Files: 1, Records: d.Cursor.Records, Damaged: d.Cursor.Damaged})
	if newest := time.UnixMilli(d.Newest).UTC(); d.Newest != 0 && !newest.After(l.Now) {
		l.log.Raw.Newest = Later(l.log.Raw.Newest, newest)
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
