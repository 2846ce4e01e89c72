package text

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// lines is a file being edited. Each line keeps its own line end.
type lines struct{ all []string }

// set edits the block mapping whose text ends before line index end.
func (f *lines) set(mapping *yaml.Node, end int, path []string, value *yaml.Node) error {
	i := indexOf(mapping, path[0])
	if i < 0 {
		indent := 0
		if len(mapping.Content) > 0 {
			indent, end = mapping.Content[0].Column-1, f.lastContent(end)
		}
		return f.replace(end, end, indent, withValue(nil, path, value))
	}
	key, old := mapping.Content[i], mapping.Content[i+1]
	if i+2 < len(mapping.Content) {
		end = mapping.Content[i+2].Line - 1
	}
	start, end := key.Line-1, f.lastContent(end)
	switch {
	case len(path) > 1 && old.Kind == yaml.MappingNode && old.Style&yaml.FlowStyle == 0:
		return f.set(old, end, path[1:], value)
	case len(path) == 1 && value == nil:
		f.all = slices.Delete(f.all, start, end)
		return nil
	}

	comment := ""
	if end == start+1 {
		comment = trailingComment(f.all[start], cmp.Or(old.LineComment, key.LineComment))
	}
	old.LineComment, old.FootComment = "", ""
	bareKey := &yaml.Node{Kind: yaml.ScalarNode, Tag: key.Tag, Style: key.Style, Value: key.Value}
	pair := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{bareKey, withValue(old, path[1:], value)}}
	if err := f.replace(start, end, key.Column-1, pair); err != nil {
		return err
	}
	f.all[start] = strings.TrimSuffix(f.all[start], "\n") + comment + "\n"
	return nil
}

func (f *lines) replace(start, end, indent int, node *yaml.Node) error {
	rendered, err := render(node)
	if err != nil {
		return err
	}
	if start > 0 && !strings.HasSuffix(f.all[start-1], "\n") {
		f.all[start-1] += "\n"
	}
	var replacement []string
	for line := range strings.Lines(rendered) {
		replacement = append(replacement, strings.Repeat(" ", indent)+line)
	}
	f.all = slices.Replace(f.all, start, end, replacement...)
	return nil
}

// endOfDocument returns the index of the first document marker from start on.
func (f *lines) endOfDocument(start int) int {
	for i := start; start > 0 && i < len(f.all); i++ {
		if marker := strings.TrimRight(f.all[i], " \r\n"); marker == "---" || marker == "..." {
			return i
		}
	}
	return len(f.all)
}

// lastContent steps back over blank lines and comments, which belong to what follows.
func (f *lines) lastContent(end int) int {
	for ; end > 0; end-- {
		if line := strings.TrimSpace(f.all[end-1]); line != "" && line[0] != '#' {
			break
		}
	}
	return end
}

// trailingComment returns the comment that ends line, with the spaces that align it.
func trailingComment(line, comment string) string {
	at := strings.LastIndex(line, comment)
	if comment == "" || at < 0 {
		return ""
	}
	return strings.TrimSuffix(line[len(strings.TrimRight(line[:at], " \t")):], "\n")
}
