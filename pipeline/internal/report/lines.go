package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/rule"
)

// quietAfter is how long a source or a machine may be silent before the report points at it.
const quietAfter = 7 * rule.Day

// Problems ranks the findings: those with a fix first and minor ones last. Between them the first of every rule comes
// before the second of any, so that one talkative rule cannot crowd out the rest.
func (r *Report) Problems() []rule.Finding {
	type ranked struct {
		rule.Finding
		turn int
	}
	var all []ranked
	turns, escalated := map[string]int{}, map[string]bool{}
	// These phases build on the others, so theirs are the graver findings.
	for _, number := range []int{
		rule.Review, rule.Trends, rule.Candidates, rule.Insights, rule.Feedback, rule.Knowledge, rule.Reflect,
		rule.Improve, rule.Audit,
	} {
		for _, f := range r.Phases.Phase(number).Findings {
			// An escalation replaces the finding that it escalates, and verdicts are listed separately.
			if !f.IsProblem() || escalated[f.Subject] || r.isJudged(f.Subject) {
				continue
			}
			escalated[f.Subject] = number == rule.Review
			turns[f.Rule]++
			if f.Fix != "" {
				all = append(all, ranked{f, -f.Sessions})
			} else {
				all = append(all, ranked{f, turns[f.Rule]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(a.Rank()-b.Rank(), cmp.Compare(b.Weight(), a.Weight()), a.turn-b.turn)
	})
	return pie.Map(all, func(f ranked) rule.Finding { return f.Finding })
}

func (r *Report) isJudged(id string) bool {
	return slices.ContainsFunc(r.Items, func(item rule.ItemState) bool { return item.ID == id && item.Judged })
}

// heldLines sums up the proposals that were not filed, a line for each reason.
func (r *Report) heldLines() (lines []string) {
	byReason := pie.GroupBy(r.Held, func(held backlog.Held) string { return held.Reason })
	for _, reason := range []string{
		backlog.ReasonUnsaved, backlog.ReasonCap, backlog.ReasonFull, backlog.ReasonOpen,
		backlog.ReasonFinished, backlog.ReasonRejected,
	} {
		var titles, ids []string
		for _, held := range byReason[reason] {
			if held.Item == "" {
				titles = append(titles, held.Title)
			} else {
				ids = append(ids, held.Item)
			}
		}
		if n := len(byReason[reason]); n > 0 {
			lines = append(lines, fmt.Sprintf("%d held back, %s: %s%s", n, reason, text.List(titles, 1), text.List(ids, 5)))
		}
	}
	return lines
}

// changeCounts says how many of some findings each rule has.
func changeCounts(changes []Change) (lines []string) {
	counts := map[string]int{}
	for _, change := range changes {
		counts[change.Rule]++
	}
	for _, rule := range rule.Largest(counts, len(counts)) {
		lines = append(lines, fmt.Sprintf("%s (%d)", rule, counts[rule]))
	}
	return lines
}

// sessionLines says which sessions the report leaves out, and what those that it has cost.
func (r *Report) sessionLines() (lines []string) {
	if r.PrivateSessions > 0 {
		lines = append(lines, fmt.Sprintf("Left out: %s, from outside the hub and its projects. "+
			"To learn from a project, run `hubsync project add` in its folder.",
			text.Count(r.PrivateSessions, "private session")))
	}
	if r.Spending != (Spending{}) {
		line := fmt.Sprintf("Spending at list prices: $%.2f this week, $%.2f last week", r.Spending.ThisWeek.USD,
			r.Spending.LastWeek.USD)
		if unpriced := r.Spending.ThisWeek.Unpriced + r.Spending.LastWeek.Unpriced; unpriced > 0 {
			line += ", without " + text.Count(unpriced, "token") + " of models that have no price"
		}
		lines = append(lines, line+". `hubsync cost` has the details.")
	}
	return lines
}

// short fits a subject into a list. Of a long path it keeps the file's name.
func short(subject string) string {
	const limit = 40
	if len(subject) > limit && strings.Contains(subject, "/") && !strings.Contains(subject, " ") {
		subject = "…/" + path.Base(subject)
	}
	return text.Cut(subject, limit)
}

// age says how long before the report something last happened.
func (r *Report) age(t time.Time) string { return text.Ago(r.Time, t) }

func (r *Report) isQuiet(times ...time.Time) bool {
	return !slices.ContainsFunc(times, func(t time.Time) bool { return r.Time.Sub(t) <= quietAfter })
}

// sourceLine says how much of a source there is, and how fresh it is.
func (r *Report) sourceLine(source rule.Source) string {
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

// ruleLine says what became of a rule.
func ruleLine(r rule.Line, found []rule.Finding) string {
	var subjects []string
	flagged := slices.ContainsFunc(found, rule.Finding.IsProblem)
	for _, f := range found {
		if f.IsProblem() == flagged && !f.Rejected {
			subjects = append(subjects, short(f.Subject))
		}
	}
	line := "nothing found"
	switch {
	case !r.Available:
		return "signal not available: " + r.Note
	case flagged:
		line = fmt.Sprintf("%d flagged: %s", len(subjects), text.List(subjects, 2))
	case len(subjects) > 0:
		line = text.List(subjects, 3)
	}
	if r.Note != "" {
		line += " (" + r.Note + ")"
	}
	return line
}
