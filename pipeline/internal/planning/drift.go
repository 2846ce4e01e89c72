package planning

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

// planOf returns an item's plan, or "" if no ensemble made one.
func (r *review) planOf(id string) string {
	item := r.items[id]
	last, ran := r.latest[id]
	if !ran && !strings.EqualFold(item.Field("plan_ensemble"), "true") {
		return ""
	}
	return cmp.Or(planSection(item.Body), last.plan)
}

func correctedPlans(r *review) []string {
	ids := slices.Sorted(maps.Keys(r.correctionsByItem()))
	return pie.Filter(ids, func(id string) bool { return r.planOf(id) != "" })
}

// drift finds ensemble plans whose implementation needed corrections in files that they never mention.
func drift(r *review) (verdict rule.Verdict) {
	byItem := r.correctionsByItem()
	for _, id := range correctedPlans(r) {
		named := namesIn(r.planOf(id))
		var facts []rule.Evidence
		for _, c := range byItem[id] {
			if !covers(named, c.File) {
				facts = append(facts, rule.Evidence{Position: c.Source, Text: c.File})
			}
		}
		if len(facts) > r.in.Config.DriftCorrections {
			summary := fmt.Sprintf("needed %s in files that its plan does not name", text.Count(len(facts), "correction"))
			verdict.Add(proposal(id, summary, facts, "corrections"))
		}
	}
	return verdict
}

// correctionsByItem goes by the item that a record names, or else by the only item of its session.
func (r *review) correctionsByItem() map[string][]*records.Correction {
	onlyItem := map[string]string{}
	for _, session := range r.in.Activity.Sessions {
		if len(session.Work) == 1 && !session.Pooled && session.ID != "" {
			onlyItem[session.ID] = session.Work[0].ID
		}
	}
	byItem := map[string][]*records.Correction{}
	for _, c := range habits.Corrections(r.in, r.in.Week(0)) {
		if id := workqueue.CanonicalID(cmp.Or(c.WRK, onlyItem[c.SessionID])); id != "" && c.File != "" {
			byItem[id] = append(byItem[id], c)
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
			inPlan = slices.Index(text.Words(title), "plan") == 0
		} else if inPlan {
			plan.WriteString(line)
		}
	}
	return strings.TrimSpace(plan.String())
}

// namesIn returns the words of a plan that could be paths, and the last part of each.
func namesIn(plan string) map[string]bool {
	named := map[string]bool{}
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n`*\"'()[],;:", r) }
	for word := range strings.FieldsFuncSeq(files.Slashed(plan), separates) {
		word = strings.TrimPrefix(strings.TrimRight(word, "."), "./")
		named[word], named[path.Base(word)] = true, true
	}
	return named
}

// covers reports whether a plan names the file or, with a final slash, a folder above it.
func covers(named map[string]bool, file string) bool {
	file = files.Slashed(file)
	for i := range len(file) {
		if file[i] == '/' && named[file[:i+1]] {
			return true
		}
	}
	return named[path.Base(file)]
}
