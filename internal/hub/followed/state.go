package followed

import (
	"crypto/sha256"
	"fmt"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const stateVersion = 1

// storedFile has bytes, since JSON would alter a string that is not UTF-8.
type storedFile struct {
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

func (f Folder) stateFile(h *hub.Hub) string {
	sum := sha256.Sum256([]byte(f.Dir + "\x00" + f.HubDir))
	return h.SharedPrivate("followed", fmt.Sprintf("%x.json", sum[:8]))
}

// readBases returns the hub's version that each file here descends from.
// Without them nothing is lost: every file counts as new on both sides.
func (f Folder) readBases(h *hub.Hub) (map[string]File, error) {
	files, err := files.Load[map[string]storedFile](f.stateFile(h), stateVersion)
	bases := map[string]File{}
	for name, file := range files {
		bases[name] = File{Exists: true, Content: string(file.Content), Executable: file.Executable}
	}
	return bases, err
}

func (f Folder) writeBases(h *hub.Hub, bases map[string]File) error {
	list := map[string]storedFile{}
	for name, file := range bases {
		list[name] = storedFile{[]byte(file.Content), file.Executable}
	}
	return files.Save(f.stateFile(h), stateVersion, list)
}

// StartFrom gives a folder that has not been followed yet the hub's versions that its files descend from.
func (f Folder) StartFrom(h *hub.Hub, bases map[string]File) error {
	if files.Exists(f.stateFile(h)) {
		return nil
	}
	return f.writeBases(h, bases)
}
