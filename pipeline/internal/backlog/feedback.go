package backlog

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/rule"
)

func datedItems(_ context.Context, in *rule.Input) rule.Signal {
	dated := pie.Filter(itemsThatAre(in, open, stale), func(item rule.Filed) bool { return !item.Touched.IsZero() })
	return rule.Counted(len(dated), "open item", "the pipeline has no open item with a date")
}

func staleItems(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	for _, item := range itemsThatAre(in, stale) {
		verdict.Add(rule.Finding{
			Subject: item.ID, Group: item.Kind, Count: int(in.Now.Sub(item.Touched) / rule.Day),
			Summary:  "pending and untouched since " + item.Touched.UTC().Format(time.DateOnly),
			Evidence: []rule.Evidence{rule.Cite(item.Path, "%s", item.Title)},
		})
	}
	return verdict
}

// assessed is how each type of item has fared, before tonight's candidates.
var assessed = rule.Shared(func(ctx context.Context, in *rule.Input) standings {
	return assess(in, waiting(ctx, in))
})

func starvedCandidates(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	for kind, s := range rule.InOrder(assessed(ctx, in)) {
		for _, c := range s.starved {
			summary := fmt.Sprintf("grew to %s and has no item; the %s threshold may be too high",
				text.Count(c.count(), "occurrence"), kind)
			verdict.Add(rule.Finding{Subject: c.Name, Summary: summary, Group: kind, Count: c.count(), Info: true})
		}
	}
	return verdict
}

func scoredItems(ctx context.Context, in *rule.Input) rule.Signal {
	if items := len(current(in)); items > 0 {
		return rule.Signal{Count: items, Noun: "item"}
	}
	return rule.Counted(len(assessed(ctx, in)), "type", "the pipeline has filed no item")
}

// scores says what became of each item, and how that moves the threshold of its type.
func scores(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	for _, item := range current(in) {
		// The rule that measures an actioned item lists it, with its effect.
		if state := stateOf(in, item); state != actioned {
			verdict.Items = append(verdict.Items, rule.ItemState{ID: item.ID, Title: item.Title, State: state})
		}
	}
	var adjusted []string
	for kind, s := range rule.InOrder(assessed(ctx, in)) {
		if s.Adjustment != 0 {
			adjusted = append(adjusted, fmt.Sprintf("%s %+d", kind, s.Adjustment))
		}
		summary := fmt.Sprintf("score %.2f from %d actioned, %d stale and %d rejected",
			s.Score, s.Actioned, s.Stale, s.Rejected)
		verdict.Add(rule.Finding{Subject: kind, Summary: summary, Info: true})
	}
	adjustments := "no"
	if len(adjusted) > 0 {
		adjustments = "yes (" + text.List(adjusted, 4) + ")"
	}
	verdict.Note = fmt.Sprintf("actioned: %d, stale auto-WRK: %d, threshold adj: %s",
		len(itemsThatAre(in, actioned)), len(itemsThatAre(in, stale)), adjustments)
	return verdict
}

func storeScores(ctx context.Context, in *rule.Input) (note string, _ error) {
	if err := ledgerOf(ctx, in).err; err != nil {
		return "", err
	}
	if err := saveScores(in, maps.Clone(assessed(ctx, in))); err != nil {
		in.Warn(hint.Notice{
			Message: fmt.Sprintf("%s: %v; candidate scores were not saved", hub.SkillScoresFile, err), Next: "correct the file",
		})
	}
	return "", nil
}

func enoughNights(_ context.Context, in *rule.Input) rule.Signal {
	needed := in.Config.ReviewStaleNights
	return rule.Enough(in.Nights(rule.Feedback, needed), needed, "nightly report")
}

// ignoredKinds reports the types whose items stay stale. It changes nothing: the rule that files candidates raises
// their threshold.
func ignoredKinds(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	for kind, s := range rule.InOrder(assess(in, nil)) {
		if s.ignored {
			summary := fmt.Sprintf("its items were stale %d nights in a row, so its threshold is raised by %d in all",
				in.Config.ReviewStaleNights, s.Adjustment)
			verdict.Add(rule.Finding{Subject: kind, Summary: summary, Count: s.Stale})
		}
	}
	return verdict
}

const scoresKey = "candidate_types"

// saveScores is for people and other tools. Other jobs regenerate the file, so no run relies on it.
func saveScores(in *rule.Input, all standings) error {
	raw, err := in.Edits.Read(hub.SkillScoresFile)
	if err != nil || len(all) == 0 && !bytes.Contains(text.Clean(raw), []byte(scoresKey)) {
		return err
	}
	root, err := text.ParseYAML(raw)
	if err != nil {
		return err
	}
	if saved := text.FindYAML(root, scoresKey); saved != nil {
		// A type whose items have aged out goes back to neutral.
		for i := 0; i < len(saved.Content); i += 2 {
			kind := saved.Content[i].Value
			if _, known := all[kind]; !known && hasThreshold(kind) {
				all[kind] = standingOf(in, kind, nil, nil)
			}
		}
	}
	for kind, s := range rule.InOrder(all) {
		raw, err = text.SetYAML(raw, []string{scoresKey, kind}, s)
		if err != nil {
			return err
		}
	}
	in.Edits.Write(hub.SkillScoresFile, raw)
	return nil
}
