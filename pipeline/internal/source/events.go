package source

import (
	"hash/fnv"
	"strings"

	"hubsync/internal/hubpath"
)

// kind says which sort of row an event came from.
type kind byte

const (
	tracedCall kind = iota // from the trace that hubsync's hook writes
	transcriptCall
	unansweredCall // in a transcript that has no result for it
	oldCallStart   // an old trace has no ids, and tells of a call before and after it
	oldCallEnd
	prompt // what the user named or switched on
	auditTag
	provenanceTag
	aside // its Kind is in tag, and its Text in Detail
)

func (k kind) isOldCall() bool { return k == oldCallStart || k == oldCallEnd }

func (k kind) isCall() bool {
	return k == tracedCall || k == transcriptCall || k == unansweredCall || k.isOldCall()
}

// fact is the part of an event that many events have in common.
type fact struct {
	Action
	wrk      string
	tag      string
	kind     kind
	planMode bool
	cleared  bool
}

func (f *fact) texts() [11]*string {
	return [...]*string{
		&f.Tool, &f.File, &f.Run, (*string)(&f.Kind), &f.Skill, &f.Failed,
		(*string)(&f.Op), &f.Agent, &f.Detail, &f.wrk, &f.tag,
	}
}

func (f *fact) flags() [4]*bool { return [...]*bool{&f.planMode, &f.cleared, &f.Asked, &f.Again} }

// event is what is kept of one row of a trace or transcript.
type event struct {
	*fact
	key   uint64 // equal for the copies of a row, wherever they are
	id    uint32 // a call's id, by which its trace finds it in the transcript
	input uint32
	// symbol is the function that an edit touched, if that is known.
	symbol *string
	moment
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
	Session string
	// A transcript tells these. Ref is where its lines are, for `sessions show`.
	Agent, Ref, Dir, Remote string
	Forked, PlanMode        bool
	Opening                 opening
	Start, End              int64
	// Project is what a trace recorded.
	Project string

	Facts    int
	Packed   []byte
	Requests requests
}

// streamWriter appends to a stream, which may be one that an earlier run began.
type streamWriter struct {
	*stream
	numbers  map[string]int
	spelling encoder
}

func (w *streamWriter) add(e event) {
	head := byte(0)
	for i, flag := range e.flags() {
		if *flag {
			head |= 1 << i
		}
	}
	w.spelling = append(w.spelling[:0], byte(e.kind), head)
	for _, text := range e.texts() {
		w.spelling.text(*text)
	}
	out := encoder(w.Packed)
	number, known := w.numbers[string(w.spelling)]
	out.number(int64(number))
	if !known {
		w.Facts++
		w.numbers[string(w.spelling)] = w.Facts
		out.number(int64(len(w.spelling)))
		out = append(out, w.spelling...)
	}
	out.number(e.milli)
	out.number(int64(e.line))
	out.number(int64(e.took))
	out.hash(e.key)
	out.hash(uint64(e.id)<<32 | uint64(e.input))
	out.text(Step{symbol: e.symbol}.Symbol())
	w.Packed = out
}

// packed is an event as a stream holds it. The fact's number is 0 where it is spelled out.
type packed struct {
	event
	number           int
	spelling, symbol []byte
}

func (s *stream) each(visit func(packed)) {
	for in := (decoder{rest: s.Packed}); len(in.rest) > 0; {
		e := packed{number: int(in.number())}
		if e.number == 0 {
			e.spelling = in.bytes()
		}
		e.milli, e.line, e.took = in.number(), int32(in.number()), int32(in.number())
		e.key = in.hash()
		both := in.hash()
		e.id, e.input = uint32(both>>32), uint32(both)
		e.symbol = in.bytes()
		if !in.broken {
			visit(e)
		}
	}
}

// unpacker turns streams back into events, with one value for each distinct fact.
// Streams have paths as they were written. Here they become the project's.
type unpacker struct {
	byRoot   map[string]map[string]*fact
	byNumber []*fact
	symbols  map[string]*string
}

func (u *unpacker) unpack(events []event, s *stream, root string) []event {
	if u.byRoot == nil {
		u.byRoot, u.symbols = map[string]map[string]*fact{}, map[string]*string{"": nil}
	}
	if u.byRoot[root] == nil {
		u.byRoot[root] = map[string]*fact{}
	}
	known := u.byRoot[root]
	u.byNumber = u.byNumber[:0]
	// The events outlive the stream, so they must not point into it.
	ref := s.Ref
	s.each(func(p packed) {
		if p.number == 0 {
			u.byNumber = append(u.byNumber, factOf(p.spelling, root, known))
			p.number = len(u.byNumber)
		}
		if p.number > 0 && p.number <= len(u.byNumber) {
			e := p.event
			e.fact, e.file, e.symbol = u.byNumber[p.number-1], &ref, u.symbolOf(p.symbol)
			events = append(events, e)
		}
	})
	return events
}

func (u *unpacker) symbolOf(spelling []byte) *string {
	symbol, known := u.symbols[string(spelling)]
	if !known {
		symbol = new(string(spelling))
		u.symbols[*symbol] = symbol
	}
	return symbol
}

func factOf(spelling []byte, root string, known map[string]*fact) *fact {
	if f := known[string(spelling)]; f != nil {
		return f
	}
	// The texts are all slices of the key, so a fact costs two allocations.
	key, in := string(spelling), decoder{rest: spelling}
	f := &fact{kind: kind(in.byte())}
	head := in.byte()
	for i, flag := range f.flags() {
		*flag = head&(1<<i) != 0
	}
	for _, text := range f.texts() {
		size := len(in.bytes())
		end := len(key) - len(in.rest)
		*text = key[end-size : end]
	}
	f.confine(root)
	known[key] = f
	return f
}

// confine names the action's file and script as they may be published.
func (a *Action) confine(root string) {
	for _, file := range [...]*string{&a.File, &a.Run} {
		// Most files lie below the root as it is spelled, and then need no copy.
		if inside, found := strings.CutPrefix(*file, root+"/"); found && root != "" {
			*file = inside
		} else if root != "" && hubpath.IsAbsolute(*file) {
			*file = hubpath.Place{Roots: []string{root}}.Relative(*file)
		}
		shown := hubpath.Publishable(*file)
		a.Outside = a.Outside || shown != *file
		*file = shown
	}
}
