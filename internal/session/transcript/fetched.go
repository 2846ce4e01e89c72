package transcript

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
)

// fetchedExt ends the name of a mark, which holds the machine that the transcript of the same name came from.
const fetchedExt = ".hubsync-from"

// MarkFetched notes that the transcript at a path is a copy of another machine's, and so
// is the folder of the same name. List then gives them to that machine.
func MarkFetched(transcript, machine string) error {
	return files.Write(markOf(transcript), []byte(machine+"\n"), 0o600)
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

// FetchedAt returns when a file was copied here from another machine, or the zero time if it began on this one.
// What it holds after that time happened here.
func (f File) FetchedAt() time.Time {
	// A subagent's file lies two folders below the one that is named like its session's transcript.
	for _, marked := range []string{f.Path, filepath.Dir(filepath.Dir(f.Path))} {
		if info, err := os.Stat(markOf(marked)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func markOf(transcript string) string {
	return filepath.Join(filepath.Dir(transcript), stem(filepath.Base(transcript))+fetchedExt)
}
