package knowledge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

var patternRules = []rule.Rule{
	{Name: "learned-pattern", Phase: rule.Improve, Input: collectedSources, Check: topPatterns, Store: writeOutputs},
	{Name: "skill-change", Phase: rule.Improve, Input: skillSignals, Check: skillChanges},
}

// collected reads the seven sources of patterns. A damaged source gives a warning, and the others are still read.
var collected = rule.Shared(func(_ context.Context, in *rule.Input) *collector {
	h := &collector{in: in, window: in.Days(recentDays), found: map[topic]pattern{}, usage: map[string]*skillUsage{}}
	h.readCorrections()
	h.readAccumulator()
	h.readSummaries()
	h.readPendingReviews()
	h.readRecommendations()
	h.readReleaseNotes()
	h.measureSkills()
	h.readTrackedSkills()
	return h
})

func collectedSources(ctx context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(len(collected(ctx, in).sources), "source",
		"none of the seven sources has a record of the last 30 days")
}

func skillSignals(ctx context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(collected(ctx, in).skillSignals, "signal", "no skill use, workflows or gaps on record")
}

func topPatterns(ctx context.Context, in *rule.Input) rule.Verdict {
	h := collected(ctx, in)
	patterns := h.patterns()
	verdict := rule.Verdict{
		Looked: "from " + strings.Join(h.sources, ", "),
		Note:   text.Count(len(patterns), "pattern") + " from " + text.Count(len(h.sources), "source"),
	}
	for _, p := range patterns {
		// Release notes do not come from the user's sessions, so they are no findings.
		if finding := p.finding(); finding.Candidate == nil && p.Kind != releaseNote && len(verdict.Findings) < 3 {
			verdict.Add(finding)
		}
	}
	return verdict
}

func skillChanges(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	for _, p := range collected(ctx, in).patterns() {
		if finding := p.finding(); finding.Candidate != nil {
			verdict.Add(finding)
			verdict.Note = text.Count(len(verdict.Findings), "change") + " proposed"
		}
	}
	return verdict
}

// writeOutputs brings hubsync's part of three files up to date. It shares them with people and other tools, so one that
// it cannot understand is left as it is. It fails if one cannot be read at all, or if none is understood.
func writeOutputs(ctx context.Context, in *rule.Input) (note string, _ error) {
	h := collected(ctx, in)
	patterns, idle := h.patterns(), len(h.sources) == 0
	lessons := habits.HubLessons(ctx, in)
	outputs := map[string]func(raw []byte) ([]byte, error){
		hub.LearnedPatternsFile: func(raw []byte) ([]byte, error) { return setPatterns(raw, patterns, idle) },
		hub.SkillScoresFile:     func(raw []byte) ([]byte, error) { return setUsage(raw, h.usage, idle) },
		lesson.File:             func(raw []byte) ([]byte, error) { return setLessons(raw, lessons) },
	}
	var refused []string
	for name, update := range rule.InOrder(outputs) {
		raw, err := in.Edits.Read(name)
		if err != nil {
			return "", fmt.Errorf("read %s: %w", name, err)
		}
		content, err := update(raw)
		if err != nil {
			in.Warn(hint.NoticeOf(fmt.Errorf("%w; it was left as it is", err)))
			refused = append(refused, path.Base(name))
		} else if len(content) > 0 {
			in.Edits.Write(name, content)
		}
	}
	switch len(refused) {
	case 0:
		return "", nil
	case len(outputs):
		return "", errors.New("nothing could be updated: " + strings.Join(refused, ", ") + " were not understood")
	}
	return "not updated: " + strings.Join(refused, ", "), nil
}

func notUnderstood(file string, cause error) error {
	return hint.With(fmt.Errorf("%s: %w", file, cause), "correct the file, or restore it from git")
}
