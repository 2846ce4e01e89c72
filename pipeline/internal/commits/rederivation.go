package commits

import (
	"context"
	"path"
	"strings"
	"time"

	"hubsync/internal/git"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/phase"
)

// checkDerivedFiles flags the scripts that were committed after the files they
// derive. It goes by commit dates, because a checkout resets every mtime.
func checkDerivedFiles(ctx context.Context, in *phase.Input, out *phase.Result) error {
	if in.Commit == "" {
		out.Unavailable(ruleRederivation, "the hub has no git history")
		return nil
	}
	log := func(limit int, folders ...string) ([]git.LogEntry, error) {
		return in.Git.Log(ctx,
			git.LogRequest{Revisions: []string{in.Commit}, Until: in.Now, Paths: folders, Limit: limit, WithPaths: limit == 0})
	}
	derived := map[string]git.LogEntry{}
	scripts, err := log(0, "scripts/analysis", "scripts/learning")
	if err != nil {
		return err
	}
	for _, folder := range derivedFolders() {
		if len(scripts) == 0 {
			break
		}
		last, err := log(1, folder)
		if err != nil {
			return err
		}
		if _, missing := in.Files.Stat(folder); missing == nil && len(last) > 0 {
			derived[folder] = last[0]
		}
	}
	if len(derived) == 0 {
		out.Unavailable(ruleRederivation, "no committed analysis scripts, or nothing derived")
		return nil
	}

	seen, outdated := map[string]bool{}, 0
	for _, change := range scripts {
		for _, script := range change.Paths {
			if _, gone := in.Files.Stat(script); seen[script] || gone != nil || strings.EqualFold(path.Ext(script), ".md") {
				continue
			}
			seen[script] = true
			if finding, newer := compareDates(script, change, derived); newer {
				if outdated++; outdated <= maxFindings {
					out.AddFindings(finding)
				}
			}
		}
	}
	out.Checked(ruleRederivation, "%d of %d scripts newer than the derived files", outdated, len(seen))
	if outdated > 0 {
		out.Notef("re-derivation needed: yes")
	} else {
		out.Notef("re-derivation needed: no")
	}
	return nil
}

func derivedFolders() []string { return []string{hub.PatternsDir, hub.CorrectionsDir} }

func compareDates(
	script string,
	change git.LogEntry,
	derived map[string]git.LogEntry,
) (finding phase.Finding, newer bool) {
	describe := func(file string, entry git.LogEntry) phase.Evidence {
		return phase.Cite(file, "last committed %s in %s: %s", entry.Time.Format(time.RFC3339), shortHash(entry.Hash),
			entry.Subject)
	}
	finding = phase.Finding{Rule: ruleRederivation, Subject: script, Evidence: []phase.Evidence{describe(script, change)}}
	var older []string
	for _, folder := range derivedFolders() {
		if last, committed := derived[folder]; committed && change.Time.After(last.Time) {
			older = append(older, path.Base(folder)+"/")
			finding.Evidence = append(finding.Evidence, describe(folder, last))
		}
	}
	finding.Summary = "is newer than " + strings.Join(older,
		" and ") + "; derive the files again on the machine that made them"
	return finding, older != nil
}
