package learned

import (
	"strings"
	"time"

	"hubsync/internal/frontmatter"
	"hubsync/internal/records"
	"hubsync/internal/text"
)

// Verdict is the outcome of a check, spelled as in a mark.
type Verdict string

// A claim is Unknown when it names nothing that this tree can confirm or refute.
const (
	Unknown  Verdict = ""
	Verified Verdict = "verified"
	Stale    Verdict = "stale"
)

// Claim is one list item that has text in backticks.
type Claim struct {
	Line    int
	Offset  int       // of its first byte
	Text    string    // without the mark
	Marked  Verdict   // by the last check
	Checked time.Time // zero if never

	markStart, markEnd int // equal where there is no mark yet
}

var (
	bulletPattern = text.Pattern(`^([-*+]|\d{1,9}[.)])[ \t]`)
	markPattern   = text.Pattern(
		`(?i)(?:\*{1,2}|\b_)(verified|stale):[ \t]*([[:alnum:] ,./:+-]{0,39}[[:alnum:]])(?:\*{1,2}|_)`)
)

// parseClaims returns the claims in a decoded Markdown file. Frontmatter, fenced
// code and comments hold none.
func parseClaims(content string) []Claim {
	if !strings.Contains(content, "\n") {
		// Lines that end in CR alone. The offsets stay those of the original.
		content = strings.ReplaceAll(content, "\r", "\n")
	}
	var (
		found   []Claim
		item    struct{ line, start, end int }
		closing string // what ends the block that is being passed over
	)
	endItem := func() {
		if claim, ok := newClaim(content, item.line, item.start, item.end); ok {
			found = append(found, claim)
		}
		item.start, item.end = 0, 0
	}
	// A block that is never closed is no frontmatter, and is read as the body.
	parts, _ := frontmatter.Split(content)
	offset := len(content) - len(parts.Body)
	number := strings.Count(content[:offset], "\n")
	for line := range strings.Lines(parts.Body) {
		number++
		bare, end := strings.TrimSpace(line), offset+len(strings.TrimRight(line, " \t\r\n"))
		switch opened := blockOpenedBy(bare); {
		case closing != "":
			if strings.HasPrefix(bare, closing) || closing == "-->" && strings.Contains(bare, closing) {
				closing = ""
			}
		case opened != "":
			endItem()
			closing = opened
		case bulletPattern().MatchString(bare):
			endItem()
			item.line, item.start, item.end = number, offset, end
		case item.end > 0 && bare != "" && strings.ContainsAny(line[:1], " \t"):
			item.end = end
		default:
			endItem()
		}
		offset += len(line)
	}
	endItem()
	return found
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

func newClaim(content string, line, start, end int) (Claim, bool) {
	item := content[start:end]
	claim := Claim{Line: line, Offset: start, Text: item, markStart: end, markEnd: end}
	if marks := markPattern().FindAllStringSubmatchIndex(item, -1); marks != nil {
		mark := marks[len(marks)-1]
		date, err := records.ParseTime(item[mark[4]:mark[5]])
		// Anything else in that form, such as "*verified: by hand*", is the author's text.
		if err == nil {
			claim.Marked, claim.Checked = Verdict(strings.ToLower(item[mark[2]:mark[3]])), date
			claim.markStart, claim.markEnd = start+mark[0], start+mark[1]
			claim.Text = item[:mark[0]] + item[mark[1]:]
		}
	}
	claim.Text = strings.TrimSpace(bulletPattern().ReplaceAllString(strings.TrimSpace(claim.Text), ""))
	return claim, strings.Count(claim.Text, "`") >= 2
}

// Mark is a verdict to be written beside a claim.
type Mark struct {
	Claim
	Verdict Verdict
}

// withMarks returns content with the marks, which must be in its order. Every other byte stays.
func withMarks(content string, marks []Mark, day time.Time) string {
	var marked strings.Builder
	copied := 0
	for _, mark := range marks {
		marked.WriteString(content[copied:mark.markStart])
		if mark.markStart == mark.markEnd {
			marked.WriteByte(' ')
		}
		marked.WriteString("*" + string(mark.Verdict) + ": " + day.Format(time.DateOnly) + "*")
		copied = mark.markEnd
	}
	return marked.String() + content[copied:]
}
