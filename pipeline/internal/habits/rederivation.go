package habits

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/rule"
)

// change is the last commit of a file or folder. The rule goes by commit dates, because a checkout resets every mtime.
type change struct {
	path string
	git.LogEntry
}

func (c change) evidence() rule.Evidence {
	return rule.Cite(c.path, "last committed %s in %s", c.Time.Format(time.RFC3339), shortHash(c.Hash))
}

func hubLog(ctx context.Context, in *rule.Input, request git.LogRequest) []git.LogEntry {
	request.Revisions, request.Until = []string{in.Commit}, in.Now
	entries, err := in.Git.Log(ctx, request)
	if err != nil {
		in.Warn(hint.NoticeOf(err))
	}
	return entries
}

var derivedFolders = rule.Shared(func(ctx context.Context, in *rule.Input) (folders []change) {
	for _, folder := range pie.Filter([]string{hub.PatternsDir, hub.CorrectionsDir}, in.Has) {
		for _, last := range hubLog(ctx, in, git.LogRequest{Paths: []string{folder}, Limit: 1}) {
			folders = append(folders, change{folder, last})
		}
	}
	return folders
})

// derivingScripts returns the analysis scripts, if anything has been derived.
var derivingScripts = rule.Shared(func(ctx context.Context, in *rule.Input) (scripts []change) {
	if in.Commit == "" || !in.Has("scripts") {
		return nil
	}
	request := git.LogRequest{Paths: []string{"scripts/analysis", "scripts/learning"}, WithPaths: true}
	for _, entry := range hubLog(ctx, in, request) {
		for _, script := range entry.Paths {
			if in.Has(script) && !strings.EqualFold(path.Ext(script), ".md") {
				scripts = append(scripts, change{script, entry})
			}
		}
	}
	if len(scripts) == 0 || len(derivedFolders(ctx, in)) == 0 {
		return nil
	}
	return rule.Distinct(scripts, func(c change) string { return c.path })
})

// outdatedFiles flags the scripts that were committed after the files they derive.
func outdatedFiles(ctx context.Context, in *rule.Input) rule.Verdict {
	scripts, verdict := derivingScripts(ctx, in), rule.Verdict{Note: "re-derivation needed: no"}
	for _, script := range scripts {
		older := pie.Filter(derivedFolders(ctx, in), func(folder change) bool { return script.Time.After(folder.Time) })
		if len(older) > 0 {
			names := pie.Map(older, func(folder change) string { return path.Base(folder.path) + "/" })
			verdict.Note = "re-derivation needed: yes"
			verdict.Add(rule.Finding{
				Subject: script.path, Summary: "is newer than " + strings.Join(names, " and "),
				Evidence: pie.Map(slices.Insert(older, 0, script), change.evidence),
			})
		}
	}
	verdict.Looked = fmt.Sprintf("%d of %d scripts newer than the derived files", len(verdict.Findings), len(scripts))
	verdict.Findings = pie.Top(rule.Ranked(verdict.Findings), maxFindings)
	return verdict
}
