package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// This file sets one key in a YAML file and leaves every other byte alone. Encoding a parsed file again would lose
// people's comments and layout.

// SetYAML gives the key at path the value, adding whatever is missing on the way.
// The file keeps its encoding and line ends. A repeated key is left once, so that every reader agrees on its value.
func SetYAML(raw []byte, path []string, value any) ([]byte, error) {
	// Encoding a node would drop its comments.
	if node, isNode := value.(*yaml.Node); isNode {
		return edit(raw, path, node)
	}
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return nil, err
	}
	return edit(raw, path, &node)
}

// DeleteYAML removes the key at path, if it is there.
func DeleteYAML(raw []byte, path []string) ([]byte, error) { return edit(raw, path, nil) }

// ParseYAML returns the top mapping of a file in any encoding; an empty file has
// an empty one. Unlike decoding into a struct, it accepts repeated keys.
func ParseYAML(raw []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(Clean(raw), &document); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("expected `key: value` lines")
	}
	return document.Content[0], nil
}

// FindYAML returns the value at path below a mapping, or nil. Keys match in any case.
func FindYAML(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := indexOf(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i+1]
	}
	return node
}

// indexOf prefers the exact spelling, and the last of a repeated key.
func indexOf(mapping *yaml.Node, key string) int {
	found := -1
	for i := len(mapping.Content) - 2; mapping.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		if mapping.Content[i].Value == key {
			return i
		}
		if found < 0 && strings.EqualFold(mapping.Content[i].Value, key) {
			found = i
		}
	}
	return found
}

func edit(raw []byte, path []string, value *yaml.Node) ([]byte, error) {
	for range maxRepeats {
		root, err := ParseYAML(raw)
		switch {
		case err != nil:
			return nil, err
		case same(FindYAML(root, path...), value):
			return raw, nil
		case !isRepeated(root, path):
			return editLast(raw, root, path, value)
		}
		raw, err = editLast(raw, root, path, nil)
		if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s is repeated over %d times", strings.Join(path, "."), maxRepeats)
}

const maxRepeats = 20

func isRepeated(root *yaml.Node, path []string) bool {
	parent, key := FindYAML(root, path[:len(path)-1]...), path[len(path)-1]
	if parent == nil {
		return false
	}
	last := indexOf(parent, key)
	return last > 0 && indexOf(&yaml.Node{Kind: yaml.MappingNode, Content: parent.Content[:last]}, key) >= 0
}

// editLast edits the last line that has the key. It uses up root, which is raw as parsed.
func editLast(raw []byte, root *yaml.Node, path []string, value *yaml.Node) (_ []byte, err error) {
	decoded, style := Decode(raw)
	// YAML counts these as line breaks too, so its line numbers would not be ours.
	if bytes.ContainsAny(bytes.ReplaceAll(decoded, []byte("\r\n"), nil), "\r\u0085\u2028\u2029") {
		return nil, errors.New("the file has line breaks other than LF and CRLF")
	}
	file := &lines{all: slices.Collect(strings.Lines(string(decoded)))}
	if root.Style&yaml.FlowStyle != 0 {
		root.HeadComment = ""
		err = file.replace(root.Line-1, file.endOfDocument(root.Line), 0, withValue(root, path, value))
	} else {
		err = file.set(root, file.endOfDocument(root.Line), path, value)
	}
	if err != nil {
		return nil, err
	}
	edited := []byte(strings.Join(file.all, ""))
	// Exotic layouts can defeat an edit by lines, so prove that nothing else changed its meaning.
	if check, err := ParseYAML(edited); err != nil || !same(check, withValue(root, path, value)) {
		return nil, fmt.Errorf("%s cannot be set without rewriting the file", strings.Join(path, "."))
	}
	return style.Encode(edited), nil
}

// same compares what two nodes mean, whatever their style.
func same(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if isEmpty(a) && isEmpty(b) {
		return true
	}
	if a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode {
		return a.ShortTag() == b.ShortTag() && a.Value == b.Value
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Content, b.Content, same)
}

func isEmpty(node *yaml.Node) bool {
	return node.ShortTag() == "!!null" || node.Kind == yaml.MappingNode && len(node.Content) == 0
}

// withValue returns node with the value at path, or without the key if value is nil.
func withValue(node *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return value
	}
	if node == nil || node.Kind != yaml.MappingNode {
		node = &yaml.Node{Kind: yaml.MappingNode}
	}
	if len(node.Content) == 0 {
		node.Style = 0
	}
	switch i := indexOf(node, path[0]); {
	case i < 0 && value == nil:
	case i < 0:
		key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: path[0]}
		node.Content = append(node.Content, key, withValue(nil, path[1:], value))
	case len(path) == 1 && value == nil:
		node.Content = slices.Delete(node.Content, i, i+2)
	default:
		node.Content[i+1] = withValue(node.Content[i+1], path[1:], value)
	}
	return node
}

func render(node *yaml.Node) (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.String(), err
}
