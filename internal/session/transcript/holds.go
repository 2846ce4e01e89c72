package transcript

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"hubsync/internal/base/text"
)

// MayHold is false only if no event's WholeText has the literal, with its colours removed. It looks at the raw lines,
// which is many times quicker than reading them.
func (f File) MayHold(ctx context.Context, literal string) bool {
	// JSON may escape these, and a reader puts white space between the parts of a text.
	pieces := strings.FieldsFunc(literal, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"\\/\uFFFD", r) })
	if len(pieces) == 0 || f.isDocument() {
		return true
	}
	piece := slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })
	sought, saved := []byte(piece), []byte(f.Agent.savedMark)
	parser := parsers.Get()
	defer parsers.Put(parser)
	looking, found := context.WithCancel(ctx)
	defer found()
	err := f.Records(looking, &Cursor{}, func(_ Position, line []byte) bool {
		if bytes.Contains(line, sought) || len(saved) > 0 && bytes.Contains(line, saved) ||
			bytes.Contains(line, []byte(`\u`)) && holdsEscaped(parser, line, piece) {
			found()
		}
		return true
	})
	return err != nil || looking.Err() != nil
}

// holdsEscaped looks into a line in which a colour or an escaped character may interrupt the piece.
func holdsEscaped(parser *fastjson.Parser, line []byte, piece string) bool {
	var holds func(v *value) bool
	holds = func(v *value) (found bool) {
		for _, item := range v.items {
			found = found || holds(item)
		}
		for _, member := range v.members {
			found = found || holds(member)
		}
		// A text can be JSON itself, with escapes of its own.
		words := v.text()
		return found || strings.Contains(text.Plain(words), piece) || strings.Contains(words, `\u`)
	}
	row := parseObject(parser, line)
	return row == nil || holds(row)
}
