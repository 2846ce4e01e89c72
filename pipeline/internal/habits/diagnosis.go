package habits

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

// escalation proposes an item only with a diagnosis: counts alone are noise to its reader.
func escalation(in *rule.Input, group cluster, weeks []int, mean float64) rule.Finding {
	summary := fmt.Sprintf("corrections rose %s in a row: %s (4-week mean %.0f)",
		text.Count(len(weeks)-1, "week"), strings.Join(pie.Map(weeks, strconv.Itoa), ", "), mean)
	finding := rule.Finding{Subject: group.key, Summary: summary, Count: weeks[len(weeks)-1]}
	if mayBeChance(in, group.records) {
		finding.Summary += ", a rise small enough to be chance"
		finding.Info = true
		return finding
	}
	finding.Causes = []string{"corrections of " + group.key}
	diagnosis := diagnose(in, group.key)
	if diagnosis == nil {
		finding.Summary += "; the records name no file, so there is no diagnosis and no item"
		return finding
	}
	week := CorrectionsIn(group.records, in.Week(0))
	finding.Evidence = examples(week)
	if pairs := clusterBy(week, toolAndFile); len(pairs) >= 3 {
		finding.Evidence = pie.Map(pairs[:3], func(pair cluster) rule.Evidence { return examples(pair.records)[0] })
	}
	finding.Item = &rule.Proposal{
		Title:    fmt.Sprintf("fix: recurring %s correction pattern", group.key),
		Priority: rule.Medium, Kind: rule.KindTrend, Sections: diagnosis,
		Acceptance: []string{"The cause is found in the files above, and the skill, memory or code behind it is changed"},
	}
	return finding
}

// mayBeChance reports whether this week's corrections are under two standard deviations above those of the week
// before the rises. Where records name their sessions, it allows for more work and for corrections that come in bursts.
func mayBeChance(in *rule.Input, group []*records.Correction) bool {
	first, last := in.Week(in.Config.TrendRises), in.Week(0)
	before, now := CorrectionsIn(group, first), CorrectionsIn(group, last)
	share, spread, deviations := 0.5, 1.0, 2.0
	unnamed := func(c *records.Correction) bool { return c.SessionID == "" }
	if both := slices.Concat(before, now); !slices.ContainsFunc(both, unnamed) {
		// A few sessions tell the spread only roughly, so the margin is wider.
		spread, deviations = max(1, dispersion(before), dispersion(now)), 3
		if workBefore, workNow := callsIn(in, first), callsIn(in, last); workBefore > 0 && workNow > workBefore {
			share = workNow / (workBefore + workNow)
		}
	}
	total := float64(len(before) + len(now))
	return float64(len(now))-total*share < deviations*math.Sqrt(spread*total*share*(1-share))
}

// dispersion is the variance of the corrections in a session over their mean, which is about 1 if they come one by one.
func dispersion(week []*records.Correction) float64 {
	sessions := clusterBy(week, func(c *records.Correction) string { return c.SessionID })
	if len(sessions) < 2 {
		return 1
	}
	mean, squares := float64(len(week))/float64(len(sessions)), 0.0
	for _, session := range sessions {
		off := float64(len(session.records)) - mean
		squares += off * off
	}
	return squares / float64(len(sessions)-1) / mean
}

func callsIn(in *rule.Input, window rule.Window) (calls float64) {
	for _, session := range in.SessionsIn(window, "") {
		calls += float64(session.Calls)
	}
	return calls
}

// diagnose says where a group's corrections fell this week, and why. It is nil if the records name no file.
func diagnose(in *rule.Input, group string) []rule.Section {
	weeks := in.Config.TrendRises + 1
	all := Corrections(in, in.Days(7*weeks))
	own := pie.Filter(all, func(c *records.Correction) bool { return Group(c) == group })
	week := CorrectionsIn(own, in.Week(0))
	pairs := commonest(5, week, toolAndFile)
	if len(pairs) == 0 {
		return nil
	}
	patterns := rule.Section{Heading: "Error patterns", List: commonest(3, week, errorPattern)}
	if len(patterns.List) == 0 {
		patterns.Text = "These records hold no error text, so the files and examples are all there is to go by."
	}
	cause := likelyCause(week) + " " + share(PerWeek(in, own, weeks), PerWeek(in, all, weeks))
	places := rule.Section{Heading: "Tools and files with the most corrections this week", List: pairs}
	return []rule.Section{places, patterns, {Heading: "Likely cause", Text: cause}}
}

func toolAndFile(c *records.Correction) string {
	if c.File == "" {
		return ""
	}
	return cmp.Or(c.Tool, "edit") + " " + c.File
}

// folder returns the first two folders of a record's file.
func folder(c *records.Correction) string {
	return strings.Join(pie.Top(strings.Split(path.Dir(c.File), "/"), 2), "/") + "/"
}

func errorPattern(c *records.Correction) string { return text.Cut(text.Line(c.ErrorClass), 100) }

// likelyCause names a cause only if most of the records show it. Otherwise it says where the corrections fall.
func likelyCause(week []*records.Correction) string {
	if classes := clusterBy(week, Class); len(classes) > 0 && 2*len(classes[0].records) > len(week) {
		if cause := causeOf(classes[0].key); cause != "" {
			return fmt.Sprintf(cause, fmt.Sprintf("%d of %d are %s errors", len(classes[0].records), len(week), classes[0].key))
		}
	}
	files, hot := clusterBy(week, fileOf), 0
	for _, file := range pie.Top(files, 3) {
		hot += len(file.records)
	}
	where := fmt.Sprintf("%d of %d fall in %s", hot, len(week), text.Count(min(3, len(files)), "file"))
	if 2*hot < len(week) {
		where = fmt.Sprintf("They are spread over %d files, most of them in %s", len(files),
			strings.Join(commonest(3, week, folder), ", "))
	}
	return "The records do not show a cause. " + where + "."
}

// causeOf returns a sentence about a class of error, with a %s for its count, or "" if the class tells no cause.
func causeOf(class string) string {
	switch class {
	case "edit-no-match", "file-not-read", "file-changed":
		return "Prompt pattern: %s, from editing a file without knowing what it holds now."
	case "import-error", "undefined-name", "file-not-found":
		return "Codebase drift: %s, so sessions expect names that the code does not have."
	case "formatting", "unused-code", "hardcoded-literal", "command-not-found":
		return "Memory or skill mismatch: %s, so sessions do not follow this project's conventions or tools."
	}
	return ""
}

// share gives a group's part of all corrections, which shows whether it got worse or the fleet only got busier.
func share(group, all []int) string {
	percent := func(week int) int { return 100 * group[week] / max(1, all[week]) }
	before, now := percent(0), percent(len(all)-1)
	if now > before {
		return fmt.Sprintf("This group's share of all corrections went from %d%% to %d%%.", before, now)
	}
	return fmt.Sprintf("This group's share of all corrections did not rise (%d%%, then %d%%).", before, now)
}
