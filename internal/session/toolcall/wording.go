package toolcall

import (
	"iter"
	"strings"

	"hubsync/internal/base/text"
)

const (
	// Tools name the cause first or last, so only the ends of a long output are read.
	failedEndBytes = 8 << 10
	passedEndBytes = 2 << 10

	maxErrorLineBytes = 600
	maxErrorLines     = 24
)

// lines returns the lines at both ends of an output, without colours and indentation.
func lines(output string, endBytes int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(ends(output, endBytes)) {
			if line = tidy(line); line != "" && !yield(line) {
				return
			}
		}
	}
}

// messages is lines for a call that ended well. Most of such an output is a file that was printed,
// so it passes over what is indented, numbered or marked as source and diffs are.
func messages(output string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(ends(output, passedEndBytes)) {
			if strings.IndexByte("\t\n0123456789+-#*|{}", line[0]) >= 0 ||
				strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "//") {
				continue
			}
			if line = tidy(line); line != "" && !yield(line) {
				return
			}
		}
	}
}

func tidy(line string) string {
	line = strings.TrimSpace(text.Plain(line[:min(len(line), maxErrorLineBytes)]))
	line = strings.TrimSuffix(strings.TrimPrefix(line, "<tool_use_error>"), "</tool_use_error>")
	return strings.TrimSpace(strings.TrimPrefix(line, "Output:"))
}

// hasCue reports whether a line has a word of complaint. Every wording has one,
// so that most lines of an output are passed over at a glance.
func hasCue(line string) bool {
	var word [12]byte
	size := 0
	for i := 0; i <= len(line); i++ {
		if i < len(line) && isLetter(line[i]) {
			if size < len(word) {
				word[size] = line[i] | 0x20
			}
			size++
			continue
		}
		if size > 1 && size <= len(word) && isCue(word[:size]) {
			return true
		}
		size = 0
	}
	return false
}

func isCue(word []byte) bool {
	switch string(word) {
	case "no", "not", "cannot", "can", "couldn", "don", "wasn", "unable", "unknown", "unrecognized", "unsupported",
		"unexpected", "undefined", "unbound", "illegal", "invalid", "bad", "missing", "required", "must", "denied",
		"failed", "error", "fatal", "keyerror", "enoent", "exceeds", "already", "extra", "please", "only", "ignored",
		"exited", "many", "none", "deprecated":
		return true
	}
	return false
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// lowered changes only ASCII letters, so that a place in the result is the same place in line.
func lowered(line string) string {
	lower := []byte(line)
	for i, b := range lower {
		if isLetter(b) {
			lower[i] = b | 0x20
		}
	}
	return string(lower)
}

// match reports whether a line has a wording, and returns what stands at the wording's {}.
func match(wording, line, lower string) (name string, found bool) {
	before, after, named := strings.Cut(wording, "{}")
	if !named {
		return "", strings.Contains(lower, wording)
	}
	if before == "" {
		end := strings.Index(lower, after)
		if end <= 0 {
			return "", false
		}
		return nameBefore(line[:end]), true
	}
	start := strings.Index(lower, before)
	if start < 0 {
		return "", false
	}
	name, rest := nameAfter(line[start+len(before):])
	return name, name != "" && strings.HasPrefix(lowered(rest), after)
}

const quotes = "'\"`"

// nameAfter returns the word or quotation that text starts with, and the rest.
func nameAfter(text string) (name, rest string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "‘", "'"), "’", "'")
	if text != "" && strings.Contains(quotes, text[:1]) {
		// GNU tools open with a backtick and close with an apostrophe.
		end := strings.IndexAny(text[1:], quotes)
		if end < 0 {
			return "", ""
		}
		return text[1 : end+1], text[end+2:]
	}
	name = strings.TrimRight(firstWord(text), ".,:;")
	return name, text[len(name):]
}

// nameBefore returns the quotation that text ends with, or else all that follows its last label.
func nameBefore(text string) string {
	if inside := strings.TrimRight(text, quotes); inside != text {
		return inside[strings.LastIndexAny(inside, quotes)+1:]
	}
	if label := strings.LastIndex(text, ": "); label >= 0 {
		return text[label+2:]
	}
	return text
}

// fixedWords finds the first of the kinds that a line can be, by the longer side of each wording's {}.
var fixedWords = lazyPhrases(func() (groups []string) {
	for _, kind := range kinds {
		var fixed []string
		for wording := range strings.SplitSeq(kind.wordings, "|") {
			before, after, _ := strings.Cut(wording, "{}")
			if len(after) > len(before) {
				before = after
			}
			fixed = append(fixed, before)
		}
		groups = append(groups, strings.Join(fixed, "|"))
	}
	return groups
})
