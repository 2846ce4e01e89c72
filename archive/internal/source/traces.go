package source

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/session/transcript"
)

// IsTrace reports whether a name in the archive is a file of the hooks' records, in which many sessions have lines.
// Rsync put those directly into the machine's folder.
func IsTrace(name string) bool {
	base := path.Base(name)
	amongRecords := strings.HasPrefix(name, HubFolder+"/") || strings.HasPrefix(base, "session_")
	return amongRecords && strings.Contains(base, ".jsonl") && !transcript.IsTranscript(name)
}

// filterTrace returns a trace without the lines of sessions that may not be archived, or nil if it has none.
func (s *Sessions) filterTrace(name string, f *filter) (*memoryFile, error) {
	file, err := s.openFound(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(name, ".gz") {
		return &memoryFile{info, bytes.NewReader(nil)}, nil // its lines cannot be judged as they are
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, info.Size()), content); err != nil {
		return nil, err
	}
	kept, allowed := content[:0], map[string]bool{}
	for line := range bytes.Lines(content) {
		id := cmp.Or(gjson.GetBytes(line, "session_id").Str, gjson.GetBytes(line, "sessionId").Str)
		if _, known := allowed[id]; !known {
			allowed[id] = f.allowsID(id)
		}
		if allowed[id] {
			kept = append(kept, line...)
		}
	}
	if len(kept) == len(content) {
		return nil, nil
	}
	return &memoryFile{info, bytes.NewReader(kept)}, nil
}

// memoryFile is served in place of a file of which only a part may be archived. It is its own fs.FileInfo.
type memoryFile struct {
	fs.FileInfo
	*bytes.Reader
}

func (f *memoryFile) Size() int64                { return f.Reader.Size() }
func (f *memoryFile) Stat() (fs.FileInfo, error) { return f, nil }
func (*memoryFile) Close() error                 { return nil }
