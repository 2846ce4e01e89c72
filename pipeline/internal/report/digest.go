package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/phase"
)

// quietAfter is how long a source or a machine may be silent before the report points at it.
const quietAfter = 7 * phase.Day

// problems ranks the findings: the first of every rule before the second of
// any, so that one talkative rule cannot crowd out the rest.
func (r *Report) problems() []phase.Finding {
	type ranked struct {
		phase.Finding
		rank int
	}
	isNew := map[Change]bool{}
	for _, change := range r.New {
		isNew[change] = true
	}
	var all []ranked
	seen := map[string]int{}
	// Later phases build on earlier ones, so theirs are the graver findings.
	for _, number := range []int{
		phase.Review, phase.Trends, phase.Insights, phase.Candidates, phase.Feedback, phase.Knowledge, phase.Reflect,
		phase.Improve, phase.Audit,
	} {
		for _, f := range r.Phases.Phase(number).Findings {
			if f.Info {
				continue
			}
			rank := 2 * seen[f.Rule]
			if seen[f.Rule]++; !isNew[Change{f.Rule, f.Subject}] && number != phase.Review && number != phase.Trends {
				rank++
			}
			all = append(all, ranked{f, rank})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return a.rank - b.rank })
	var top []phase.Finding
	for _, f := range all {
		top = append(top, f.Finding)
	}
	return top
}

// heldLines sums up the proposals that were not filed, a line for each reason.
func (r *Report) heldLines() []string {
	var lines []string
	for _, reason := range []string{backlog.ReasonUnsaved, backlog.ReasonCap, backlog.ReasonOpen, backlog.ReasonFinished, backlog.ReasonRejected} {
		var titles, ids []string
		for _, held := range r.Held {
			if held.Reason == reason && held.Item == "" {
				titles = append(titles, held.Title)
			} else if held.Reason == reason {
				ids = append(ids, held.Item)
			}
		}
		if n := len(titles) + len(ids); n > 0 {
			lines = append(lines, fmt.Sprintf("%d held back, %s: %s%s", n, reason, text.List(titles, 1), text.List(ids, 5)))
		}
	}
	return lines
}

// byRule returns the rules of some findings in order, and each one's subjects.
func byRule(changes []Change) (rules []string, subjects map[string][]string) {
	subjects = map[string][]string{}
	for _, change := range changes {
		if subjects[change.Rule] == nil {
			rules = append(rules, change.Rule)
		}
		subjects[change.Rule] = append(subjects[change.Rule], short(change.Subject))
	}
	return rules, subjects
}

func changeLines(changes []Change) (lines []string) {
	rules, subjects := byRule(changes)
	for _, rule := range rules {
		lines = append(lines, rule+": "+text.List(subjects[rule], 2))
	}
	return lines
}

func changeCounts(changes []Change) (counts []string) {
	rules, subjects := byRule(changes)
	for _, rule := range rules {
		counts = append(counts, fmt.Sprintf("%s (%d)", rule, len(subjects[rule])))
	}
	return counts
}

// short fits a subject into a list. Of a long path it keeps the file's name.
func short(subject string) string {
	const limit = 40
	if len(subject) > limit && strings.Contains(subject, "/") && !strings.Contains(subject, " ") {
		subject = "…/" + path.Base(subject)
	}
	return text.Cut(subject, limit)
}

func isProblem(f phase.Finding) bool { return !f.Info }

// age says how long before the report something last happened.
func (r *Report) age(t time.Time) string { return text.Ago(r.Time, t) }

func (r *Report) isQuiet(times ...time.Time) bool {
	return !slices.ContainsFunc(times, func(t time.Time) bool { return r.Time.Sub(t) <= quietAfter })
}

// sourceLine says how much of a source there is, and how fresh it is.
func (r *Report) sourceLine(source phase.Source) string {
	if source.Files == 0 {
		return "none"
	}
	line := text.Count(source.Records, "record") + " in " + text.Count(source.Files, "file")
	if source.Damaged > 0 {
		line += fmt.Sprintf(", %d damaged", source.Damaged)
	}
	if !source.Newest.IsZero() {
		line += ", newest " + r.age(source.Newest)
		if r.isQuiet(source.Newest) {
			line += " (gone quiet)"
		}
	}
	return line
}

// machineLine says when a machine was last heard from.
func (r *Report) machineLine(m Machine) string {
	var heard []string
	if !m.LastPush.IsZero() {
		heard = append(heard, "last push "+r.age(m.LastPush))
	}
	if !m.LastSession.IsZero() {
		heard = append(heard, "last session "+r.age(m.LastSession))
	}
	line := cmp.Or(strings.Join(heard, ", "), "no push or session on record")
	if len(heard) > 0 && r.isQuiet(m.LastPush, m.LastSession) {
		line += " (gone quiet)"
	}
	if m.Archive.Outcome != "" {
		line += "; archive " + m.Archive.Outcome + ", last success " + r.age(m.Archive.LastSuccess)
	}
	if m.Archive.Warning != "" {
		line += ": " + m.Archive.Warning
	}
	return line
}

// blindLine sums up the rules without a signal, by the commonest reasons.
func blindLine(rulesByReason map[string]int) string {
	reasons := slices.SortedFunc(maps.Keys(rulesByReason), func(a, b string) int {
		return cmp.Or(rulesByReason[b]-rulesByReason[a], strings.Compare(a, b))
	})
	rules := 0
	for i, reason := range reasons {
		rules += rulesByReason[reason]
		reasons[i] = fmt.Sprintf("%s (%d)", reason, rulesByReason[reason])
	}
	return fmt.Sprintf("Signal not available for %s: %s", text.Count(rules, "other rule"), text.List(reasons, 3))
}

// ruleLine says what became of a rule.
func ruleLine(rule phase.RuleLine, found []phase.Finding) string {
	var subjects []string
	flagged := slices.ContainsFunc(found, isProblem)
	for _, f := range found {
		if isProblem(f) == flagged {
			subjects = append(subjects, short(f.Subject))
		}
	}
	line := "nothing found"
	switch {
	case !rule.Available:
		return "signal not available: " + rule.Note
	case flagged:
		line = fmt.Sprintf("%d flagged: %s", len(subjects), text.List(subjects, 2))
	case len(found) > 0:
		line = text.List(subjects, 3)
	}
	if rule.Note != "" {
		line += " (" + rule.Note + ")"
	}
	return line
}
