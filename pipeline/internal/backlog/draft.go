package backlog

import (
	"fmt"
	"strconv"
	"strings"

	"hubsync/internal/text"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

// Frontmatter from which later runs measure whether an item helped.
const (
	KeyRule    = "rule"
	KeySubject = "subject"
	KeyCount   = "occurrences"
	keyKind    = "candidate_type"
)

// Limits in characters.
const (
	maxField     = 500
	maxParagraph = 4000
)

func (p proposed) draft() workqueue.Draft {
	fields := map[string]string{KeyRule: p.Rule, KeySubject: text.Cut(plain(p.Subject), maxField), keyKind: p.Item.Kind}
	if p.Count > 0 {
		fields[KeyCount] = strconv.Itoa(p.Count)
	}
	return workqueue.Draft{
		Title: title(p.Item.Title), Priority: string(p.Item.Priority), Source: sourcePrefix + strconv.Itoa(p.phase),
		Fingerprint: phase.Fingerprint(p.Key()), Fields: fields, Body: p.body(),
	}
}

func (p proposed) body() string {
	var out strings.Builder
	section := func(heading, paragraph, bullet string, list []string) {
		if paragraph == "" && len(list) == 0 {
			return
		}
		fmt.Fprintf(&out, "## %s\n", heading)
		if paragraph != "" {
			fmt.Fprintf(&out, "%s\n", paragraph)
		}
		for _, line := range list {
			fmt.Fprintf(&out, "%s%s\n", bullet, prose(line))
		}
		out.WriteByte('\n')
	}
	context := prose(p.Subject + ": " + strings.TrimSuffix(p.Summary, ".") + ".")
	if p.Item.From != "" {
		context = fmt.Sprintf("Auto-created from `%s`.\n%s", p.Item.From, prose(p.Summary))
	}
	section("Context", context, "", nil)
	for _, s := range p.Item.Sections {
		section(prose(s.Heading), prose(s.Text), "- ", s.List)
	}
	section("Examples", "", "- ", cited(p.Evidence))
	acceptance := p.Item.Acceptance
	if len(acceptance) == 0 {
		acceptance = []string{"Assessed and implemented (or closed as not worth building)"}
	}
	section("Acceptance Criteria", "", "- [ ] ", acceptance)
	return out.String()
}

func cited(evidence []phase.Evidence) []string {
	var lines []string
	for _, fact := range evidence {
		lines = append(lines, fact.String())
	}
	return lines
}

// plain returns s as one line without "---", which simple readers take for the end of the frontmatter.
func plain(s string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "---")
		out.WriteString(before)
		if !found {
			return text.Line(out.String())
		}
		out.WriteByte(' ')
		s = strings.TrimLeft(after, "-")
	}
}

// title drops Markdown's code and emphasis marks, since indexes paste titles into their tables.
func title(s string) string {
	return text.Cut(plain(strings.NewReplacer("`", "", "**", "").Replace(s)), phase.MaxTitle)
}

func prose(s string) string { return text.Markdown(text.Cut(plain(s), maxParagraph)) }
