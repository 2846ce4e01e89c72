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

// FeedbackNumber is the phase's.
const FeedbackNumber = 6

const (
	ruleStale   = "item-stale"
	ruleEffect  = "item-effect"
	ruleStarved = "never-created"
	ruleScore   = "candidate-score"
)

// Feedback reports on the pipeline's items, and scores each type.
func Feedback(_ context.Context, in *phase.Input, out *phase.Result) error {
	waiting, err := ReadLedger(in)
	if err != nil {
		return err
	}
	items, standings := current(in), Assess(in, waiting)
	for _, item := range items {
		state := phase.ItemState{ID: item.ID, Title: item.Title, State: string(stateOf(in, item))}
		switch stateOf(in, item) {
		case stale:
			out.AddFindings(staleFinding(in, item))
		case actioned:
			finding := effect(in, item, waiting)
			state.Effect = finding.Summary
			out.AddFindings(finding)
		}
		out.Items = append(out.Items, state)
	}
	describe(out, items, waiting)
	if len(items) == 0 && len(standings) == 0 {
		out.Notef("the pipeline has no items to learn from")
	} else {
		score(out, standings)
	}
	if err := saveScores(in, standings); err != nil {
		in.Warn(
			hint.Notice{
				Message: fmt.Sprintf("%s: %v; candidate scores were not saved", hub.SkillScoresFile, err),
				Next:    "correct the file",
			},
		)
	}
	return nil
}

func describe(out *phase.Result, items []phase.Filed, waiting Ledger) {
	var finished, dated, undated int
	for _, item := range items {
		switch {
		case item.Finished():
			finished++
		case item.Touched.IsZero():
			undated++
		default:
			dated++
		}
	}
	out.Looked(ruleStale, dated, "open item", "no open item has a date, in its frontmatter or in git")
	out.Looked(ruleEffect, finished, "finished item", "no item of the pipeline is finished")
	out.Looked(ruleStarved, len(waiting), "waiting candidate", "no candidate is waiting")
	out.Looked(ruleScore, len(items), "item", "the pipeline has filed no item")
	if undated > 0 {
		out.Notef("undated: %d", undated)
	}
}

func staleFinding(in *phase.Input, item phase.Filed) phase.Finding {
	days := int(in.Now.Sub(item.Touched) / phase.Day)
	return phase.Finding{
		Rule:    ruleStale,
		Subject: item.ID,
		Group:   item.Kind,
		Count:   days,
		Summary: fmt.Sprintf("pending and untouched since %s; start it or reject it",
			item.Touched.UTC().Format(time.DateOnly)),
		Evidence: []phase.Evidence{phase.Cite(item.Path, "%s", item.Title)},
	}
}

func score(out *phase.Result, standings Standings) {
	var all Standing
	var adjusted []string
	for _, kind := range standings.Kinds() {
		s := standings[kind]
		all.Actioned, all.Stale = all.Actioned+s.Actioned, all.Stale+s.Stale
		if s.Adjustment != 0 {
			adjusted = append(adjusted, fmt.Sprintf("%s %+d", kind, s.Adjustment))
		}
		out.AddFindings(phase.Finding{
			Rule:    ruleScore,
			Subject: kind,
			Info:    true,
			Summary: fmt.Sprintf("score %.2f from %d actioned, %d stale and %d rejected", s.Score(), s.Actioned, s.Stale,
				s.Rejected),
		})
		for _, candidate := range s.Starved {
			out.AddFindings(phase.Finding{
				Rule:    ruleStarved,
				Subject: candidate.Name,
				Group:   kind,
				Count:   candidate.Count(),
				Info:    true,
				Summary: fmt.Sprintf("grew to %s and has no item; the %s threshold may be too high",
					text.Count(candidate.Count(), "occurrence"), kind),
			})
		}
	}
	verdict := "no"
	if len(adjusted) > 0 {
		verdict = "yes (" + text.List(adjusted, 4) + ")"
	}
	out.Notef("actioned: %d, stale auto-WRK: %d, threshold adj: %s", all.Actioned, all.Stale, verdict)
}

const scoresKey = "candidate_types"

// saveScores is for people and other tools. Other jobs regenerate the file, so no run relies on it.
func saveScores(in *phase.Input, standings Standings) error {
	raw, err := phase.ReadOptional(in.Files, hub.SkillScoresFile)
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
		if raw, err = yamledit.Set(raw, []string{scoresKey, kind}, struct {
			Score      float64 `yaml:"score"`
			Actioned   int     `yaml:"actioned"`
			Stale      int     `yaml:"stale"`
			Rejected   int     `yaml:"rejected"`
			Adjustment int     `yaml:"threshold_adjustment"`
		}{s.Score(), s.Actioned, s.Stale, s.Rejected, s.Adjustment}); err != nil {
			return err
		}
	}
	in.Files.Write(hub.SkillScoresFile, raw)
	return nil
}
