package redact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"gopkg.in/yaml.v3"

	"hubsync/internal/text"
)

// File redacts a whole file in the way its extension calls for, so that what
// parsed before still does. It returns content itself if there is nothing to remove.
func (r *Redactor) File(name string, content []byte) []byte {
	decoded, style := text.Decode(content)
	var redacted []byte
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonl":
		for line := range bytes.Lines(decoded) {
			record := bytes.TrimRight(line, "\r\n")
			redacted = append(append(redacted, r.Record(record)...), line[len(record):]...)
		}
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

const maxExpandedBytes = 512 << 20

// Gzip is File for a file whose name ends in .gz, such as a rotated log. It
// fails for one that cannot be looked into, which must then not be published.
func (r *Redactor) Gzip(name string, content []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	var expanded []byte
	if err == nil {
		expanded, err = io.ReadAll(io.LimitReader(reader, maxExpandedBytes+1))
	}
	if len(expanded) > maxExpandedBytes {
		err = errors.New("it expands to over 512 MB")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be checked for secrets: %w", name, err)
	}
	redacted := r.File(strings.TrimSuffix(name, path.Ext(name)), expanded)
	if bytes.Equal(redacted, expanded) {
		return content, nil
	}
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err = writer.Write(redacted)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}

func (r *Redactor) markdown(content []byte) []byte {
	if bytes.HasPrefix(content, []byte("---\n")) {
		if end := bytes.Index(content, []byte("\n---\n")); end >= 0 {
			return append(r.yaml(content[:end+1]), r.Text(string(content[end+1:]))...)
		}
	}
	return []byte(r.Text(string(content)))
}

// yaml redacts as text, which keeps the layout. Only if that breaks the
// document, as a pattern that eats a closing quote does, is it encoded anew.
func (r *Redactor) yaml(content []byte) []byte {
	redacted := []byte(r.Text(string(content)))
	var document yaml.Node
	if bytes.Equal(redacted, content) || yaml.Unmarshal(redacted, new(yaml.Node)) == nil ||
		yaml.Unmarshal(content, &document) != nil {
		return redacted
	}
	r.node(&document)
	encoded, err := yaml.Marshal(&document)
	if err != nil {
		return redacted
	}
	return append([]byte("---\n"), encoded...)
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
		if node.Kind == yaml.MappingNode && i%2 == 1 && isSecretName(node.Content[i-1].Value) && isSecretValue(child.Value) {
			child.Value, child.Tag = Placeholder, "!!str"
		}
		r.node(child)
	}
}
