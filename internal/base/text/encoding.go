// Package text reads files as people really save them, and keeps their words
// from acting as markup or terminal commands when they are shown.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// marks are the byte order marks, each with the encoding that writes a file back with it.
var marks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Style is how a file was saved. The zero value is plain UTF-8 with LF.
type Style struct {
	marked encoding.Encoding // nil without a byte order mark
	crlf   bool
}

func markOf(head []byte) encoding.Encoding {
	if marked := marks[string(head[:min(len(head), 2)])]; marked != nil {
		return marked
	}
	return marks[string(head[:min(len(head), 3)])]
}

// Decode returns raw as UTF-8 without a byte order mark, and the style that restores it. CRLF becomes LF
// only where every line has it, so that style.Encode(decoded) gives back a file with mixed line ends unchanged.
func Decode(raw []byte) (decoded []byte, style Style) {
	decoded, style.marked = raw, markOf(raw)
	if style.marked != nil {
		// The decoder substitutes U+FFFD for broken input and does not fail.
		decoded, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	lines := bytes.Count(decoded, []byte("\r\n"))
	style.crlf = lines > 0 && lines == bytes.Count(decoded, []byte("\n"))
	if style.crlf {
		decoded = bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
	}
	return decoded, style
}

// DecodeExactly is Decode for a file that will be written back. It fails for one that is not Readable,
// or that Encode could not restore, such as UTF-16 cut inside a character.
func DecodeExactly(raw []byte) (decoded []byte, style Style, err error) {
	decoded, style = Decode(raw)
	if style.marked != nil && !bytes.Equal(style.Encode(decoded), raw) {
		return nil, style, errors.New("broken UTF-16")
	}
	return decoded, style, Readable(decoded)
}

// Readable says why decoded text cannot be read line by line, or returns nil.
func Readable(decoded []byte) error {
	switch {
	case bytes.IndexByte(decoded, 0) >= 0:
		return errors.New("not text: it has NUL bytes, as UTF-16 without a byte order mark does")
	case bytes.IndexByte(decoded, '\n') < 0 && bytes.Count(decoded, []byte("\r")) > 1:
		return errors.New("not readable: its lines end in CR alone")
	}
	return nil
}

// Encode saves decoded text in the style.
func (s Style) Encode(decoded []byte) []byte {
	if s.crlf {
		decoded = bytes.ReplaceAll(decoded, []byte("\n"), []byte("\r\n"))
	}
	switch s.marked {
	case nil:
	case unicode.UTF8BOM:
		// The library's encoder would replace bytes that are not UTF-8, which are the user's to keep.
		decoded = append([]byte("\ufeff"), decoded...)
	default:
		decoded, _ = s.marked.NewEncoder().Bytes(decoded)
	}
	return decoded
}

// Clean returns raw as UTF-8 with LF line ends and no byte order mark, for
// readers that will not write it back. It returns raw itself if that is clean.
func Clean(raw []byte) []byte {
	decoded, _ := Decode(raw)
	if bytes.IndexByte(decoded, '\r') < 0 {
		return decoded
	}
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}

// IsUTF16 reports whether a file that starts with head is saved as UTF-16.
func IsUTF16(head []byte) bool { return markOf(head) != nil && markOf(head) != unicode.UTF8BOM }

// Stream decodes a file as it is read. If it needs no decoding, plain is true, and offsets are those in raw.
func Stream(raw *bufio.Reader) (decoded io.Reader, plain bool) {
	// A file that is too short to peek into is not UTF-16, and any other error comes again.
	if head, _ := raw.Peek(2); IsUTF16(head) {
		return transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), false
	}
	return raw, true
}
