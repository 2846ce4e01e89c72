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
)

const (
	bomUTF8    = "\xef\xbb\xbf"
	bomUTF16LE = "\xff\xfe"
	bomUTF16BE = "\xfe\xff"
)

// Style is how a file was saved. The zero value is plain UTF-8 with LF.
type Style struct {
	bom     string
	utf16   encoding.Encoding
	newline string // "" for LF
}

// Decode returns raw as UTF-8 without a byte order mark, and the style that
// restores it. CRLF or CR becomes LF only where every line has it, so that
// style.Encode(decoded) gives back a file with mixed line ends unchanged.
func Decode(raw []byte) (decoded []byte, style Style) {
	style = sniff(raw)
	decoded = raw[len(style.bom):]
	if style.utf16 != nil {
		// The decoder substitutes U+FFFD for broken input and does not fail.
		decoded, _ = style.utf16.NewDecoder().Bytes(decoded)
	}
	if bytes.IndexByte(decoded, '\r') < 0 {
		return decoded, style
	}
	switch feeds := bytes.Count(decoded, []byte("\n")); {
	case feeds > 0 && feeds == bytes.Count(decoded, []byte("\r\n")):
		style.newline = "\r\n"
	// A single CR is more likely the first half of a CRLF that is still being written.
	case feeds == 0 && bytes.Count(decoded, []byte("\r")) > 1:
		style.newline = "\r"
	default:
		return decoded, style
	}
	return bytes.ReplaceAll(decoded, []byte(style.newline), []byte("\n")), style
}

// DecodeExactly is Decode for a file that will be written back. It fails for
// one that Encode could not restore, such as UTF-16 cut inside a character.
func DecodeExactly(raw []byte) (decoded []byte, style Style, err error) {
	decoded, style = Decode(raw)
	if style.utf16 != nil && !bytes.Equal(style.Encode(decoded), raw) {
		return nil, style, errors.New("broken UTF-16")
	}
	if bytes.IndexByte(decoded, 0) >= 0 {
		return nil, style, errors.New("not text: it has NUL bytes")
	}
	return decoded, style, nil
}

// Encode saves decoded text in the style.
func (s Style) Encode(decoded []byte) []byte {
	if s.newline != "" {
		decoded = bytes.ReplaceAll(decoded, []byte("\n"), []byte(s.newline))
	}
	if s.utf16 != nil {
		// The encoder substitutes U+FFFD for broken input and does not fail.
		decoded, _ = s.utf16.NewEncoder().Bytes(decoded)
	}
	if s.bom == "" {
		return decoded
	}
	return append([]byte(s.bom), decoded...)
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
func IsUTF16(head []byte) bool { return sniff(head).utf16 != nil }

// Stream decodes a file as it is read. If it needs no decoding, plain is true, and offsets are those in raw.
func Stream(raw *bufio.Reader) (decoded io.Reader, plain bool) {
	// A file that is too short to peek into is not UTF-16, and any other error comes again.
	head, _ := raw.Peek(4)
	if style := sniff(head); style.utf16 != nil {
		return style.utf16.NewDecoder().Reader(raw), false
	}
	return raw, true
}

func sniff(raw []byte) Style {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	switch {
	case bytes.HasPrefix(raw, []byte(bomUTF8)):
		return Style{bom: bomUTF8}
	case bytes.HasPrefix(raw, []byte(bomUTF16LE)):
		return Style{bom: bomUTF16LE, utf16: little}
	case bytes.HasPrefix(raw, []byte(bomUTF16BE)):
		return Style{bom: bomUTF16BE, utf16: big}
	case len(raw) < 4:
		return Style{}
	// Without a mark, UTF-16 shows as ASCII with a zero in every other byte.
	case raw[0] != 0 && raw[1] == 0 && raw[2] != 0 && raw[3] == 0:
		return Style{utf16: little}
	case raw[0] == 0 && raw[1] != 0 && raw[2] == 0 && raw[3] != 0:
		return Style{utf16: big}
	}
	return Style{}
}
