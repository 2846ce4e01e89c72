package rework

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// escalation proposes an item only with a diagnosis: counts alone are noise to its reader.
func escalation(in *phase.Input, group cluster, trend phase.Trend) phase.Finding {
	recent := rising(in, trend.Weeks)
	finding := phase.Finding{

		Subject: group.Key,
		Count:   trend.ThisWeek,
		Summary: fmt.Sprintf("corrections rose %s in a row: %s (4-week mean %.0f)", text.Count(len(recent)-1, "week"),
			series(recent), trend.Mean),
	}
	if withinChance(recent[0], trend.ThisWeek) {
		finding.Summary += ", a rise small enough to be chance"
	}
	diagnosis := diagnose(in, group.Key)
	if diagnosis == nil {
		finding.Summary += "; the records name no file, so there is no diagnosis and no item"
		return finding
	}
	week := In(group.Records, in.Week(0))
	if pairs := clusterBy(week, toolAndFile); len(pairs) < 3 {
		finding.Evidence = examples(week)
	} else {
		for _, pair := range pairs[:3] {
			finding.Evidence = append(finding.Evidence, example(pair.Records[len(pair.Records)-1]))
		}
	}
	finding.Item = &phase.Proposal{
		Title:    fmt.Sprintf("fix: recurring %s correction pattern", group.Key),
		Priority: phase.Medium,
		Kind:     phase.KindTrend,
		Sections: diagnosis,
		Acceptance: []string{
			"The cause is confirmed in the files above, and the skill, memory or code behind it is changed",
			fmt.Sprintf("A later week has fewer than %s of this kind (the nightly report will say)",
				text.Count(trend.ThisWeek, "correction")),
		},
	}
	return finding
}

// withinChance reports whether two counts of independent events are under two standard deviations apart.
func withinChance(before, now int) bool { return (now-before)*(now-before) < 4*(now+before) }

// diagnose says where a group's corrections fell this week, and why. It is nil if the records name no file.
func diagnose(in *phase.Input, group string) []phase.Section {
	weeks := in.Config.TrendRises + 1
	all := Corrections(in, in.Days(7*weeks))
	own := slices.DeleteFunc(slices.Clone(all), func(c records.Correction) bool { return Group(c) != group })
	week := In(own, in.Week(0))
	pairs := clusterBy(week, toolAndFile)
	if len(pairs) == 0 {
		return nil
	}
	patterns := phase.Section{Heading: "Error patterns", List: topClusters(clusterBy(week, errorPattern), 3)}
	if len(patterns.List) == 0 {
		patterns.Text = "These records hold no error text, so the files and examples are all there is to go by."
	}
	return []phase.Section{
		{Heading: "Tools and files with the most corrections this week", List: topClusters(pairs, 5)},
		patterns,
		{
			Heading: "Likely cause",
			Text:    likelyCause(week) + " " + share(PerWeek(in, own, weeks), PerWeek(in, all, weeks)),
		},
	}
}

func toolAndFile(c records.Correction) string {
	if c.File == "" {
		return ""
	}
	return cmp.Or(c.Tool, "edit") + " " + c.File
}

// folder returns the first two folders of a record's file.
func folder(c records.Correction) string {
	folders := strings.SplitN(path.Dir(c.File), "/", 3)
	return strings.Join(folders[:min(2, len(folders))], "/") + "/"
}

func errorPattern(c records.Correction) string { return text.Cut(text.Line(c.ErrorClass), 100) }

const (
	causeMemory = "Memory or skill mismatch"
	causeDrift  = "Codebase drift"
	causePrompt = "Prompt pattern"
)

// likelyCause goes by the commonest error if there is one, and otherwise by where the corrections fall.
func likelyCause(week []records.Correction) string {
	if classes := clusterBy(week, Class); len(classes) > 0 {
		if cause, advice := causeOf(classes[0].Key); cause != "" {
			return fmt.Sprintf("%s: %d of %d are %s errors, %s.", cause, len(classes[0].Records), len(week), classes[0].Key,
				advice)
		}
	}
	switch week[0].Type {
	case records.UserCorrection, records.Lint:
		return causeMemory + ": sessions keep breaking a convention that neither memory nor a skill tells them."
	}
	guidance := len(
		slices.DeleteFunc(slices.Clone(week),
			func(c records.Correction) bool { return !hub.Within(c.File, hub.SkillsDir, hub.MemoryDir) }),
	)
	if 2*guidance >= len(week) {
		return fmt.Sprintf("%s: %d of %d are in skills or memory, which are being rewritten as they are used.", causeMemory,
			guidance, len(week))
	}
	files, hot := clusterBy(week, fileOf), 0
	for _, file := range files[:min(3, len(files))] {
		hot += len(file.Records)
	}
	if 2*hot >= len(week) {
		return fmt.Sprintf(
			"%s: %d of %d fall in %s, which may have outgrown their tests or what sessions are told about them.", causeDrift,
			hot, len(week), text.Count(min(3, len(files)), "file"))
	}
	return fmt.Sprintf(
		"%s: the %d corrections are spread over %d files, which points at how this work is asked for rather than at any one file. The busiest folders are %s.",
		causePrompt,
		len(week),
		len(files),
		strings.Join(topClusters(clusterBy(week, folder), 3), ", "),
	)
}

func causeOf(class string) (cause, advice string) {
	switch {
	case strings.HasPrefix(class, "edit-"), class == "file-not-read", class == "file-changed", class == "invalid-input":
		return causePrompt, "which come from editing a file without reading it first"
	case slices.Contains([]string{"import-error", "undefined-name", "type-error", "missing-key", "null-reference", "file-not-found", "circular-import", "assertion"}, class):
		return causeDrift, "which suggests that the code has moved away from what sessions expect"
	case slices.Contains([]string{"formatting", "unused-code", "hardcoded-literal", "command-not-found", "yaml-parse", "json-parse", "syntax-error"}, class):
		return causeMemory, "which a note in memory or a check in the skill would prevent"
	}
	return "", ""
}

// share tells a group that is getting worse from a fleet that is getting busier.
func share(group, all []int) string {
	percent := func(week int) int { return 100 * group[week] / max(1, all[week]) }
	before, now := percent(0), percent(len(all)-1)
	if now > before {
		return fmt.Sprintf("This group's share of all corrections went from %d%% to %d%%.", before, now)
	}
	return fmt.Sprintf(
		"This group's share of all corrections did not rise (%d%%, then %d%%), so more work may explain it.", before, now)
}
