package backlog

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// Frontmatter from which later runs measure whether an item helped.
const (
	keyCount    = "occurrences"
	keyBaseline = "baseline" // the rate when it was filed
	keyKind     = "candidate_type"
)

// Limits in characters.
const (
	maxField     = 500
	maxParagraph = 4000
)

func (p proposed) draft(in *rule.Input) workqueue.Draft {
	about := *cmp.Or(p.Item.Origin, p.Finding)
	fields := map[string]string{
		rule.KeyRule:    p.Rule,
		rule.KeyProject: about.Project,
		rule.KeySubject: text.Cut(plain(about.Subject), maxField),
		rule.KeyFinding: about.ID,
		keyKind:         p.Item.Kind,
	}
	if stored := about.StoredLesson(); in.Clean(stored) == stored {
		fields[rule.KeyLesson] = stored
	}
	if p.Item.Origin != nil {
		fields[rule.KeyFoundBy] = about.Rule
	}
	if p.Count > 0 {
		fields[keyCount] = strconv.Itoa(p.Count)
	}
	measured := "Whether `" + about.Rule + "` still finds this, from a week after the item is finished."
	if measure := in.Rule(about.Rule).Measure; measure != nil {
		now := measure(in, about, in.Days(beforeDays))
		now.Chances = max(1, now.Chances)
		fields[keyBaseline] = now.String()
		measured = fmt.Sprintf("How often this happens after the item is finished. So far it is %s.", now)
	}
	measured += fmt.Sprintf(
		" After about %d chances the verdict is written here, and the item is reopened if it did not help.", neededChances)
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return workqueue.Draft{
		Title: title(p.Item.Title), Priority: string(p.Item.Priority), Source: sourcePrefix + strconv.Itoa(p.phase),
		Fingerprint: rule.Fingerprint(p.Key()), Fields: fields, Body: p.body(about, measured),
	}
}

func (p proposed) body(about rule.Finding, measured string) string {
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
	context := prose(p.About() + ".")
	if p.Item.From != "" {
		context = fmt.Sprintf("Auto-created from `%s`.\n%s", p.Item.From, prose(p.Summary))
	}
	section("Context", context, "", nil)
	section("Fix", prose(p.Remedy()), "", nil)
	for _, s := range p.Item.Sections {
		section(prose(s.Heading), prose(s.Text), "- ", s.List)
	}
	section("Evidence", "", "- ", pie.Map(about.Evidence, rule.Evidence.WithCommand))
	section("What will be measured", prose(measured), "", nil)
	acceptance := p.Item.Acceptance
	if len(acceptance) == 0 {
		acceptance = []string{"Assessed and implemented (or closed as not worth building)"}
	}
	section("Acceptance Criteria", "", "- [ ] ", acceptance)
	return out.String()
}

// plain returns s as one line without "---", which simple readers take for the end of the frontmatter.
func plain(s string) string { return text.Line(dashes().ReplaceAllString(s, " ")) }

var dashes = text.Pattern(`---+`)

// title drops Markdown's code and emphasis marks, since indexes paste titles into their tables.
func title(s string) string {
	return text.Cut(plain(strings.NewReplacer("`", "", "**", "").Replace(s)), rule.MaxTitle)
}

func prose(s string) string { return rule.Markdown(text.Cut(plain(s), maxParagraph)) }
