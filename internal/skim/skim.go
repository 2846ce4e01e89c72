// Package skim picks a few fields out of large JSON records.
package skim

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Cursor walks one JSON value, once and without allocating. Nearly all of a
// transcript is text that no rule wants, and general parsers look at each byte
// of it; this one jumps from quote to quote. Inside a value that it skips, it
// checks only that strings and brackets close, which is what a torn line breaks.
type Cursor struct {
	data   []byte
	pos    int
	broken bool
}

// Over returns a cursor at the start of data.
func Over(data []byte) *Cursor { return &Cursor{data: data} }

// Whole reports whether the walk ended at the end of the data, and met nothing wrong.
func (c *Cursor) Whole() bool {
	c.Peek()
	return !c.broken && c.pos == len(c.data)
}

func (c *Cursor) fail() { c.pos, c.broken = len(c.data), true }

// Peek returns the next byte that is not white space, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

func (c *Cursor) take(b byte) bool {
	if c.Peek() != b {
		return false
	}
	c.pos++
	return true
}

// Members stops at the value of each key of an object. It skips the values that
// the caller leaves, and all of anything that is not an object.
func (c *Cursor) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.open('{', '}'); more; {
			key := c.key()
			start := c.pos
			more = !c.broken && yield(key) && c.next(start, '}')
		}
	}
}

// Elements is Members for an array.
func (c *Cursor) Elements() func(func() bool) {
	return func(yield func() bool) {
		for more := c.open('[', ']'); more; {
			c.Peek()
			start := c.pos
			more = yield() && c.next(start, ']')
		}
	}
}

func (c *Cursor) open(opener, closer byte) (more bool) {
	if !c.take(opener) {
		c.Raw()
		return false
	}
	return !c.take(closer)
}

func (c *Cursor) key() []byte {
	// Nearly every key is short, plain and written without spaces around it.
	if rest := c.data[c.pos:]; len(rest) > 2*wordBytes+2 && rest[0] == '"' {
		end := 1 + plainBytes(rest[1:])
		if end > wordBytes {
			end += plainBytes(rest[end:])
		}
		if rest[end] == '"' && rest[end+1] == ':' {
			c.pos += end + 2
			c.Peek()
			return rest[1:end]
		}
	}
	if c.Peek() == '"' {
		start := c.pos
		c.skipString()
		if end := c.pos; c.take(':') {
			c.Peek()
			return c.data[start+1 : end-1]
		}
	}
	c.fail()
	return nil
}

const wordBytes = 8

// plainBytes counts the bytes before the first quote or backslash, among the first wordBytes, all at once.
func plainBytes(data []byte) int {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64(data)
	quotes, slashes := word^ones*'"', word^ones*'\\'
	zeros := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & (ones << 7)
	return bits.TrailingZeros64(zeros) / 8
}

// next moves past the value at start, unless the caller has, and past what follows it.
func (c *Cursor) next(start int, closer byte) (more bool) {
	if c.pos == start {
		c.Raw()
	}
	if c.take(',') {
		return true
	}
	if !c.take(closer) {
		c.fail()
	}
	return false
}

// Raw returns the next value as it is written.
func (c *Cursor) Raw() Value {
	first := c.Peek()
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

func (c *Cursor) skipString() {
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

func (c *Cursor) skipNested() {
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
		c.pos++
		if depth == 0 {
			return
		}
	}
	c.fail()
}

// Value is a JSON value as it is written; nil for one that is absent.
type Value []byte

// IsTrue reports whether v is true, and not merely present.
func (v Value) IsTrue() bool { return string(v) == "true" }

// Bare returns a string's content with its escapes still in it, and nil for any other value.
func (v Value) Bare() []byte {
	if len(v) < 2 || v[0] != '"' {
		return nil
	}
	return v[1 : len(v)-1]
}

// Is reports whether v is the string s, written without escapes.
func (v Value) Is(s string) bool { return string(v.Bare()) == s }

// Text returns a string's content, and "" for any other value.
func (v Value) Text() string {
	bare := v.Bare()
	if bytes.IndexByte(bare, '\\') < 0 {
		return string(bare)
	}
	// Output has an escape in each line and few others, so what lies between them is copied in one go.
	var text strings.Builder
	text.Grow(len(bare))
	for {
		at := bytes.IndexByte(bare, '\\')
		if at < 0 || at == len(bare)-1 {
			text.Write(bare)
			return text.String()
		}
		text.Write(bare[:at])
		r, size := unescape(bare[at:])
		text.WriteRune(r)
		bare = bare[at+size:]
	}
}

// unescape reads the escape that s starts with.
func unescape(s []byte) (r rune, size int) {
	if at := strings.IndexByte("ntrbf", s[1]); at >= 0 {
		return rune("\n\t\r\b\f"[at]), 2
	}
	r, isUnit := codeUnit(s)
	if !isUnit {
		return rune(s[1]), 2
	}
	low, _ := codeUnit(s[6:])
	if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
		return pair, 12
	}
	return r, 6
}

func codeUnit(s []byte) (rune, bool) {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(s[2:6]), 16, 16)
	return rune(unit), err == nil
}

// Member walks an object for the value of one key.
func (c *Cursor) Member(name string) (found Value) {
	for key := range c.Members() {
		if string(key) == name {
			found = c.Raw()
		}
	}
	return found
}

// Ends returns a string with no more than n bytes of each of its ends. It cuts
// at spaces, which are never inside an escape.
func (v Value) Ends(n int) Value {
	if len(v) <= 2*n || v.Bare() == nil {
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

// Int returns a number's value, without any fraction and also if it is in quotes, and 0 for any other value.
func (v Value) Int() int64 {
	const maxDigits = 18 // of a number that cannot overflow
	var n int64
	for i, b := range v {
		// Nearly all are plain, and reading those here is several times as quick.
		if b < '0' || b > '9' || i == maxDigits {
			return gjson.ParseBytes(v).Int()
		}
		n = 10*n + int64(b-'0')
	}
	return n
}

// Get returns the value at a path of keys. Each call walks v again, so it suits small or rare values.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		v = Over(v).Member(key)
	}
	return v
}

// Items yields the elements of an array, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		c := Over(v)
		for range c.Elements() {
			if !yield(c.Raw()) {
				return
			}
		}
	}
}

// Offset is how far into the data the walk has come.
func (c *Cursor) Offset() int { return c.pos }

// Since returns what the walk has passed since an Offset.
func (c *Cursor) Since(offset int) Value { return c.data[offset:c.pos] }
