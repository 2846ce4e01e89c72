package activity

import (
	"bytes"
	"iter"
	"slices"

	"github.com/tidwall/gjson"
)

// cursor walks one JSON value, once and without allocating. Nearly all of a
// transcript is text that no rule wants, and general parsers look at each byte
// of it; this one jumps from quote to quote. Inside a value that it skips, it
// checks only that strings and brackets close, which is what a torn line breaks.
type cursor struct {
	data   []byte
	pos    int
	broken bool
}

// whole reports whether the walk ended at the end of the data, and met nothing wrong.
func (c *cursor) whole() bool {
	c.peek()
	return !c.broken && c.pos == len(c.data)
}

func (c *cursor) fail() { c.pos, c.broken = len(c.data), true }

// peek returns the next byte that is not white space, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.pos++
	return true
}

// members stops at the value of each key of an object. It skips the values that
// the caller leaves, and all of anything that is not an object.
func (c *cursor) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.open('{', '}'); more; {
			key := c.key()
			start := c.pos
			more = !c.broken && yield(key) && c.next(start, '}')
		}
	}
}

// elements is members for an array.
func (c *cursor) elements() func(func() bool) {
	return func(yield func() bool) {
		for more := c.open('[', ']'); more; {
			c.peek()
			start := c.pos
			more = yield() && c.next(start, ']')
		}
	}
}

func (c *cursor) open(opener, closer byte) (more bool) {
	if !c.take(opener) {
		c.raw()
		return false
	}
	return !c.take(closer)
}

func (c *cursor) key() []byte {
	if c.peek() == '"' {
		start := c.pos
		c.skipString()
		if end := c.pos; c.take(':') {
			c.peek()
			return c.data[start+1 : end-1]
		}
	}
	c.fail()
	return nil
}

// next moves past the value at start, unless the caller has, and past what follows it.
func (c *cursor) next(start int, closer byte) (more bool) {
	if c.pos == start {
		c.raw()
	}
	if c.take(',') {
		return true
	}
	if !c.take(closer) {
		c.fail()
	}
	return false
}

// raw returns the next value as it is written.
func (c *cursor) raw() value {
	first := c.peek()
	start := c.pos
	switch first {
	case '"':
		c.skipString()
	case '{', '[':
		c.skipNested()
	default:
		for c.pos < len(c.data) && isLiteralByte(c.data[c.pos]) {
			c.pos++
		}
	}
	if c.pos == start || c.broken {
		c.fail()
		return nil
	}
	return c.data[start:c.pos]
}

func isLiteralByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b == '-' || b == '.' || b == '+' || b == 'E'
}

func (c *cursor) skipString() {
	data := c.data
	for pos := c.pos + 1; ; pos++ {
		quote := bytes.IndexByte(data[pos:], '"')
		if quote < 0 {
			c.fail()
			return
		}
		pos += quote
		slashes := 0
		for data[pos-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			c.pos = pos + 1
			return
		}
	}
}

func (c *cursor) skipNested() {
	for depth := 0; c.pos < len(c.data); {
		switch c.data[c.pos] {
		case '"':
			c.skipString()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if c.pos++; depth == 0 {
			return
		}
	}
	c.fail()
}

// value is a JSON value as it is written; nil for one that is absent.
type value []byte

func (v value) isTrue() bool { return string(v) == "true" }

// bare returns a string's content with its escapes still in it, and nil for any other value.
func (v value) bare() []byte {
	if len(v) < 2 || v[0] != '"' {
		return nil
	}
	return v[1 : len(v)-1]
}

func (v value) is(s string) bool { return string(v.bare()) == s }

// text returns a string's content, and "" for any other value.
func (v value) text() string {
	bare := v.bare()
	if bytes.IndexByte(bare, '\\') < 0 {
		return string(bare)
	}
	return gjson.ParseBytes(v).Str
}

// member walks an object for the value of one key.
func (c *cursor) member(name string) (found value) {
	for key := range c.members() {
		if string(key) == name {
			found = c.raw()
		}
	}
	return found
}

// ends returns a string with no more than n bytes of each of its ends. It cuts
// at spaces, which are never inside an escape.
func (v value) ends(n int) value {
	if len(v) <= 2*n || v.bare() == nil {
		return v
	}
	head, tail := v[:n], v[len(v)-n:]
	if space := bytes.IndexByte(tail, ' '); space >= 0 {
		tail = tail[space:]
	} else {
		tail = tail[n-1:]
	}
	return slices.Concat(head[:max(1, bytes.LastIndexByte(head, ' '))], tail)
}
