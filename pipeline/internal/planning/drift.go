package planning

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
)

// drift finds ensemble plans whose implementation needed corrections in files that they never mention.
func (r *review) drift() {
	byItem := r.correctionsByItem()
	latest, compared := latestByItem(r.runs), 0
	for _, id := range slices.Sorted(maps.Keys(byItem)) {
		item := r.items[id]
		last, ran := latest[id]
		plan := cmp.Or(planSection(item.Body), last.plan)
		if plan == "" || !ran && !strings.EqualFold(item.Field("plan_ensemble"), "true") {
			continue
		}
		compared++
		named := namesIn(plan)
		finding, listed := phase.Finding{Rule: ruleDrift, Subject: id}, map[string]bool{}
		for _, correction := range byItem[id] {
			if covers(named, correction.File) {
				continue
			}
			if finding.Count++; !listed[correction.File] {
				listed[correction.File] = true
				finding.Evidence = append(finding.Evidence, phase.Evidence{Position: correction.Source, Text: correction.File})
			}
		}
		if finding.Count > r.in.Config.DriftCorrections {
			finding.Summary = fmt.Sprintf("needed %s in files that its plan does not name",
				text.Count(finding.Count, "correction"))
			r.propose(finding, 7, "corrections", "audit the synthesis prompt: the merged plan may be too abstract")
		}
	}
	r.out.Looked(ruleDrift, compared, "planned item", "no correction this week belongs to an item with an ensemble plan")
}

// correctionsByItem goes by the item that a record names, or else by the only item of its session.
func (r *review) correctionsByItem() map[string][]records.Correction {
	onlyItem := map[string]string{}
	for _, session := range r.in.Activity.Sessions {
		if len(session.Work) == 1 && !session.Pooled && session.ID != "" {
			onlyItem[session.ID] = session.Work[0].ID
		}
	}
	byItem := map[string][]records.Correction{}
	for _, correction := range rework.Rework(r.in, r.in.Week(0)) {
		if id := wrkid.Canonical(cmp.Or(correction.WRK, onlyItem[correction.SessionID])); id != "" && correction.File != "" {
			byItem[id] = append(byItem[id], correction)
		}
	}
	return byItem
}

// planSection returns what stands under an item's "## Plan".
func planSection(body string) string {
	var plan strings.Builder
	inPlan := false
	for line := range strings.Lines(body) {
		if title, isHeading := strings.CutPrefix(line, "## "); isHeading {
			titleWords := text.Words(title)
			inPlan = len(titleWords) > 0 && titleWords[0] == "plan"
		} else if inPlan {
			plan.WriteString(line)
		}
	}
	return strings.TrimSpace(plan.String())
}

// namesIn returns the words of a plan that could be paths, and the last part of each.
func namesIn(plan string) map[string]bool {
	named := map[string]bool{}
	for word := range strings.FieldsFuncSeq(hubpath.Slashed(plan), func(r rune) bool { return strings.ContainsRune(" \t\n`*\"'()[],;:", r) }) {
		word = strings.TrimPrefix(strings.TrimRight(word, "."), "./")
		named[word], named[path.Base(word)] = true, true
	}
	return named
}

// covers reports whether a plan names the file or, with a final slash, a folder above it.
func covers(named map[string]bool, file string) bool {
	file = hubpath.Slashed(file)
	for i := range len(file) {
		if file[i] == '/' && named[file[:i+1]] {
			return true
		}
	}
	return named[path.Base(file)]
}
