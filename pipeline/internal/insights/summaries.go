package insights

import (
	"path"
	"strconv"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/notes"
	"hubsync/pipeline/internal/phase"
)

// summariesDir is written by an older script, and git ignores it.
const summariesDir = hub.StateDir + "/daily-summaries"

func dailySummaries(in *phase.Input, out *phase.Result) {
	const rule = "daily-summaries"
	var source phase.Source
	days, sessions := 0, 0
	for file := range notes.Dated(in, in.Disk, summariesDir, ".md") {
		source.Files++
		count, found := sessionCount(string(file.Content))
		if !found {
			source.Damaged++
			in.Damaged(records.Damage{Position: records.Position{File: file.Name}, Cause: "it has no `Sessions:` line with a number"})
			continue
		}
		source.Records++
		if !file.Date.After(in.Now) && file.Date.After(source.Newest) {
			source.Newest = file.Date
		}
		if in.Week(0).Holds(file.Date) {
			days, sessions = days+1, sessions+count
		}
	}
	if source.Files > 0 {
		in.Count(path.Base(summariesDir), source)
	}
	if days == 0 {
		out.Unavailable(rule, "none was written this week")
		return
	}
	out.Checked(rule, "%s on %s", text.Count(sessions, "session"), text.Count(days, "day"))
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

func releaseNotes(in *phase.Input, out *phase.Result) {
	const rule = "cc-insights"
	all, source := notes.Insights(in)
	if source.Files > 0 {
		in.Count(path.Base(hub.InsightsDir), source)
	}
	if len(all) == 0 {
		out.Unavailable(rule, "the folder has no readable file")
		return
	}
	newest := all[len(all)-1]
	out.Checked(rule, "%s in %s", text.Count(newest.Notes, "release note"), path.Base(newest.Name))
}
