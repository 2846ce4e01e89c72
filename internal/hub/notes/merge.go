package notes

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
)

// indexName is the note that Claude Code loads at a session's start. It has a line for each of the others.
const indexName = "MEMORY.md"

// stampKeys are the fields of the front matter that Claude Code sets whenever it saves a note.
var stampKeys = []string{"originSessionId", "modified"}

// merge joins two versions of a note by line.
func merge(ctx context.Context, name, base, ours, theirs string) (merged string, clean bool, err error) {
	switch {
	case digest(ours) == digest(theirs):
		return theirs, true, nil
	case name == indexName:
		return mergeIndex(base, ours, theirs), true, nil
	}
	content, clean, err := git.Repo{Dir: os.TempDir()}.MergeLines(ctx,
		[]byte(withStampsOf(theirs, base)), []byte(withStampsOf(theirs, ours)), []byte(theirs))
	return string(content), clean, err
}

// withStampsOf gives a note the stamps of another, since they would conflict in every merge.
func withStampsOf(other, note string) string {
	from, _ := text.SplitFrontMatter(other) // a block that never ends has no stamps
	to, _ := text.SplitFrontMatter(note)
	for _, key := range stampKeys {
		line := regexp.MustCompile(`(?m)^[ \t]*` + key + `:[^\r\n]*`)
		if stamp := line.FindString(from.YAML); stamp != "" {
			to.YAML = line.ReplaceAllLiteralString(to.YAML, stamp)
		}
	}
	return to.String()
}

// mergeIndex returns theirs, less the lines of base that ours has dropped, and then the lines that ours has added.
// Two machines usually both add at the end, which git would call a conflict.
func mergeIndex(base, ours, theirs string) string {
	inBase, inOurs, inTheirs := lineSet(base), lineSet(ours), lineSet(theirs)
	var merged strings.Builder
	add := func(line string) { merged.WriteString(strings.TrimSuffix(line, "\n") + "\n") }
	for line := range strings.Lines(theirs) {
		if key := lineKey(line); !inBase[key] || inOurs[key] {
			add(line)
		}
	}
	for line := range strings.Lines(strings.TrimPrefix(ours, byteOrderMark)) {
		if key := lineKey(line); !inBase[key] && !inTheirs[key] {
			add(line)
		}
	}
	return merged.String()
}

const byteOrderMark = "\ufeff"

func lineKey(line string) string {
	return strings.TrimRight(strings.TrimPrefix(line, byteOrderMark), "\r\n")
}

func lineSet(content string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(content) {
		set[lineKey(line)] = true
	}
	return set
}

// digest is equal for notes that differ only in their line ends and in what Claude Code changes as it saves them.
// Version 1 of the registry stored such digests.
func digest(content string) string {
	// A block that never ends is all body.
	parts, _ := text.SplitFrontMatter(string(text.Clean([]byte(content))))
	var fields []string
	for line := range strings.Lines(parts.YAML) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if !slices.Contains(stampKeys, key) && key != "metadata" && key != "node_type" && key != "" {
			// The client also writes the fields anew, in its own order and with its own quotes.
			fields = append(fields, key+":"+strings.Trim(value, ` "'`))
		}
	}
	slices.Sort(fields)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q\n%s", fields, strings.TrimSpace(parts.Body)))
	return fmt.Sprintf("%x", sum[:16])
}
