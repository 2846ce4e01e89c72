package transcript

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
)

// fetchedExt ends the name of a mark, which holds the machine that the transcript of the same name came from.
const fetchedExt = ".hubsync-from"

// MarkFetched notes that the transcript at a path is a copy of another machine's, and so
// is the folder of the same name. List then gives them to that machine.
func MarkFetched(transcript, machine string) error {
	mark := filepath.Join(filepath.Dir(transcript), stem(filepath.Base(transcript))+fetchedExt)
	return files.Write(mark, []byte(machine+"\n"), 0o600)
}

// fetchedFrom returns the machines that a folder's marks name, by the stem of their names.
func fetchedFrom(dir string, entries []fs.DirEntry) (machines map[string]string) {
	for _, entry := range entries {
		if path.Ext(entry.Name()) != fetchedExt {
			continue
		}
		if machines == nil {
			machines = map[string]string{}
		}
		machine, _ := files.ReadPath(filepath.Join(dir, entry.Name()), maxIDBytes)
		machines[stem(entry.Name())] = strings.TrimSpace(string(machine))
	}
	return machines
}
