package transcript

import (
	"path"
	"path/filepath"

	"hubsync/internal/hub"
)

// Format is all that hubsync knows of one agent. Names are below one of its Folders, with forward slashes.
type Format struct {
	Agent   string
	Folders []Folder
	// Archives is the allow list of what may be copied from the Folders. It never accepts a login file.
	Archives func(name string) bool

	// Place returns the name below the first of the Folders that a session's file needs, to be resumed.
	// It is nil for an agent that imports a file from anywhere.
	Place func(name string, r Resumption) string
	// Command returns the program and arguments that resume a session.
	Command func(Resumption) []string
	// ForksRefer is set if a fork's file cannot be resumed without its parent's.
	ForksRefer bool

	// holds reports whether a file, named without .gz and the like, is a transcript.
	holds func(name string) bool
	// begin takes from a file's name what it tells of its session.
	begin func(*reader)
	// row reads one record. It reports whether that was one whole JSON object; if not, it has no effect.
	row func(r *reader, data []byte) bool
	// list is the key under which a file that ends in .json, and is one object, has its records.
	list string
	// folderIn names the file that holds a session's folder, given its transcript's path. It is nil if rows tell that.
	folderIn func(transcript string) string
}

// Resumption says how a session is to go on.
type Resumption struct {
	ID   string
	Dir  string // on this machine, with links resolved
	Fork bool   // under a new id
	File string // to import, if the format has no Place
}

// Formats lists every agent. Claude Code is last, because its transcripts can have any name.
func Formats() []*Format { return []*Format{&codex, &gemini, &claude} }

// Folder is a place where an agent keeps sessions.
type Folder struct {
	Name    string // in the archive, below the machine's folder
	Default string // relative to the home folder, on a machine whose environment does not move it
	base    func(hub.Env) string
}

// Path returns the folder on this machine, or "" if there is no home folder to hold it.
func (f Folder) Path(env hub.Env) string {
	base := f.base(env)
	if base == "" {
		return ""
	}
	return filepath.Join(base, path.Base(f.Default))
}

// FormatIn returns the format whose sessions an archive's folder of this name holds, or nil.
func FormatIn(folder string) *Format {
	for _, format := range Formats() {
		for _, known := range format.Folders {
			if known.Name == folder {
				return format
			}
		}
	}
	return nil
}
