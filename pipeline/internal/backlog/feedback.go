package backlog

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/yamledit"
	"hubsync/pipeline/internal/phase"
)

const ruleStale = "item-stale"

var feedbackRules = []phase.Rule{
	{Name: ruleStale, Phase: phase.Feedback, Input: openItems, Check: staleItems, Advice: "Start it, or reject it."},
	{Name: "never-created", Phase: phase.Feedback, Input: waitingCandidates, Check: starvedCandidates},
	{Name: "candidate-score", Phase: phase.Feedback, Input: scoredItems, Check: scores, Store: storeScores},
	{
		Name: "items-ignored", Phase: phase.Review, Input: enoughNights, Check: ignoredKinds,
		Advice: "Start or reject the stale items, and the threshold goes back.",
	},
}

// assessment is how each type of item has fared, before tonight's candidates.
type assessment struct {
	Standings
	waiting int
	err     error // from reading the ledger
}

var assessed = phase.Shared(func(_ context.Context, in *phase.Input) assessment {
	waiting, err := readLedger(in)
	return assessment{assess(in, waiting), len(waiting), err}
})

func openItems(_ context.Context, in *phase.Input) phase.Signal {
	dated := slices.DeleteFunc(current(in),
		func(item phase.Filed) bool { return item.Finished() || item.Touched.IsZero() })
	return phase.Counted(len(dated), "open item", "the pipeline has no open item with a date")
}

func staleItems(_ context.Context, in *phase.Input) (verdict phase.Verdict) {
	for _, item := range current(in) {
		if stateOf(in, item) == stale {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: item.ID, Group: item.Kind, Count: int(in.Now.Sub(item.Touched) / phase.Day),
				Summary:  "pending and untouched since " + item.Touched.UTC().Format(time.DateOnly),
				Evidence: []phase.Evidence{phase.Cite(item.Path, "%s", item.Title)},
			})
		}
	}
	return verdict
}

func waitingCandidates(ctx context.Context, in *phase.Input) phase.Signal {
	return phase.Counted(assessed(ctx, in).waiting, "waiting candidate", "no candidate is waiting")
}

func starvedCandidates(ctx context.Context, in *phase.Input) (verdict phase.Verdict) {
	standings := assessed(ctx, in).Standings
	for _, kind := range standings.Kinds() {
		for _, candidate := range standings[kind].Starved {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: candidate.Name,
				Group:   kind,
				Count:   candidate.Count(),
				Info:    true,
				Summary: fmt.Sprintf("grew to %s and has no item; the %s threshold may be too high",
					text.Count(candidate.Count(), "occurrence"), kind),
			})
		}
	}
	return verdict
}

func scoredItems(ctx context.Context, in *phase.Input) phase.Signal {
	if items := len(current(in)); items > 0 {
		return phase.Signal{Count: items, Noun: "item"}
	}
	return phase.Counted(len(assessed(ctx, in).Standings), "type", "the pipeline has filed no item")
}

// scores says what became of each item, and how that moves the threshold of its type.
func scores(ctx context.Context, in *phase.Input) (verdict phase.Verdict) {
	for _, item := range current(in) {
		// The rule that measures an actioned item lists it, with its effect.
		if state := stateOf(in, item); state != actioned {
			verdict.Items = append(verdict.Items, phase.ItemState{ID: item.ID, Title: item.Title, State: string(state)})
		}
	}
	standings := assessed(ctx, in).Standings
	var all Standing
	var adjusted []string
	for _, kind := range standings.Kinds() {
		s := standings[kind]
		all.Actioned += s.Actioned
		all.Stale += s.Stale
		if s.Adjustment != 0 {
			adjusted = append(adjusted, fmt.Sprintf("%s %+d", kind, s.Adjustment))
		}
		verdict.Findings = append(verdict.Findings, phase.Finding{
			Subject: kind,
			Info:    true,
			Summary: fmt.Sprintf("score %.2f from %d actioned, %d stale and %d rejected", s.Score(), s.Actioned, s.Stale,
				s.Rejected),
		})
	}
	adjustments := "no"
	if len(adjusted) > 0 {
		adjustments = "yes (" + text.List(adjusted, 4) + ")"
	}
	verdict.Note = fmt.Sprintf("actioned: %d, stale auto-WRK: %d, threshold adj: %s", all.Actioned, all.Stale, adjustments)
	return verdict
}

func storeScores(ctx context.Context, in *phase.Input) (note string, _ error) {
	a := assessed(ctx, in)
	if a.err != nil {
		return "", a.err
	}
	if err := saveScores(in, a.Standings); err != nil {
		in.Warn(hint.Notice{
			Message: fmt.Sprintf("%s: %v; candidate scores were not saved", hub.SkillScoresFile, err), Next: "correct the file",
		})
	}
	return "", nil
}

func enoughNights(_ context.Context, in *phase.Input) phase.Signal {
	needed := in.Config.ReviewStaleNights
	return phase.Enough(in.Nights(phase.Feedback, needed), needed, "nightly report")
}

// ignoredKinds only reports: the rule that files candidates takes the same raise from the same standings.
func ignoredKinds(_ context.Context, in *phase.Input) (verdict phase.Verdict) {
	standings := assess(in, nil)
	for _, kind := range standings.Kinds() {
		if s := standings[kind]; s.Ignored {
			verdict.Findings = append(verdict.Findings, phase.Finding{
				Subject: kind,
				Count:   s.Stale,
				Summary: fmt.Sprintf("its items were stale %d nights in a row, so its threshold is raised by %d in all",
					in.Config.ReviewStaleNights, s.Adjustment),
			})
		}
	}
	return verdict
}

const scoresKey = "candidate_types"

// saveScores is for people and other tools. Other jobs regenerate the file, so no run relies on it.
func saveScores(in *phase.Input, standings Standings) error {
	raw, err := in.Edits.Read(hub.SkillScoresFile)
	if err != nil || len(standings) == 0 && !bytes.Contains(text.Clean(raw), []byte(scoresKey)) {
		return err
	}
	root, err := yamledit.Parse(raw)
	if err != nil {
		return err
	}
	kinds := standings.Kinds()
	if saved := yamledit.Find(root, scoresKey); saved != nil {
		// A type whose items have aged out goes back to neutral.
		for i := 0; i < len(saved.Content); i += 2 {
			if kind := saved.Content[i].Value; hasThreshold(kind) && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	for _, kind := range kinds {
		s := standings[kind]
		raw, err = yamledit.Set(raw, []string{scoresKey, kind}, struct {
			Score      float64 `yaml:"score"`
			Actioned   int     `yaml:"actioned"`
			Stale      int     `yaml:"stale"`
			Rejected   int     `yaml:"rejected"`
			Adjustment int     `yaml:"threshold_adjustment"`
		}{s.Score(), s.Actioned, s.Stale, s.Rejected, s.Adjustment})
		if err != nil {
			return err
		}
	}
	in.Edits.Write(hub.SkillScoresFile, raw)
	return nil
}
