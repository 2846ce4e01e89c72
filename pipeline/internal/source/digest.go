package source

import (
	"context"
	"slices"

	"hubsync/internal/transcript"
)

// digest is all that is kept of one trace or transcript. It holds no prompt, command or output.
type digest struct {
	Path          string
	Size, ModTime int64
	Newest        int64 // the time of the last event
	Cursor        transcript.Cursor

	Streams   []*stream
	Forgotten bool // the streams were dropped, because they lie beyond the horizon
}

// digester turns the rows of one file into the events of its digest.
type digester struct {
	*digest
	file     transcript.File
	tags     keywords
	personal bool                     // for Personal, which keeps some words and needs no requests or functions
	writers  map[string]*streamWriter // by session
	// open are the calls that wait for their result, with the streams that they belong in.
	open  []openCall
	known knownCalls
}

// digestOf reads a file, or only its new part if earlier still describes the rest.
// With an error it returns what came before the error.
func (l *loader) digestOf(
	ctx context.Context, f transcript.File, earlier *digest, known knownCalls,
) (_ *digest, read int64, err error) {
	d := digester{
		digest: &digest{}, file: f, tags: l.tags, personal: l.personal, known: known, writers: map[string]*streamWriter{},
	}
	if earlier != nil && !earlier.Forgotten && earlier.Size < f.Size && f.Resumes(&earlier.Cursor) {
		d.digest = earlier
		for _, s := range d.Streams {
			d.writers[s.Session] = &streamWriter{stream: s, numbers: map[string]int{}}
		}
	}
	read = f.Size - d.Cursor.Offset
	if f.Agent == nil {
		err = f.Records(ctx, &d.Cursor, d.traceRow)
	} else {
		err = d.transcript(ctx)
	}
	d.Path, d.Size, d.ModTime = f.Path, f.Size, f.ModTime
	for _, s := range d.Streams {
		if !l.keeps(d.digest) {
			s.Requests = nil // no report reaches back so far for spending
		}
		// Without the room that append left.
		s.Packed, s.Requests = slices.Clone(s.Packed), slices.Clone(s.Requests)
	}
	return d.digest, read, err
}

func (d *digester) writer(session string) *streamWriter {
	if d.writers[session] == nil {
		s := &stream{Session: session, Ref: session}
		d.writers[session] = &streamWriter{stream: s, numbers: map[string]int{}}
		d.Streams = append(d.Streams, s)
	}
	return d.writers[session]
}

// forget returns the digest without its events, which is all that the cache keeps of an old file.
func (d *digest) forget() *digest {
	if len(d.Streams) == 0 {
		return d
	}
	counts := *d
	counts.Streams, counts.Forgotten = nil, true
	c := &d.Cursor
	counts.Cursor = transcript.Cursor{Records: c.Records, Damaged: c.Damaged, Damage: c.Damage}
	if c.Damaged > 0 {
		counts.Cursor.Session = c.Session // which says whether the file may be named
		counts.Cursor.State.Understood = true
	}
	return &counts
}
