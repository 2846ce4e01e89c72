package workqueue

import (
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/text"
)

// document is an item's file, cut so that its frontmatter can be edited and the rest put back as it was.
type document struct {
	text.FrontMatter
	style text.Style
}

func splitDocument(content []byte) (document, error) {
	decoded, style := text.Decode(content)
	if err := text.Readable(decoded); err != nil {
		return document{}, err
	}
	parts, err := text.SplitFrontMatter(string(decoded))
	if parts.Opening == "" {
		parts.Opening, parts.Closing = "---\n", "---\n"
	}
	return document{parts, style}, err
}

// parse reads the frontmatter. The line number in an error is the file's.
func (d document) parse() (*yaml.Node, error) {
	linesAbove := strings.Repeat("\n", strings.Count(d.Opening, "\n"))
	return text.ParseYAML([]byte(linesAbove + d.YAML))
}

// field is one frontmatter key. A nil value removes it.
type field struct {
	key   string
	value any
}

// withFields returns an item's file with the fields set, and every other byte as it was.
func withFields(content []byte, fields ...field) ([]byte, error) {
	doc, err := splitDocument(content)
	if err != nil {
		return nil, err
	}
	if _, err := doc.parse(); err != nil {
		return nil, err
	}
	front := []byte(doc.YAML)
	for _, f := range fields {
		if f.value == nil {
			front, err = text.DeleteYAML(front, []string{f.key})
		} else {
			front, err = text.SetYAML(front, []string{f.key}, f.value)
		}
		if err != nil {
			return nil, err
		}
	}
	doc.YAML = string(front)
	return doc.style.Encode([]byte(doc.String())), nil
}
