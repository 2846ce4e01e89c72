package workqueue

import (
	"errors"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/text"
	"hubsync/internal/yamledit"
)

// document is an item's file, cut so that its frontmatter can be edited and the rest put back as it was.
type document struct {
	opening, front, closing, body string
	style                         text.Style
}

func splitDocument(content []byte) (document, error) {
	decoded, style := text.Decode(content)
	all := string(decoded)
	doc := document{opening: "---\n", closing: "---\n", body: all, style: style}

	start, at := -1, 0
	for line := range strings.Lines(all) {
		switch bare := strings.TrimRight(line, " \t\r\n"); {
		case start < 0 && bare == "---":
			start = at + len(line)
		case start < 0 && bare != "":
			return doc, nil
		case bare == "---" || bare == "...":
			return document{all[:start], all[start:at], line, all[at+len(line):], style}, nil
		}
		at += len(line)
	}
	if start >= 0 {
		return doc, errors.New("no closing --- line")
	}
	return doc, nil
}

// parse reads the frontmatter. The line number in an error is the file's.
func (d document) parse() (*yaml.Node, error) {
	front, err := parseFrontmatter(d.front)
	if err != nil {
		return yamledit.Parse([]byte(strings.Repeat("\n", strings.Count(d.opening, "\n")) + d.front))
	}
	return front, nil
}

// field is one frontmatter key. A nil value removes it.
type field struct {
	key   string
	value any
}

// withFields returns an item's file with the fields set, and every other byte as it was.
func withFields(content []byte, fields ...field) ([]byte, error) {
	doc, err := splitDocument(content)
	if err == nil {
		_, err = doc.parse()
	}
	front := []byte(doc.front)
	for _, f := range fields {
		switch {
		case err != nil:
		case f.value == nil:
			front, err = yamledit.Delete(front, []string{f.key})
		default:
			front, err = yamledit.Set(front, []string{f.key}, f.value)
		}
	}
	if err != nil {
		return nil, err
	}
	return doc.style.Encode([]byte(doc.opening + string(front) + doc.closing + doc.body)), nil
}
