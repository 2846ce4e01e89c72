package habits

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/elliotchance/pie/v2"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// These rules read what a hub's own scripts wrote about its sessions.
var summaryRules = []rule.Rule{{
	Name: "daily-summaries", Phase: rule.Insights, Check: summarisedSessions,
	Input: rule.Counting(dailySummaries, "day", "none was written this week"),
}, {
	Name: "cc-insights", Phase: rule.Insights, Check: releaseNotes,
	Input: rule.Counting(insights, "file", "the folder has no readable file"),
}, {
	Name: "unused-capability", Phase: rule.Candidates, Input: listedTools, Check: unusedTools,
	Advice:  "Tell sessions when to use it, or remove it.",
	Decides: true,
}}

// summariesDir is written by an older script, and git ignores it.
const summariesDir = hub.StateDir + "/daily-summaries"

// dailySummaries returns the number of sessions in each of this week's summaries.
var dailySummaries = rule.Shared(func(_ context.Context, in *rule.Input) (counts []int) {
	in.ReadFolder(in.Disk, summariesDir, ".md", func(name string, raw []byte, read *rule.Source) error {
		summary := strings.TrimSpace(string(text.Clean(raw)))
		if summary == "" {
			return nil
		}
		count, found := sessionCount(summary)
		if !found {
			return errors.New("it has no `Sessions:` line with a number")
		}
		date, _ := records.DateInName(name)
		read.Add(date, in.Now)
		if in.Week(0).Holds(date) {
			counts = append(counts, count)
		}
		return nil
	})
	return counts
})

func summarisedSessions(ctx context.Context, in *rule.Input) rule.Verdict {
	days, sessions := dailySummaries(ctx, in), 0
	for _, count := range days {
		sessions += count
	}
	return rule.Verdict{Looked: text.Count(sessions, "session") + " on " + text.Count(len(days), "day")}
}

// sessionCount reads a line such as "**Sessions:** 4".
func sessionCount(summary string) (count int, found bool) {
	for line := range strings.Lines(strings.ToLower(summary)) {
		_, after, _ := strings.Cut(strings.ReplaceAll(line, "*", ""), "sessions:")
		if words := strings.Fields(after); len(words) > 0 {
			if n, err := strconv.ParseUint(strings.ReplaceAll(words[0], ",", ""), 10, 24); err == nil {
				return int(n), true
			}
		}
	}
	return 0, false
}

var insights = rule.Shared(func(_ context.Context, in *rule.Input) []rule.Summary {
	return rule.Summaries(in, hub.InsightsDir)
})

func releaseNotes(ctx context.Context, in *rule.Input) rule.Verdict {
	newest, notes := insights(ctx, in)[0], 0
	for _, list := range newest.Get("insights").Map() {
		notes += len(list.Array())
	}
	return rule.Verdict{Looked: text.Count(notes, "release note") + " in " + path.Base(newest.Path)}
}

// toolUsage returns the calls of each tool, by the newest recent file that counts them.
func toolUsage(ctx context.Context, in *rule.Input) (file string, calls map[string]gjson.Result) {
	recent := rule.Window{Start: in.Now.Add(-source.Horizon), End: in.Now}
	for _, summary := range insights(ctx, in) {
		if calls := summary.Get("tool_usage").Map(); len(calls) > 0 && (in.AllHistory || summary.In(recent)) {
			return summary.Path, calls
		}
	}
	return "", nil
}

func listedTools(ctx context.Context, in *rule.Input) rule.Signal {
	_, calls := toolUsage(ctx, in)
	return rule.Counted(len(calls), "tool", "no recent file in cc-insights has tool_usage")
}

// unusedTools finds the tools that cc-insights lists without a call, and no session has called since.
func unusedTools(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	file, unused := toolUsage(ctx, in)
	maps.DeleteFunc(unused, func(tool string, calls gjson.Result) bool {
		return calls.Raw != "0" || tool == "" || tool == "unknown"
	})
	for _, session := range in.Activity.Sessions {
		for _, step := range session.Steps {
			delete(unused, step.Tool)
		}
	}
	// Someone took the trouble to install an MCP tool, so those come first.
	tools := slices.SortedFunc(maps.Keys(unused), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Index(b, "mcp__"), strings.Index(a, "mcp__")), strings.Compare(a, b))
	})
	// A long list of tools must not become as many work items.
	for _, tool := range pie.Top(tools, 3) {
		const summary = "it is available, and no session called it"
		verdict.Add(rule.Finding{
			Subject: tool, Summary: summary, Evidence: []rule.Evidence{rule.Cite(file, "")},
			Candidate: &workqueue.Candidate{
				Type:        workqueue.MCPCandidate,
				Name:        "unused tool " + tool,
				Description: tool + ": " + summary,
				Count:       1,
				Source:      file,
			},
		})
	}
	return verdict
}
