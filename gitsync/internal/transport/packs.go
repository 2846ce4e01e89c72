package transport

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// packStartBytes is enough of a pack to tell it from another: its header, and the start of its first object.
const packStartBytes = 64

// unfinishedPacks lists the files in which git collects packs as they arrive.
func (r Remote) unfinishedPacks() []string {
	folder := filepath.Join(r.Hub.CommonDir, "objects", "pack")
	entries, _ := os.ReadDir(folder) // without the folder there are none
	var files []string
	for _, entry := range entries {
		if matches, _ := filepath.Match("tmp_pack_*", entry.Name()); matches {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// discardPack removes what git kept of a pack that stopped arriving, and would keep for two weeks.
// The user's own git may be fetching too, so the file has to be new, and to start as that pack did.
func (r Remote) discardPack(start []byte, earlier []string) {
	for _, file := range r.unfinishedPacks() {
		if len(start) > 0 && !slices.Contains(earlier, file) && bytes.HasPrefix(start, startOf(file)) {
			_ = os.Remove(file) // `git gc` gets what this cannot
		}
	}
}

// startOf returns a file's first bytes, or none if it cannot be read.
func startOf(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, packStartBytes))
	return start
}
