package knowledge

import (
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// verdict is the outcome of a check, spelled as in a mark.
type verdict string

// A claim is unknown when it names nothing that this tree can confirm or refute.
const (
	unknown  verdict = ""
	verified verdict = "verified"
	stale    verdict = "stale"
)

// claim is one list item that has text in backticks.
type claim struct {
	file               *memoryFile
	line, offset       int       // of its start
	text               string    // without the mark
	markStart, markEnd int       // in the file; equal where there is no mark yet
	marked             verdict   // by the last check
	checked            time.Time // zero if never

	verdict verdict  // of this run's check
	missing []string // what makes it stale
}

var (
	bulletPattern = text.Pattern(`^([-*+]|\d{1,9}[.)])[ \t]`)
	markPattern   = text.Pattern(
		`(?i)(?:\*{1,2}|\b_)(verified|stale):[ \t]*([[:alnum:] ,./:+-]{0,39}[[:alnum:]])(?:\*{1,2}|_)`)
)

// parseClaims returns the claims in a decoded Markdown file. Frontmatter, fenced
// code and comments hold none.
func parseClaims(file *memoryFile) []*claim {
	content := file.content
	if !strings.Contains(content, "\n") {
		// Lines that end in CR alone. The offsets stay those of the original.
		content = strings.ReplaceAll(content, "\r", "\n")
	}
	var items []*claim
	inItem := false
	closing := "" // what ends the block that is being passed over
	// A block that is never closed is no frontmatter, and is read as the body.
	parts, _ := text.SplitFrontMatter(content)
	offset := len(content) - len(parts.Body)
	number := strings.Count(content[:offset], "\n")
	for line := range strings.Lines(parts.Body) {
		number++
		bare, end := strings.TrimSpace(line), offset+len(strings.TrimRight(line, " \t\r\n"))
		continues := inItem && bare != "" && strings.ContainsAny(line[:1], " \t")
		inItem = false
		switch opened := blockOpenedBy(bare); {
		case closing != "":
			if strings.HasPrefix(bare, closing) || closing == "-->" && strings.Contains(bare, closing) {
				closing = ""
			}
		case opened != "":
			closing = opened
		case bulletPattern().MatchString(bare):
			items, inItem = append(items, &claim{file: file, line: number, offset: offset, markEnd: end}), true
		case continues:
			items[len(items)-1].markEnd, inItem = end, true
		}
		offset += len(line)
	}
	for _, c := range items {
		c.read(content[c.offset:c.markEnd])
	}
	return pie.Filter(items, func(c *claim) bool { return strings.Count(c.text, "`") >= 2 })
}

// blockOpenedBy returns the text that closes the block which line opens, or "".
func blockOpenedBy(line string) string {
	if strings.HasPrefix(line, "<!--") && !strings.Contains(line, "-->") {
		return "-->"
	}
	for _, fence := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, fence); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

// read takes the claim's text and its mark from its list item.
func (c *claim) read(item string) {
	c.markStart = c.markEnd
	if marks := markPattern().FindAllStringSubmatchIndex(item, -1); marks != nil {
		mark := marks[len(marks)-1]
		// Anything but a date in that form, such as "*verified: by hand*", is the author's text.
		if date, err := records.ParseTime(item[mark[4]:mark[5]]); err == nil {
			c.marked, c.checked = verdict(strings.ToLower(item[mark[2]:mark[3]])), date
			c.markStart, c.markEnd = c.offset+mark[0], c.offset+mark[1]
			item = item[:mark[0]] + item[mark[1]:]
		}
	}
	c.text = strings.TrimSpace(bulletPattern().ReplaceAllString(strings.TrimSpace(item), ""))
}

// withMarks returns content with the verdicts of some claims, which must be in its order. Every other byte stays.
func withMarks(content string, claims []*claim, day time.Time) string {
	var marked strings.Builder
	copied := 0
	for _, c := range claims {
		marked.WriteString(content[copied:c.markStart])
		if c.markStart == c.markEnd {
			marked.WriteByte(' ')
		}
		marked.WriteString("*" + string(c.verdict) + ": " + day.Format(time.DateOnly) + "*")
		copied = c.markEnd
	}
	return marked.String() + content[copied:]
}
