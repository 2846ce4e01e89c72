package backlog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

var effectRules = []phase.Rule{{
	Name: "item-effect", Phase: phase.Feedback, Input: finishedItems, Check: effects,
	Advice: "The change did not remove the cause. Look at the newest evidence.",
}}

func actionedItems(in *phase.Input) []phase.Filed {
	return slices.DeleteFunc(current(in), func(item phase.Filed) bool { return stateOf(in, item) != actioned })
}

func finishedItems(_ context.Context, in *phase.Input) phase.Signal {
	return phase.Counted(len(actionedItems(in)), "finished item", "no item of the pipeline is finished")
}

func effects(_ context.Context, in *phase.Input) (verdict phase.Verdict, _ error) {
	waiting, err := ReadLedger(in)
	for _, item := range actionedItems(in) {
		finding := effect(in, item, waiting)
		verdict.Findings = append(verdict.Findings, finding)
		verdict.Items = append(verdict.Items,
			phase.ItemState{ID: item.ID, Title: item.Title, State: string(actioned), Effect: finding.Summary})
	}
	return verdict, err
}

const tooEarly = "too early to tell: that takes a whole week after it was finished"

// effect says whether the pattern behind a finished item fell afterwards. Only one that did not is a problem.
func effect(in *phase.Input, item phase.Filed, waiting Ledger) phase.Finding {
	finding := phase.Finding{
		Subject: item.ID, Group: item.Kind,
		Evidence: []phase.Evidence{phase.Cite(item.Path, "%s", item.Title)},
	}
	rule, subject := patternOf(item)
	var persists bool
	switch measure := in.Rule(rule).Measure; {
	case rule == "":
		finding.Summary = "not measurable: the item names no pattern"
	case item.Completed.IsZero():
		finding.Summary = "not measurable: neither the item nor git says when it was finished"
	case in.Now.Sub(item.Completed) < phase.Week:
		finding.Summary = tooEarly
	case measure != nil:
		count := func(window phase.Window) int { return measure(in, phase.Finding{Subject: subject}, window).Hits }
		finding.Summary, persists = correctionsEffect(in, item, count)
	case slices.Contains(candidates.Types(), candidates.Type(item.Kind)):
		finding.Summary, persists = candidateEffect(item, waiting[phase.CandidateKey(candidates.Type(item.Kind), subject)])
	default:
		finding.Summary, persists = ruleEffectOf(in, item, rule, subject)
	}
	finding.Info = !persists
	return finding
}

// patternOf also knows the title that the shell scripts gave to a trend.
func patternOf(item phase.Filed) (rule, subject string) {
	if rule := item.Field(KeyRule); rule != "" {
		return rule, item.Field(KeySubject)
	}
	rest, recurring := strings.CutPrefix(item.Title, "fix: recurring ")
	if group, found := strings.CutSuffix(rest, " correction pattern"); recurring && found &&
		group != string(records.Untyped) {
		return "correction-trend", group
	}
	return "", ""
}

// correctionsEffect compares this week with the last one before the item was finished.
func correctionsEffect(
	in *phase.Input,
	item phase.Filed,
	count func(phase.Window) int,
) (summary string, persists bool) {
	before, after := count(phase.Window{Start: item.Completed.Add(-phase.Week), End: item.Completed}), count(in.Week(0))
	switch {
	case before == 0 && after == 0:
		return "gone: no corrections in the week before it was finished, nor in this one", false
	case after < before:
		return fmt.Sprintf("fell from %d to %s a week", before, text.Count(after, "correction")), false
	}
	return fmt.Sprintf("did not fall: %d a week before it was finished, %s now", before,
		text.Count(after, "correction")), true
}

// candidateEffect relies on the ledger holding only what was seen after the item was finished.
func candidateEffect(item phase.Filed, since *Candidate) (summary string, persists bool) {
	before, _ := strconv.Atoi(item.Field(KeyCount))
	after := 0
	if since != nil && since.FirstSeen.After(item.Completed) {
		after = since.Count()
	}
	if after < max(1, before) {
		return fmt.Sprintf("fell from %s to %d since", text.Count(before, "occurrence"), after), false
	}
	return fmt.Sprintf("did not fall: %s when filed, %d since it was finished", text.Count(before, "occurrence"),
		after), true
}

// ruleEffectOf asks the latest run in which the item's own rule had its signal.
func ruleEffectOf(in *phase.Input, item phase.Filed, rule, subject string) (summary string, persists bool) {
	for _, run := range append([]phase.Past{{Time: in.Now, Phases: in.Earlier}}, in.Reports[:min(1, len(in.Reports))]...) {
		if !run.Phases.Rule(rule).Available {
			continue
		}
		if run.Time.Sub(item.Completed) < phase.Week {
			return tooEarly, false
		}
		if slices.ContainsFunc(run.Phases.Findings(rule), func(f phase.Finding) bool { return f.Subject == subject }) {
			return "did not fall: " + rule + " still finds it", true
		}
		return "fell: " + rule + " no longer finds it", false
	}
	return "not measurable: " + rule + " had no signal in the last run", false
}
