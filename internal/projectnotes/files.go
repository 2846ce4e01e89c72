package projectnotes

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/bounded"
	"hubsync/internal/frontmatter"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/transcript"
)

const (
	// indexName is the note that Claude Code loads at a session's start. It has a line for each of the others.
	indexName = "MEMORY.md"

	maxNoteBytes = 256 << 10
	maxNotes     = 500
)

// FolderOf returns where Claude Code keeps its notes on the repository whose main checkout is at root.
func FolderOf(env hub.Env, root string) string {
	return filepath.Join(transcript.Claude.Folders[0].Path(env), transcript.ClaudeFolderName(root), "memory")
}

// notes is the text of each note in a folder, by its name there.
type notes map[string]string

// readNotes also says why it left a note out. A missing folder has none.
func readNotes(files fs.FS, dir string) (found notes, leftOut map[string]error, err error) {
	found, leftOut = notes{}, map[string]error{}
	if _, err := fs.ReadDir(files, dir); errors.Is(err, fs.ErrNotExist) {
		return found, leftOut, nil
	}
	var walk func(folder string) error
	walk = func(folder string) error {
		entries, err := fs.ReadDir(files, path.Join(dir, folder))
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			switch {
			case err != nil, strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir():
				err = walk(name)
			case path.Ext(name) != ".md":
			case len(found) == maxNotes:
				err = fmt.Errorf("a project has over %d notes", maxNotes)
			default:
				content, problem := readNote(files, path.Join(dir, name), entry)
				if problem != nil {
					leftOut[name] = problem
					continue
				}
				found[name] = content
			}
		}
		return err
	}
	return found, leftOut, walk("")
}

func readNote(files fs.FS, name string, entry fs.DirEntry) (string, error) {
	if !entry.Type().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	if strings.ContainsAny(name, `<>:"|?*\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", errors.New("not every system allows its name")
	}
	raw, err := bounded.ReadFile(files, name, maxNoteBytes)
	return string(text.Clean(raw)), err
}

// digest is equal for notes that differ only in what the client stamps on them as it saves. It is "" for no note.
func (n notes) digest(name string) string {
	content, found := n[name]
	if !found {
		return ""
	}
	return digestOf(content)
}

func digestOf(content string) string {
	// A block that never ends is all body.
	parts, _ := frontmatter.Split(content)
	var fields []string
	for line := range strings.Lines(parts.YAML) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if !slices.Contains([]string{"metadata", "originSessionId", "modified", "node_type", ""}, key) {
			// The client also writes the fields anew, in its own order and with its own quotes.
			fields = append(fields, key+":"+strings.Trim(value, ` "'`))
		}
	}
	slices.Sort(fields)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q\n%s", fields, strings.TrimSpace(parts.Body)))
	return fmt.Sprintf("%x", sum[:16])
}
