package source

import (
	"hash/fnv"
)

// kind says which sort of row an event came from.
type kind byte

const (
	tracedCall kind = iota // from the trace that hubsync's hook writes
	transcriptCall
	oldCallStart // an old trace has no ids, and tells of a call before and after it
	oldCallEnd
	prompt // what the user named or switched on
	auditTag
	provenanceTag
)

// fact is the part of an event that many events have in common.
type fact struct {
	Action
	wrk      string
	tag      string
	kind     kind
	planMode bool
	cleared  bool
}

func (f *fact) texts() [10]*string {
	return [...]*string{
		&f.Tool,
		&f.File,
		&f.Run,
		(*string)(&f.Kind),
		&f.Skill,
		&f.Failed,
		&f.Symbol,
		&f.Agent,
		&f.wrk,
		&f.tag,
	}
}

// event is what is kept of one row of a trace or transcript.
type event struct {
	*fact
	id    uint64 // equal for the rows of one call, wherever they are
	milli int64
	line  int
	file  *string
}

func hashOf(parts ...[]byte) uint64 {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write(part)
		hash.Write([]byte{0})
	}
	return hash.Sum64()
}

// stream holds one session's events from one file, packed to a few dozen bytes
// each. It is the form they have in memory and in the cache alike. A fact is
// spelled out where it first occurs, and is a number after that.
type stream struct {
	session string
	facts   int
	packed  []byte
}

// streamWriter appends to a stream, which may be one that an earlier run began.
type streamWriter struct {
	*stream
	numbers  map[string]int
	spelling encoder
}

func (w *streamWriter) add(f *fact, id uint64, milli int64, line int) {
	w.spelling = append(w.spelling[:0], byte(f.kind))
	w.spelling.flag(f.planMode)
	w.spelling.flag(f.cleared)
	for _, text := range f.texts() {
		w.spelling.text(*text)
	}
	out := encoder(w.packed)
	number, known := w.numbers[string(w.spelling)]
	out.number(int64(number))
	if !known {
		w.facts++
		w.numbers[string(w.spelling)] = w.facts
		out.bytes(w.spelling)
	}
	out.number(milli)
	out.number(int64(line))
	out.hash(id)
	w.packed = out
}

// unpacker turns streams back into events, with one value for each distinct fact.
type unpacker struct {
	bySpelling map[string]*fact
	byNumber   []*fact
}

func (u *unpacker) unpack(events []event, s *stream, file *string) []event {
	u.byNumber = u.byNumber[:0]
	for in := (decoder{rest: s.packed}); len(in.rest) > 0; {
		number := int(in.number())
		if number == 0 {
			u.byNumber = append(u.byNumber, u.fact(in.bytes()))
			number = len(u.byNumber)
		}
		e := event{milli: in.number(), line: int(in.number()), id: in.hash(), file: file}
		if in.broken || number < 0 || number > len(u.byNumber) {
			break
		}
		e.fact = u.byNumber[number-1]
		events = append(events, e)
	}
	return events
}

func (u *unpacker) fact(spelling []byte) *fact {
	if f, known := u.bySpelling[string(spelling)]; known {
		return f
	}
	// The texts are all slices of the key, so a fact costs two allocations.
	key, in := string(spelling), decoder{rest: spelling}
	f := &fact{kind: kind(in.byte()), planMode: in.flag(), cleared: in.flag()}
	for _, text := range f.texts() {
		size := len(in.bytes())
		end := len(key) - len(in.rest)
		*text = key[end-size : end]
	}
	if u.bySpelling == nil {
		u.bySpelling = map[string]*fact{}
	}
	u.bySpelling[key] = f
	return f
}
