package report

import (
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

// With the title and two blank lines, the lead takes 15 lines at most.
const (
	maxLead     = 12
	maxNeeds    = 5
	maxVerdicts = 3
)

// Headline is one line of what the report leads with.
type Headline struct {
	Label string // "Data at risk", "Needs you", "New", "Verdict" or ""
	Text  string
}

// lead returns what to read first: what needs a person, the new findings with their fixes, and verdicts.
func (r *Report) lead() []Headline {
	needs := firstOf(r.needs(), maxNeeds, "under Ecosystem health and Warnings")
	verdicts := firstOf(r.verdicts(), maxVerdicts, "under Work items")
	var news []Headline
	problems, shown := r.Problems(), map[string]int{}
	for _, f := range problems {
		// Findings without a fix repeat their rule's advice, so two of each rule are enough.
		if slices.Contains(r.New, changeOf(f)) && (f.Fix != "" || f.Filed != "" || shown[f.Rule] < 2) {
			shown[f.Rule]++
			news = append(news, Headline{"New", findingLine(f) + remedy(f)})
		}
	}
	if len(news) == 0 {
		quiet := "No new findings."
		if len(problems) > 0 {
			quiet = fmt.Sprintf("No new findings; %d still found, under Top findings.", len(problems))
		}
		news = []Headline{{Text: quiet}}
	}
	return slices.Concat(needs, firstOf(news, maxLead-len(needs)-len(verdicts), "in `hubsync report --json`"), verdicts)
}

// firstOf cuts a list to so many lines, the last of which then says where the rest are.
func firstOf(lines []Headline, limit int, where string) []Headline {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit-1], Headline{Text: fmt.Sprintf("And %d more %s.", len(lines)-limit+1, where)})
}

func (r *Report) needs() (lines []Headline) {
	add := func(label string, said ...string) {
		for _, line := range said {
			lines = append(lines, Headline{label, line})
		}
	}
	add("Data at risk", noticeLines(r.Risks)...)
	for _, m := range r.Machines {
		if m.Archive.Warning != "" {
			add("Needs you", "the archive of "+m.Name+": "+text.Cut(m.Archive.Warning, maxSaid))
		}
	}
	for _, p := range rule.All() {
		// Any other failure is among the warnings.
		if outcome := r.Phases.Phase(p.Number); p.Mandatory && outcome.Status == rule.Failed {
			add("Needs you", outcome.Name+" failed: "+text.Cut(outcome.Notes, maxSaid))
		}
	}
	add("Needs you", noticeLines(r.Health, r.Warnings)...)
	if r.Damaged > 0 {
		add("Needs you", "damaged input in "+text.Count(r.Damaged, "place")+", listed under Warnings")
	}
	return lines
}

// verdicts returns those that this run gave.
func (r *Report) verdicts() (lines []Headline) {
	for _, item := range r.Items {
		if item.Judged {
			lines = append(lines, Headline{"Verdict", effectLine(item)})
		}
	}
	return lines
}

func effectLine(item rule.ItemState) string {
	line := fmt.Sprintf("%s (%s): %s", item.ID, item.Title, item.Effect)
	if item.State == "reopened" {
		line += ". Reopened"
	}
	return line
}

func findingLine(f rule.Finding) string {
	line := text.Cut(f.About(), maxSaid)
	// A slow hook's summary has its minutes already.
	if cost := f.Cost(); cost != "" && !strings.Contains(line, " "+cost+" of waiting") {
		line += "; it cost " + cost
	}
	line += " (" + f.Rule
	if f.Filed != "" {
		line += ", " + f.Filed
	} else if f.ID != "" {
		line += ", id " + f.ID
	}
	return line + ")."
}

func remedy(f rule.Finding) string {
	if f.Fix != "" {
		return " Fix: " + f.Fix
	}
	return strings.TrimRight(" "+f.Advice, " ")
}
