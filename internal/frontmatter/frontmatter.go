// Package frontmatter finds the YAML block at the top of a Markdown file.
package frontmatter

import (
	"errors"
	"strings"
)

// ErrUnclosed means that a file opens a block and never ends it.
var ErrUnclosed = errors.New("no closing --- line")

// Parts is a file cut in four. Joined in order, they are the file again.
type Parts struct {
	Opening string // the first --- line, and any blank lines before it; "" without frontmatter
	YAML    string
	Closing string
	Body    string
}

// Split cuts decoded text. A file without frontmatter is all body, and so is one that gives ErrUnclosed.
// The YAML is not parsed, since the programs that read such files forgive much that YAML does not.
func Split(file string) (Parts, error) {
	start, at := -1, 0
	for line := range strings.Lines(file) {
		bare := strings.TrimRight(line, " \t\r\n")
		switch {
		case start < 0 && bare == "---":
			start = at + len(line)
		case start < 0 && bare != "":
			return Parts{Body: file}, nil
		case bare == "---" || bare == "...":
			return Parts{Opening: file[:start], YAML: file[start:at], Closing: line, Body: file[at+len(line):]}, nil
		}
		at += len(line)
	}
	if start >= 0 {
		return Parts{Body: file}, ErrUnclosed
	}
	return Parts{Body: file}, nil
}

// String joins the parts.
func (p Parts) String() string { return p.Opening + p.YAML + p.Closing + p.Body }
