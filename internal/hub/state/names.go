package state

import (
	"iter"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
)

// NameProblem says why a path must not be published, or returns "". One file
// that Windows cannot check out would break every clone there.
func NameProblem(name string) string {
	// A hub's own patterns may match a date or a machine, and so every name.
	if new(redact.Redactor).Text(name) != name {
		return "its name holds what looks like a secret"
	}
	if !utf8.ValidString(name) {
		return "its name is not UTF-8"
	}
	return files.WindowsNameProblem(name)
}

// Names finds files that cannot lie side by side on every system. Its keys are paths as Windows and macOS
// compare them, and a folder's value ends in a slash.
type Names map[string]string

// NamesOf returns the Names of some files.
func NamesOf(files iter.Seq[string]) Names {
	names := Names{}
	for file := range files {
		names.Add(file)
	}
	return names
}

// Add takes in a file and its folders.
func (n Names) Add(file string) {
	n[folded(file)] = file
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		n[folded(folder)] = folder + "/"
	}
}

// Clash returns the file or folder that is in the way of a new file, or "".
func (n Names) Clash(file string) string {
	for name, spelled := file, file; name != "."; name, spelled = path.Dir(name), path.Dir(name)+"/" {
		if other, taken := n[folded(name)]; taken && other != spelled {
			return other
		}
	}
	return ""
}

func folded(name string) string { return strings.ToLower(norm.NFC.String(name)) }
