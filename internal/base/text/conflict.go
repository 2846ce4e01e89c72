package text

import "bytes"

// IsConflictMarker reports whether git wrote the line to mark a conflict.
func IsConflictMarker(line []byte) bool {
	marker, _, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(" "))
	switch string(marker) {
	case "<<<<<<<", "=======", ">>>>>>>", "|||||||":
		return true
	}
	return false
}

// HasConflict reports whether a merge left decoded text unfinished.
func HasConflict(content []byte) bool {
	for line := range bytes.Lines(content) {
		// A row of equals signs may also underline a heading.
		if (line[0] == '<' || line[0] == '>') && IsConflictMarker(line) {
			return true
		}
	}
	return false
}
