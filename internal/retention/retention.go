// Package retention tells a machine that Claude Code will delete transcripts of its own which no archive has.
//
// It keeps one small record for each user: when the machine was last archived, and where its agents keep sessions.
package retention

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/project"
	"hubsync/internal/text"
	"hubsync/internal/transcript"
)

const (
	day = 24 * time.Hour
	// mostNotice is the earliest that a warning comes before a transcript is deleted.
	mostNotice = 20 * day
	// A transcript that is still there this long after its time is not being cleaned up.
	longOverdue = 365 * day
)

// Expiry returns when a transcript that was last written at this time is deleted.
func Expiry(written time.Time, keepDays int) time.Time { return written.AddDate(0, 0, keepDays) }

// AtRisk reports whether a transcript has used up a third of its time, and has at most 20 days left.
func AtRisk(now, written time.Time, keepDays int) bool {
	return Expiry(written, keepDays).Sub(now) <= min(mostNotice, time.Duration(keepDays)*day/3*2)
}

// AtSessionStart is Warning for the hook, which alone is sure to run in the agent's environment.
// So it also notes where that puts the sessions, for runs that are scheduled or come over SSH.
func AtSessionStart(h *hub.Hub) *hint.Notice {
	// The archive tries the same, and reports a failure.
	_ = RememberFolders(h.Env)
	return Warning(h)
}

// Warning returns nil unless transcripts of this machine are at risk. While all is well it reads a few small files.
func Warning(h *hub.Hub) *hint.Notice {
	archivesNothing := h.Machine.Sessions != nil && len(h.Machine.Sessions)+len(h.Machine.ExtraSessions) == 0
	if !h.Configured || archivesNothing {
		return nil
	}
	// Without the record, the reports still tell.
	own, _ := read(h.Env)
	days := Days(h)
	if !AtRisk(h.Now(), own.Archived, days) {
		return nil
	}
	oldest := oldestAtRisk(h, own.Covers, days)
	if oldest.IsZero() {
		return nil
	}
	// A primary that pulls over SFTP leaves no trace here, but says so in its report.
	if reported := reportedSuccess(h); reported.After(own.Archived) {
		own.Archived = reported
		_ = NoteArchived(h.Env, reported, reported) // it only saves the next look
		if !AtRisk(h.Now(), reported, days) {
			return nil
		}
		oldest = oldestAtRisk(h, reported, days)
	}
	if oldest.IsZero() {
		return nil
	}
	return notice(h, own, oldest, days)
}

func notice(h *hub.Hub, own record, oldest time.Time, days int) *hint.Notice {
	since := "has never been archived"
	if !own.Archived.IsZero() {
		since = "was last archived " + text.Ago(h.Now(), own.Archived)
	}
	risk, expiry := "start to expire on", Expiry(oldest, days)
	if h.Now().After(expiry) {
		risk = "have been expiring since"
	}
	message := fmt.Sprintf("this machine %s, and its transcripts %s %s (cleanupPeriodDays is %d)",
		since, risk, expiry.In(h.Now().Location()).Format(time.DateOnly), days)
	command := "`hubsync archive push`"
	if h.IsPrimary() {
		command = "`hubsync archive pull`"
	}
	return &hint.Notice{
		Message: message,
		Next:    fmt.Sprintf("run %s, or raise cleanupPeriodDays in %s", command, userSettings(h.Env)),
	}
}

// oldestAtRisk returns the time of the oldest transcript that is at risk and was written after covered, or zero.
func oldestAtRisk(h *hub.Hub, covered time.Time, days int) time.Time {
	type candidate struct {
		projects fs.FS
		name     string
		written  time.Time
	}
	var atRisk []candidate
	now := h.Now()
	for _, dir := range append(MovedFolders(h.Env)[claudeFolder], filepath.Join(h.Home, ".claude", "projects")) {
		projects := os.DirFS(dir)
		// A folder that cannot be read is the archive's to report.
		names, _ := fs.Glob(projects, "*/*.jsonl")
		for _, name := range names {
			info, err := fs.Stat(projects, name)
			if err != nil {
				continue
			}
			written := info.ModTime()
			if written.After(covered) && AtRisk(now, written, days) && now.Sub(Expiry(written, days)) < longOverdue {
				atRisk = append(atRisk, candidate{projects, name, written})
			}
		}
	}
	slices.SortFunc(atRisk, func(a, b candidate) int { return a.written.Compare(b.written) })
	forgotten, _ := Forgotten(h.Env)
	for _, c := range atRisk {
		if isWanted(h, c.projects, c.name, forgotten) {
			return c.written
		}
	}
	return time.Time{}
}

// isWanted reports whether the archive would take a transcript.
func isWanted(h *hub.Hub, projects fs.FS, name string, forgotten []string) bool {
	name = claudeFolder + "/" + name
	if !transcript.IsTranscript(name) {
		return false
	}
	// One that cannot be read may well be wanted.
	session, _ := transcript.Opening(context.Background(), name, func(name string) (io.ReadCloser, error) {
		return projects.Open(strings.TrimPrefix(name, claudeFolder+"/"))
	})
	return !slices.Contains(forgotten, session.ID) && !project.MatchFolder(h.Config.Archive.Exclude, session.Dir, h.Home)
}
