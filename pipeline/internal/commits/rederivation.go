package commits

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/phase"
)

// derivation is when each analysis script and each derived folder was last committed. It goes by commit dates,
// because a checkout resets every mtime.
type derivation struct {
	scripts, derived map[string]git.LogEntry
}

var lastCommits = phase.Shared(func(ctx context.Context, in *phase.Input) derivation {
	d := derivation{map[string]git.LogEntry{}, map[string]git.LogEntry{}}
	log := func(limit int, folders ...string) []git.LogEntry {
		entries, err := in.Git.Log(ctx, git.LogRequest{
			Revisions: []string{in.Commit}, Until: in.Now, Paths: folders, Limit: limit, WithPaths: limit == 0,
		})
		if err != nil {
			in.Warn(hint.NoticeOf(err))
		}
		return entries
	}
	if in.Commit == "" || !in.Has("scripts") {
		return d
	}
	for _, change := range slices.Backward(log(0, "scripts/analysis", "scripts/learning")) {
		for _, script := range change.Paths {
			if in.Has(script) && !strings.EqualFold(path.Ext(script), ".md") {
				d.scripts[script] = change
			}
		}
	}
	for _, folder := range derivedFolders() {
		if len(d.scripts) > 0 && in.Has(folder) {
			for _, last := range log(1, folder) {
				d.derived[folder] = last
			}
		}
	}
	return d
})

func derivingScripts(ctx context.Context, in *phase.Input) phase.Signal {
	d := lastCommits(ctx, in)
	if len(d.derived) == 0 {
		return phase.Signal{Missing: "no committed analysis scripts, or nothing derived"}
	}
	return phase.Signal{Count: len(d.scripts), Noun: "script"}
}

// outdatedFiles flags the scripts that were committed after the files they derive.
func outdatedFiles(ctx context.Context, in *phase.Input) phase.Verdict {
	d := lastCommits(ctx, in)
	verdict := phase.Verdict{Note: "re-derivation needed: no"}
	for script, change := range d.scripts {
		if finding, newer := compareDates(script, change, d.derived); newer {
			verdict.Findings = append(verdict.Findings, finding)
			verdict.Note = "re-derivation needed: yes"
		}
	}
	verdict.Looked = fmt.Sprintf("%d of %d scripts newer than the derived files", len(verdict.Findings), len(d.scripts))
	verdict.Findings = phase.Ranked(verdict.Findings)[:min(len(verdict.Findings), maxFindings)]
	return verdict
}

func derivedFolders() []string { return []string{hub.PatternsDir, hub.CorrectionsDir} }

// compareDates reports whether a script's last change is newer than any derived folder.
func compareDates(script string, change git.LogEntry, derived map[string]git.LogEntry) (_ phase.Finding, newer bool) {
	describe := func(file string, entry git.LogEntry) phase.Evidence {
		return phase.Cite(file, "last committed %s in %s", entry.Time.Format(time.RFC3339), shortHash(entry.Hash))
	}
	finding := phase.Finding{Subject: script, Evidence: []phase.Evidence{describe(script, change)}}
	var older []string
	for _, folder := range derivedFolders() {
		if last, committed := derived[folder]; committed && change.Time.After(last.Time) {
			older = append(older, path.Base(folder)+"/")
			finding.Evidence = append(finding.Evidence, describe(folder, last))
		}
	}
	finding.Summary = "is newer than " + strings.Join(older, " and ")
	return finding, older != nil
}
