package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// LogEntry is one commit of a log.
type LogEntry struct {
	Hash    string
	Time    time.Time // when it was committed
	Written time.Time // when it was authored, which a rebase or cherry-pick keeps
	Author  string
	Subject string
	Own     bool     // hubsync made it
	Paths   []string // what it touched, if asked for
}

// LogRequest selects commits. The zero value is all of HEAD's history.
type LogRequest struct {
	Revisions    []string // such as a commit, or --all
	Since, Until time.Time
	Limit        int
	Subject      string   // only commits whose message holds this text
	Paths        []string // only commits that touch these files or folders
	WithPaths    bool     // fill in each entry's Paths; a move counts as both of its paths
}

// Log returns commits without merges, newest first. A repository without commits has none.
func (r Repo) Log(ctx context.Context, request LogRequest) ([]LogEntry, error) {
	// The user's config must not add signatures, notes or relative paths to the output.
	args := []string{
		"--literal-pathspecs", "-c", "log.follow=false", "log", "-z", "--encoding=UTF-8",
		"--format=%x00%H%x00%ct %at %(trailers:key=" + VersionTrailer + ",separator=%x20)%x00%an%x00%s",
		"--no-merges", "--no-show-signature", "--no-notes", "--no-color", "--no-renames", "--no-relative",
		"--root", "--ignore-missing",
	}
	if !request.Since.IsZero() {
		args = append(args, "--since="+request.Since.UTC().Format(time.RFC3339))
	}
	if !request.Until.IsZero() {
		args = append(args, "--until="+request.Until.UTC().Format(time.RFC3339))
	}
	if request.Limit > 0 {
		args = append(args, "--max-count="+strconv.Itoa(request.Limit))
	}
	if request.Subject != "" {
		args = append(args, "--fixed-strings", "--grep="+request.Subject)
	}
	if request.WithPaths {
		args = append(args, "--name-only")
	}
	if len(request.Revisions) == 0 {
		args = append(args, "HEAD")
	}
	args = slices.Concat(args, request.Revisions, []string{"--"}, request.Paths)
	output, err := r.Do(ctx, Request{Args: args})
	if err != nil {
		return nil, err
	}
	return parseLog(string(output))
}

// parseLog reads NUL-ended fields. An empty one, which no path can be, opens each commit.
func parseLog(output string) ([]LogEntry, error) {
	var entries []LogEntry
	fields := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
	for len(fields) >= 5 {
		var seconds, written int64
		_, err := fmt.Sscan(fields[2], &seconds, &written)
		if err != nil {
			return nil, fmt.Errorf("git log: commit %s has the date %q", fields[1], fields[2])
		}
		entry := LogEntry{Hash: fields[1], Time: time.Unix(seconds, 0).UTC(), Author: fields[3], Subject: fields[4]}
		entry.Written = time.Unix(written, 0).UTC()
		entry.Own = strings.Contains(fields[2], VersionTrailer) || IsOwnSubject(entry.Subject)
		for fields = fields[5:]; len(fields) > 0 && fields[0] != ""; fields = fields[1:] {
			entry.Paths = append(entry.Paths, strings.TrimPrefix(fields[0], "\n"))
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
