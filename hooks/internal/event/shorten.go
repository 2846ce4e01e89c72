package event

import "io"

// MaxTextBytes is how much of each string in an event is kept. A response may hold a whole file, which nothing reads.
const MaxTextBytes = 4 << 20

// shortener passes JSON on with the rest of each longer string left out, so that memory does not grow with the event.
type shortener struct {
	source    io.Reader
	shortened bool

	inText   bool
	length   int  // of the current string so far
	escaped  bool // the last byte was a backslash
	hexLeft  int  // the digits of a \u escape that are still to come
	dropping bool
}

func (s *shortener) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil && len(p) > 0 {
		var n int
		n, err = s.source.Read(p)
		for _, b := range p[:n] {
			if s.keeps(b) {
				p[kept] = b
				kept++
			}
		}
	}
	return kept, err
}

func (s *shortener) keeps(b byte) bool {
	if !s.inText {
		s.inText = b == '"'
		s.length = 0
		s.dropping = false
		return true
	}
	s.length++
	switch {
	case s.escaped:
		s.escaped = false
		if b == 'u' {
			s.hexLeft = 4
		}
	case s.hexLeft > 0:
		s.hexLeft--
	case b == '"':
		s.inText = false
		return true
	default:
		// Only here, between escapes, can the string be cut.
		s.escaped = b == '\\'
		s.dropping = s.length > MaxTextBytes
		s.shortened = s.shortened || s.dropping
	}
	return !s.dropping
}
