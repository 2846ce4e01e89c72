package files

import (
	"path"
	"strings"
)

// This file handles paths as any machine of the fleet spells them, whatever system this one is.

const maxPathBytes = 1024

// Place is where a call ran, spelled as on its machine, which may be another system than this one.
type Place struct {
	Roots []string // the hub's checkout, under each name it goes by
	Cwd   string   // where relative paths start; the hub's root if empty
}

// Relative returns file with forward slashes: relative to the hub if it lies
// inside, and otherwise absolute. It returns "" for text that is no path.
func (p Place) Relative(file string) string {
	if file == "" || len(file) > maxPathBytes || strings.Contains(file, "\n") || strings.Contains(file, "\x00") {
		return ""
	}
	file = CleanPath(file)
	if !IsAbsolute(file) && p.Cwd != "" {
		file = CleanPath(p.Cwd + "/" + file)
	}
	for _, root := range p.Roots {
		if inside, ok := below(CleanPath(root), file); ok {
			return inside
		}
	}
	return file
}

// IsAbsolute reports whether a path from Relative lies outside the hub.
func IsAbsolute(file string) bool {
	return strings.HasPrefix(file, "/") || strings.HasPrefix(file, "~/") || HasDrive(file)
}

// HasDrive reports whether file starts with a Windows drive letter.
func HasDrive(file string) bool {
	return len(file) >= 2 && file[1] == ':' && 'a' <= file[0]|0x20 && file[0]|0x20 <= 'z'
}

// CleanPath returns a path in its shortest form, with forward slashes.
func CleanPath(file string) string {
	file = Slashed(strings.TrimPrefix(file, `\\?\`))
	// Every call of every transcript has paths, and nearly all are clean already.
	if len(file) > 1 && file[0] != '.' && file[len(file)-1] != '/' &&
		!strings.Contains(file, "//") && !strings.Contains(file, "/.") {
		return file
	}
	return path.Clean(file)
}

// Slashed turns the backslashes in a path, or in text that holds paths, into forward slashes.
func Slashed(text string) string { return strings.ReplaceAll(text, `\`, "/") }

func below(root, file string) (inside string, ok bool) {
	// Git Bash spells C:/hub as /c/hub.
	if HasDrive(root) && len(file) > 2 && file[0] == '/' && file[2] == '/' {
		file = file[1:2] + ":" + file[2:]
	}
	root = strings.TrimSuffix(root, "/")
	if len(file) < len(root) ||
		file[:len(root)] != root && (!HasDrive(root) || !strings.EqualFold(file[:len(root)], root)) {
		return "", false
	}
	if len(file) == len(root) {
		return ".", true
	}
	return strings.CutPrefix(file[len(root):], "/")
}

// Holds reports whether file is the folder, or lies below it.
func Holds(folder, file string) bool {
	_, inside := below(CleanPath(folder), CleanPath(file))
	return folder != "" && file != "" && inside
}

// Publishable returns a path from Relative as it may enter git: one that leads outside keeps only its base name.
func Publishable(file string) string {
	if IsAbsolute(file) || file == ".." || strings.HasPrefix(file, "../") {
		return path.Base(file)
	}
	return file
}
