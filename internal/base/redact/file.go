package redact

import (
	"bytes"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/text"
)

// File redacts a whole file in the way its extension calls for, so that what
// parsed before still does. It returns content itself if there is nothing to remove.
func (r *Redactor) File(name string, content []byte) []byte {
	decoded, style := text.Decode(content)
	if text.Readable(decoded) != nil {
		// Readers report such a file, but it can still be published, so its secrets must be found.
		decoded = bytes.ReplaceAll(text.Clean(bytes.ReplaceAll(decoded, []byte{0}, nil)), []byte("\r"), []byte("\n"))
	}
	var redacted []byte
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonl":
		redacted = r.records(decoded)
	case ".yaml", ".yml":
		redacted = r.yaml(decoded)
	default:
		redacted = r.markdown(decoded)
	}
	if bytes.Equal(redacted, decoded) {
		return content
	}
	return style.Encode(redacted)
}

func (r *Redactor) records(content []byte) []byte {
	redacted := make([]byte, 0, len(content))
	var key KeyTracker
	for piece := range text.SplitJSONL(content) {
		record := bytes.TrimRight(piece.Raw, "\r\n")
		if key.IsBody(string(record)) {
			redacted = append(redacted, Placeholder...)
		} else {
			redacted = append(redacted, r.Record(record)...)
		}
		redacted = append(redacted, piece.Raw[len(record):]...)
	}
	return redacted
}

func (r *Redactor) markdown(content []byte) []byte {
	// Frontmatter that never ends is all body.
	parts, _ := text.SplitFrontMatter(string(content))
	parts.YAML = string(r.yaml([]byte(parts.YAML)))
	parts.Body = r.Text(parts.Body)
	return []byte(parts.String())
}

// yaml redacts as text, which keeps the layout. Only if that breaks the
// document, as a pattern that eats a closing quote does, is it encoded anew.
func (r *Redactor) yaml(content []byte) []byte {
	redacted := []byte(r.Text(string(content)))
	if bytes.Equal(redacted, content) || yaml.Unmarshal(redacted, new(yaml.Node)) == nil {
		return redacted
	}
	var document yaml.Node
	if yaml.Unmarshal(content, &document) != nil {
		return redacted // it was broken before
	}
	r.node(&document)
	encoded, err := yaml.Marshal(&document)
	if err != nil {
		return redacted
	}
	return encoded
}

// node redacts the values and comments below node.
func (r *Redactor) node(node *yaml.Node) {
	if redacted := r.Text(node.Value); redacted != node.Value {
		node.Value, node.Tag = redacted, "!!str"
	}
	node.Style &^= yaml.FlowStyle
	for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
		*comment = r.Text(*comment)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && isSecretField(node.Content[i-1].Value, child.Value) {
			child.Value, child.Tag = Placeholder, "!!str"
		}
		r.node(child)
	}
}
