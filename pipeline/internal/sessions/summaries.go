package sessions

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// summariesDir is written by an older script, and git ignores it.
const summariesDir = hub.StateDir + "/daily-summaries"

func dailySummaries(in *phase.Input, out *phase.Result) {
	const rule = "daily-summaries"
	names, err := phase.List(in.Disk, summariesDir, ".md")
	if err != nil {
		in.Unreadable(summariesDir, err)
	}
	source := phase.Source{Files: len(names)}
	days, sessions := 0, 0
	for _, name := range names {
		raw, err := phase.ReadBounded(in.Disk, name)
		summary := strings.TrimSpace(string(text.Clean(raw)))
		count, found := sessionCount(summary)
		if !found && summary != "" {
			err = errors.New("it has no `Sessions:` line with a number")
		}
		if err != nil {
			source.Damaged++
			in.Unreadable(name, err)
		}
		if !found {
			continue
		}
		date, _ := records.DateInName(name)
		source.Records++
		if !date.After(in.Now) && date.After(source.Newest) {
			source.Newest = date
		}
		if in.Week(0).Holds(date) {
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
	all := phase.Summaries(in, hub.InsightsDir)
	if len(all) == 0 {
		out.Unavailable(rule, "the folder has no readable file")
		return
	}
	notes := 0
	for _, list := range all[0].Get("insights").Map() {
		notes += len(list.Array())
	}
	out.Checked(rule, "%s in %s", text.Count(notes, "release note"), path.Base(all[0].Path))
}
