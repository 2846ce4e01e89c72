package sessions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/source"
)

// topFigures is how many of each kind of figure are worth a reader's time.
const topFigures = 3

// addTop adds the largest counts as figures. summary has one %s, for the count of noun.
func addTop(out *phase.Result, rule string, counts map[string]int, summary, noun string) {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	for _, name := range names[:min(len(names), topFigures)] {
		out.AddFindings(
			phase.Finding{
				Rule:    rule,
				Subject: name,
				Count:   counts[name],
				Info:    true,
				Summary: fmt.Sprintf(summary, text.Count(counts[name], noun)),
			},
		)
	}
}

// countNames counts the sessions that list each name.
func countNames(
	recent phase.Recent,
	out *phase.Result,
	rule, noun, summary string,
	names func(*source.Session) []string,
) {
	if len(recent.Sessions) == 0 {
		out.Unavailable(rule, recent.Missing())
		return
	}
	counts, sessions := map[string]int{}, 0
	for _, s := range recent.Sessions {
		sessions += min(len(names(s)), 1)
		for _, name := range names(s) {
			counts[name]++
		}
	}
	out.Checked(rule, "%s in %d of %s", text.Count(len(counts), noun), sessions,
		text.Count(len(recent.Sessions), "session"))
	addTop(out, rule, counts, summary, "session")
}

func skillUse(recent phase.Recent, out *phase.Result) {
	countNames(recent, out, "skill-use", "skill", "used in %s", func(s *source.Session) []string { return s.Skills })
}

func tags(recent phase.Recent, out *phase.Result) {
	countNames(recent, out, "engineering-audit", "keyword", "came up in %s",
		func(s *source.Session) []string { return s.Audit })
	countNames(recent, out, "data-provenance", "keyword", "came up in %s",
		func(s *source.Session) []string { return s.Provenance })
}

// toolPatterns counts each three tools in a row, a repeated tool being one.
func toolPatterns(recent phase.Recent, out *phase.Result) {
	const rule = "tool-patterns"
	if len(recent.Sessions) == 0 {
		out.Unavailable(rule, recent.Missing())
		return
	}
	triples := map[[3]string]int{}
	for _, lane := range recent.Lanes() {
		var last [3]string
		for _, step := range lane {
			if step.Tool == last[2] {
				continue
			}
			last = [3]string{last[1], last[2], step.Tool}
			if last[0] != "" {
				triples[last]++
			}
		}
	}
	repeated := map[string]int{}
	for tools, count := range triples {
		if count > 1 {
			repeated[strings.Join(tools[:], "→")] = count
		}
	}
	out.Checked(rule, "%s", text.Count(len(repeated), "repeated sequence"))
	addTop(out, rule, repeated, "came %s", "time")
}

func outcomes(recent phase.Recent, out *phase.Result) {
	const rule = "outcomes"
	if len(recent.Sessions) == 0 {
		out.Unavailable(rule, recent.Missing())
		return
	}
	calls, failures := 0, 0
	classes, committed := map[string]int{}, map[string]bool{}
	for _, s := range recent.Sessions {
		calls, failures = calls+s.Calls, failures+s.Failures
		for _, step := range s.Steps {
			if step.Failed != "" {
				classes[step.Failed] += int(step.Times)
			}
		}
		for _, work := range s.Work {
			key := wrkid.Canonical(work.ID)
			committed[key] = committed[key] || work.Committed
		}
	}
	items := len(committed)
	maps.DeleteFunc(committed, func(_ string, done bool) bool { return !done })
	out.Checked(rule, "%s, %d failed; %d of %s reached a commit", text.Count(calls, "call"), failures, len(committed),
		text.Count(items, "work item"))
	addTop(out, rule, classes, "ended %s", "call")
}

func correctionEvents(in *phase.Input, out *phase.Result) {
	const rule = "corrections"
	week := rework.In(in.Corrections, in.Week(0))
	if len(week) == 0 {
		out.Unavailable(rule, "none was recorded this week")
		return
	}
	types := map[string]int{}
	for _, c := range week {
		// All that an untyped record tells is that a file was edited again.
		if !rework.Typed(c) {
			c.Type = records.ReEdit
		}
		types[string(c.Type)]++
	}
	out.Checked(rule, "%d this week, %d without the noise", len(week), len(rework.Rework(in, in.Week(0))))
	addTop(out, rule, types, "was recorded %s", "time")
}
