package redact

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

const (
	maxExpandedBytes = 512 << 20
	// A compressed file is redacted in parts of about partBytes, which end where a line does.
	partBytes    = 4 << 20
	maxLineBytes = 16 << 20
)

// Gzip is File for a file whose name ends in .gz, such as a rotated log. It
// fails for one that cannot be looked into, which must then not be published.
func (r *Redactor) Gzip(name string, content []byte) ([]byte, error) {
	inner := strings.TrimSuffix(name, path.Ext(name))
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	changed := false
	// Expanding is far quicker than redacting, so a file that is too large is refused first.
	err := eachPart(content, func([]byte) {})
	if err == nil {
		err = eachPart(content, func(part []byte) {
			redacted := r.File(inner, part)
			changed = changed || !bytes.Equal(redacted, part)
			// The writer keeps its first error for Close.
			_, _ = writer.Write(redacted)
		})
	}
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, fmt.Errorf("%s cannot be checked for secrets: %w", name, err)
	}
	if !changed {
		return content, nil
	}
	return out.Bytes(), nil
}

func eachPart(compressed []byte, visit func(part []byte)) error {
	expanded, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	decoded, _ := text.Stream(bufio.NewReader(expanded))
	parts := bufio.NewScanner(decoded)
	parts.Buffer(nil, maxLineBytes)
	parts.Split(cutPart)
	size := 0
	for parts.Scan() {
		size += len(parts.Bytes())
		if size > maxExpandedBytes {
			return fmt.Errorf("expanded, it is %w", files.TooLarge{Limit: maxExpandedBytes})
		}
		visit(parts.Bytes())
	}
	if errors.Is(parts.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("one of its lines is %w", files.TooLarge{Limit: maxLineBytes})
	}
	return parts.Err()
}

// cutPart is a bufio.SplitFunc that cuts through neither a record nor a private key.
func cutPart(data []byte, atEOF bool) (advance int, part []byte, err error) {
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	if len(data) < partBytes {
		return 0, nil, nil
	}
	whole := data
	if key := bytes.LastIndex(data, []byte("-----BEGIN ")); key > len(data)-partBytes/2 {
		whole = data[:key]
	}
	end := text.LastJSONLBoundary(whole)
	if end == 0 {
		end = bytes.LastIndexByte(whole, '\n') + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
