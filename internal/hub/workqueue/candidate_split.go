package workqueue

import "strings"

// This file knows the layout of candidates/*.md.

// CandidateBlock is one entry of a candidates file, or one line of the text around the entries.
type CandidateBlock struct {
	Text  string // without its final newline
	Line  int
	Entry bool
}

// SplitCandidates cuts a clean file into blocks, so that joining them with newlines
// restores it. An entry is a bullet with the indented lines under it, or a
// "## Candidate: name" heading with its "- Field: value" bullets.
func SplitCandidates(clean []byte) []CandidateBlock {
	if len(clean) == 0 {
		return nil
	}
	var blocks []CandidateBlock
	lines := strings.Split(strings.TrimSuffix(string(clean), "\n"), "\n")
	for start := 0; start < len(lines); {
		end, entry := start+1, true
		switch {
		case isHeading(lines[start]):
			end = endOfFields(lines, end)
		case isBullet(lines[start]):
			for end < len(lines) && isContinuation(lines[end]) {
				end++
			}
		default:
			entry = false
		}
		blocks = append(blocks, CandidateBlock{Text: strings.Join(lines[start:end], "\n"), Line: start + 1, Entry: entry})
		start = end
	}
	return blocks
}

// isHeading reports whether an entry starting with line has the heading form.
func isHeading(line string) bool {
	return strings.HasPrefix(line, "##") && strings.HasPrefix(strings.ToLower(strings.TrimLeft(line, "# ")), "candidate:")
}

// endOfFields returns the line after the last field. Blank lines may come between fields.
func endOfFields(lines []string, end int) int {
	for i := end; i < len(lines); i++ {
		switch {
		case isField(lines[i]), i == end && isContinuation(lines[i]):
			end = i + 1
		case isOtherField(lines[i]):
			// It belongs to the entry if a known field follows.
		case strings.TrimSpace(lines[i]) != "":
			return end
		}
	}
	return end
}

func isBullet(line string) bool {
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ")
}

func isContinuation(line string) bool {
	return strings.TrimSpace(line) != "" && (line[0] == ' ' || line[0] == '\t')
}

// isField knows the fields by name, because other writers append plain bullets right below a heading entry.
func isField(line string) bool {
	if !isBullet(line) {
		return false
	}
	name, _, found := strings.Cut(line[2:], ":")
	switch fieldName(name) {
	case "occurrence", "occurrences", "description", "signal source", "suggested action", "session", "sessions",
		"rule", "score":
		return found
	}
	return false
}

// isOtherField matches "- Label: value", where an entry of its own would start in bold or with "key:".
func isOtherField(line string) bool {
	label, _, found := strings.Cut(line, ": ")
	return found && isBullet(label) && !strings.ContainsAny(label[2:], "*`") && label[2:] != "key" &&
		len(strings.Fields(label)) <= 4
}

func fieldName(label string) string { return strings.ToLower(strings.Trim(label, "* ")) }
