package git

import (
	"context"
	"strings"
	"time"

	"hubsync/internal/base/text"
)

// LearningsSubject starts the subject of a commit that publishes a machine's records. Its name follows.
const LearningsSubject = "chore: session learnings from "

// ReportSubject starts the subject of a commit that publishes a run of the pipeline. The primary's name follows.
const ReportSubject = "chore: learning report from "

// VersionTrailer names the build of hubsync that made a commit.
const VersionTrailer = "Hubsync-Version"

// IsOwnSubject reports whether hubsync made a commit: for records, for a report, or as "chore: WRK-007 done on alpha".
// It is for commits from before the VersionTrailer, and for those of which only the subject is known.
func IsOwnSubject(subject string) bool {
	return strings.HasPrefix(subject, LearningsSubject) || strings.HasPrefix(subject, ReportSubject) ||
		itemsSubject().MatchString(subject)
}

var itemsSubject = text.Pattern(`^chore: WRK-\d+ [\w-]+(, WRK-\d+ [\w-]+)*(,? and .*)? on \S+( \[skip ci\])?$`)

// LastPushes returns when each machine last published records or a report in the history of
// revision. Names are spelled as in the commits, where scripts wrote whole host names.
func (r Repo) LastPushes(ctx context.Context, revision string) (map[string]time.Time, error) {
	entries, err := r.Log(ctx, LogRequest{Revisions: []string{revision}, Subject: "chore: "})
	if err != nil {
		return nil, err
	}
	last := map[string]time.Time{}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Subject, LearningsSubject)
		if !ok {
			rest, ok = strings.CutPrefix(entry.Subject, ReportSubject)
		}
		if name, _, _ := strings.Cut(rest, " "); ok && name != "" && entry.Time.After(last[name]) {
			last[name] = entry.Time
		}
	}
	return last, nil
}
