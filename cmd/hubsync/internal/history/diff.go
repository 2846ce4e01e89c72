package history

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"hubsync/internal/session/transcript"
)

// diffBytes is how much of each side of an edit is compared.
const diffBytes = 64 << 10

// diffOf returns an edit as the lines of a unified diff, with "@@" between its parts. It has no line numbers, since
// a call does not say where in the file its text is.
func (r *pageReader) diffOf(edits []transcript.Replacement) string {
	// Each side is masked first, because the signs of a diff would hide a secret that has several lines.
	side := func(raw string) []byte {
		masked, _ := r.excerpt(raw, diffBytes, false)
		if masked != "" && !strings.HasSuffix(masked, "\n") {
			masked += "\n"
		}
		return []byte(masked)
	}
	var lines strings.Builder
	for _, edit := range edits {
		_, hunks, _ := strings.Cut(string(diff.Diff("old", side(edit.Old), "new", side(edit.New))), "+++ new\n")
		for line := range strings.Lines(hunks) {
			if !strings.HasPrefix(line, "@@") {
				lines.WriteString(line)
			} else if lines.Len() > 0 {
				lines.WriteString("@@\n")
			}
		}
	}
	return lines.String()
}
