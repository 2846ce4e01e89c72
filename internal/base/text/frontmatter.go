package text

import (
	"errors"
	"strings"
)

// This file finds the YAML block at the top of a Markdown file.

// ErrUnclosedFrontMatter means that a file opens a block and never ends it.
var ErrUnclosedFrontMatter = errors.New("no closing --- line")

// FrontMatter is a file cut in four. Joined in order, they are the file again.
type FrontMatter struct {
	Opening string // the first --- line, and any blank lines before it; "" without frontmatter
	YAML    string
	Closing string
	Body    string
}

// SplitFrontMatter cuts decoded text. A file without frontmatter is all body, and so is one that gives ErrUnclosed.
// The YAML is not parsed, since the programs that read such files forgive much that YAML does not.
func SplitFrontMatter(file string) (FrontMatter, error) {
	start, at := -1, 0
	for line := range strings.Lines(file) {
		bare := strings.TrimRight(line, " \t\r\n")
		switch {
		case start < 0 && bare == "---":
			start = at + len(line)
		case start < 0 && bare != "":
			return FrontMatter{Body: file}, nil
		case bare == "---" || bare == "...":
			return FrontMatter{Opening: file[:start], YAML: file[start:at], Closing: line, Body: file[at+len(line):]}, nil
		}
		at += len(line)
	}
	if start >= 0 {
		return FrontMatter{Body: file}, ErrUnclosedFrontMatter
	}
	return FrontMatter{Body: file}, nil
}

// String joins the parts.
func (p FrontMatter) String() string { return p.Opening + p.YAML + p.Closing + p.Body }
