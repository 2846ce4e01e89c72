package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

//go:embed page.html
var pageTemplate string

const (
	maxCharts       = 6
	maxPageFindings = 30
	timelineDays    = 14
)

// HTML returns the report as one page that loads nothing and runs no script.
func (r *Report) HTML() ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"plain": text.Line, "prose": prose, "remedy": remedy, "lower": strings.ToLower, "count": text.Count[int],
		"sourceLine": r.sourceLine, "machineLine": r.machineLine, "marks": r.marks, "bars": bars,
		"ruleLine": func(line rule.Line) string { return ruleLine(line, r.Phases.Findings(line.Name)) },
		"isNew":    r.IsNew,
		"inUse":    r.rulesInUse,
		"share":    func(part, whole int) string { return percent(float64(part) / float64(max(1, whole))) },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	charted := slices.Concat(
		pie.Filter(r.Trends, func(t rule.Trend) bool { return t.Escalated }),
		pie.Filter(r.Trends, func(t rule.Trend) bool { return !t.Escalated && t.ThisWeek+t.LastWeek > 0 }))
	problems := r.Problems()
	urgent := slices.Concat(firstOf(r.needs(), maxNeeds, "under Warnings"), r.verdicts())
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		*Report
		Urgent                  []Headline // the lead without the findings, which follow at once
		Problems                int
		Top                     []rule.Finding
		Charted                 []rule.Trend
		HeldLines, SessionLines []string
		TimelineDays            int
	}{
		r, urgent, len(problems), pie.Top(problems, maxPageFindings), pie.Top(charted, maxCharts),
		r.heldLines(), r.sessionLines(), timelineDays,
	})
	return out.Bytes(), err
}

// IsNew reports whether the report before this one lacked a finding.
func (r *Report) IsNew(f rule.Finding) bool { return slices.Contains(r.New, changeOf(f)) }

// rulesInUse keeps the rules that found something, or that have lost the input they once had.
func (r *Report) rulesInUse(lines []rule.Line) []rule.Line {
	return pie.Filter(lines, func(line rule.Line) bool { return line.Lapsed || len(r.Phases.Findings(line.Name)) > 0 })
}

var inBackticks = text.Pattern("`([^`]+)`")

// prose escapes a sentence, and sets what it has in backticks as code.
func prose(sentence string) template.HTML {
	escaped := template.HTMLEscapeString(text.Line(sentence))
	return template.HTML(inBackticks().ReplaceAllString(escaped, "<code>$1</code>"))
}

// Charts are laid out in percentages, so that they fit any screen without scaling their text.
func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// bar is one week of a trend.
type bar struct {
	X, Middle, Width string
	Y, Height        int // in pixels
	LabelY           int
	Count            int
	Recent           bool
}

func bars(weeks []int) []bar {
	const baseline, tallest = 80, 64
	// A handful of corrections must not look like a peak.
	peak, step := slices.Max(append([]int{10}, weeks...)), 1/float64(len(weeks))
	var all []bar
	for i, count := range weeks {
		height := max(1, count*tallest/peak)
		all = append(all, bar{
			X: percent((float64(i) + 0.1) * step), Middle: percent((float64(i) + 0.5) * step), Width: percent(0.8 * step),
			Y: baseline - height, Height: height, LabelY: baseline - height - 4, Count: count, Recent: i == len(weeks)-1,
		})
	}
	return all
}

// mark is an event on a machine's timeline. An older one than the timeline holds sits at its start.
type mark struct {
	Kind, X, Age string
	Y            int
}

func (r *Report) marks(m Machine) []mark {
	var marks []mark
	for i, event := range []struct {
		kind string
		at   time.Time
	}{{"push", m.LastPush}, {"session", m.LastSession}, {"archive", m.Archive.LastSuccess}} {
		if !event.at.IsZero() {
			ago := min(1, max(0, r.Time.Sub(event.at).Hours()/24/timelineDays))
			marks = append(marks, mark{Kind: event.kind, X: percent(0.98 - 0.96*ago), Y: 7 + 10*i, Age: r.age(event.at)})
		}
	}
	return marks
}
