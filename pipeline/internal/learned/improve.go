// Package learned keeps what the hub has learned: lessons, patterns, skill scores and the memory of sessions.
package learned

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

const (
	rulePattern = "learned-pattern"
	ruleSkill   = "skill-change"

	maxFindings = 3
)

// output is a file that phase 4 shares with people and other tools.
type output struct {
	path string
	raw  []byte
	// edit returns raw with hubsync's part brought up to date, or why it cannot be.
	edit func(raw []byte) ([]byte, error)
}

// Improve is phase 4. A damaged source costs only itself, and an output that cannot
// be understood is left as it is, each with a warning. The phase fails when an
// output cannot be read at all, or when none of the three is understood.
func Improve(_ context.Context, in *phase.Input, out *phase.Result) error {
	patternsFile, scoresFile, memoryFile := &output{
		path: hub.LearnedPatternsFile,
	}, &output{
		path: hub.SkillScoresFile,
	}, &output{
		path: memory.File,
	}
	outputs := []*output{patternsFile, scoresFile, memoryFile}
	for _, file := range outputs {
		var err error
		file.raw, err = phase.ReadOptional(in.Files, file.path)
		if err != nil {
			return fmt.Errorf("read %s: %w", file.path, err)
		}
	}

	h := &harvest{in: in, window: in.Days(RecentDays), found: map[patternKey]*pattern{}}
	h.readCorrections()
	h.readAccumulator()
	h.readSummaries()
	h.readPendingReviews()
	h.readRecommendations(patternsFile.raw)
	h.readReleaseNotes()
	usage := h.readSkills(scoresFile.raw)
	// Phase 3 reports lessons that cannot be read; memory then goes without them.
	lessons, _ := Kept(in)

	patterns := h.patterns()
	h.report(patterns, out)
	idle := len(h.sources) == 0
	patternsFile.edit = func(raw []byte) ([]byte, error) { return setPatterns(raw, patterns, idle) }
	scoresFile.edit = func(raw []byte) ([]byte, error) { return setUsage(raw, usage, idle) }
	memoryFile.edit = func(raw []byte) ([]byte, error) { return memory.Replace(raw, h.notes(lessons, patterns)) }
	return write(in, outputs, out)
}

func write(in *phase.Input, outputs []*output, out *phase.Result) error {
	var refused []string
	for _, file := range outputs {
		content, err := file.edit(file.raw)
		switch {
		case err != nil:
			notice := hint.NoticeOf(err)
			notice.Message += "; it was left as it is"
			in.Warn(notice)
			refused = append(refused, path.Base(file.path))
		case len(content) > 0:
			in.Files.Write(file.path, content)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	if len(refused) == len(outputs) {
		return errors.New("nothing could be updated: " + strings.Join(refused, ", ") + " were not understood")
	}
	out.Notef("not updated: %s", strings.Join(refused, ", "))
	return nil
}

func notUnderstood(file string, cause error) error {
	return hint.With(fmt.Errorf("%s: %w", file, cause), "correct the file, or restore it from git")
}

func (h *harvest) report(patterns []pattern, out *phase.Result) {
	if len(h.sources) == 0 {
		out.Unavailable(rulePattern, "none of the seven sources has a record of the last 30 days")
	} else {
		out.Checked(rulePattern, "from %s", strings.Join(h.sources, ", "))
		out.Notef("%s from %s", text.Count(len(patterns), "pattern"), text.Count(len(h.sources), "source"))
	}
	if h.skillSignals == 0 {
		out.Unavailable(ruleSkill, "no skill use, workflows or gaps on record")
	} else {
		out.Checked(ruleSkill, "%s", text.Count(h.skillSignals, "signal"))
	}
	shown, proposed := map[string]int{}, 0
	for _, p := range patterns {
		rule := rulePattern
		if entry, isChange := p.candidate(); isChange {
			rule = ruleSkill
			out.Propose(entry)
			proposed++
		}
		// A release note is nothing that the fleet did.
		if shown[rule] < maxFindings && p.Kind != releaseNote {
			shown[rule]++
			out.AddFindings(
				phase.Finding{Rule: rule, Subject: p.Subject, Summary: p.Summary, Count: p.Count, Evidence: p.Evidence, Info: true})
		}
	}
	if proposed > 0 {
		out.Notef("%s proposed", text.Count(proposed, "change"))
	}
}
