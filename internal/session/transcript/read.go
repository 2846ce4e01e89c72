package transcript

import (
	"context"
	"io"
	"path"
)

// Read visits the events after the cursor in the order of the file, and moves the cursor.
// Lines that cannot be read cost only themselves, and are listed by Cursor.Problems.
func (f File) Read(ctx context.Context, c *Cursor, visit func(*Event)) error {
	return newReader(f, c, visit).readFile(ctx)
}

func (r *reader) readFile(ctx context.Context) error {
	defer r.borrowParsers()()
	defer r.storeFormat()
	f, c := r.file, r.Cursor
	if !f.isDocument() {
		return f.Records(ctx, c, r.record)
	}
	in, err := f.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	return r.document(ctx, in)
}

// Page visits events from the record at a known place on, until visit returns false. It is for
// showing text again: without the rows before, keys, sessions and a result's call may be incomplete.
func (f File) Page(ctx context.Context, from Position, visit func(*Event) bool) error {
	paging, stop := context.WithCancel(ctx)
	defer stop()
	c := &Cursor{Offset: from.Offset, Lines: max(from.Line, 1) - 1, State: state{Understood: true}}
	r := newReader(f, c, func(e *Event) {
		if paging.Err() == nil && e.At.Offset >= from.Offset && !visit(e) {
			stop()
		}
	})
	r.skipped = from.Offset > 0
	err := r.readFile(paging)
	if paging.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Named returns what a transcript's name tells of its session, without opening it. The
// rows can correct the ID, of which Gemini CLI's names have only the start.
func (f File) Named() Session { return newReader(f, &Cursor{}, nil).Session }

// maxHeadBytes is far more than comes before the row that names a session's folder.
const maxHeadBytes = 2 * maxLineBytes

// Head reads the start of an uncompressed transcript, until its session's id and folder are known.
// name is below one of the format's folders. A folder that is kept in another file stays unknown.
func (agent *Agent) Head(ctx context.Context, name string, in io.Reader) (Session, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	r := newReader(File{Agent: agent, Name: name}, &Cursor{}, func(*Event) { stop() })
	defer r.borrowParsers()()
	var err error
	if r.file.isDocument() {
		err = r.document(reading, in)
	} else {
		_, err = readLines(reading, io.LimitReader(in, maxHeadBytes), r.Cursor, func(at Position, data []byte) bool {
			whole := r.record(at, data)
			if r.Session.Dir != "" {
				stop()
			}
			return whole
		})
	}
	if reading.Err() != nil {
		err = ctx.Err()
	}
	return r.Session, err
}

func (f File) isDocument() bool { return f.Agent.list != "" && path.Ext(f.Name) == ".json" }
