package workqueue

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"hubsync/internal/yamledit"
)

// parseFrontmatter leaves to the YAML parser all but plain `key: value` lines.
// Most items have nothing else, and parsing them was a quarter of a night's run.
func parseFrontmatter(front string) (*yaml.Node, error) {
	if mapping := parseFlat(front); mapping != nil {
		return mapping, nil
	}
	return yamledit.Parse([]byte(front))
}

// parseFlat returns nil at the first thing that YAML might read another way.
func parseFlat(front string) *yaml.Node {
	if !utf8.ValidString(front) {
		return nil
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for line := range strings.Lines(front) {
		key, spelling, found := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		if !found || !isWord(key) || spelling != "" && spelling[0] != ' ' {
			return nil
		}
		value := flatValue(strings.Trim(spelling, " "))
		if value == nil {
			return nil
		}
		mapping.Content = append(mapping.Content, scalar(key), value)
	}
	return mapping
}

func flatValue(spelling string) *yaml.Node {
	if strings.ContainsFunc(spelling, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil
	}
	switch spelling {
	case "", "null", "Null", "NULL":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	inside := spelling[1:max(1, len(spelling)-1)]
	switch first, last := spelling[0], spelling[len(spelling)-1]; {
	case first == '"' && last == '"' && len(spelling) > 1 && !strings.ContainsAny(inside, `"\`):
		return scalar(inside)
	case first == '[' && last == ']':
		return flatList(inside)
	case isWord(spelling[:1]) && last != ':' && !strings.Contains(spelling, ": ") && !strings.Contains(spelling, " #"):
		return scalar(spelling)
	}
	return nil
}

func flatList(inside string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if inside == "" {
		return list
	}
	for word := range strings.SplitSeq(inside, ",") {
		if word = strings.Trim(word, " "); !isWord(word) {
			return nil
		}
		list.Content = append(list.Content, scalar(word))
	}
	return list
}

func scalar(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

const maxWordBytes = 128

func isWord(s string) bool {
	for i, r := range s {
		if alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'; !alphanumeric && (i == 0 || r != '_' && r != '-') {
			return false
		}
	}
	return s != "" && len(s) <= maxWordBytes
}
