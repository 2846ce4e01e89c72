// Package retention tells a machine that an agent will delete transcripts of its own which no archive has.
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
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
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

// Warning returns nil unless transcripts of this machine are at risk, or the primary is too old to copy them.
// Soon after a copy it reads one small file.
func Warning(h *hub.Hub) *hint.Notice {
	archivesNothing := h.Machine.Sessions != nil && len(h.Machine.Sessions)+len(h.Machine.ExtraSessions) == 0
	// Without the record, the reports still tell.
	own, _ := read(h.Env)
	switch {
	case !h.Configured || h.IsGuest() || archivesNothing:
		return nil
	case !own.OlderCaller.IsZero() && !h.IsPrimary():
		return &hint.Notice{
			Message: fmt.Sprintf("this machine is not being archived, because the hubsync on %s was too old when it called %s",
				h.Config.Primary, text.Ago(h.Now(), own.OlderCaller)),
			Next: fmt.Sprintf("upgrade hubsync on %s, and run `hubsync archive pull` there", h.Config.Primary),
		}
	case !AtRisk(h.Now(), own.Archived, 1):
		return nil
	}
	first, found := firstToExpire(h, own)
	if !found {
		return nil
	}
	// A primary that pulls over SFTP leaves no trace here, but says so in its report.
	if reported := reportedSuccess(h); reported.After(own.Archived) {
		own.Archived, own.Covers = reported, reported
		_ = NoteArchived(h.Env, reported, reported) // it only saves the next look
		if first, found = firstToExpire(h, own); !found {
			return nil
		}
	}
	return notice(h, own, first)
}

// loss is the deletion of a transcript that no archive has.
type loss struct {
	at    time.Time
	agent *transcript.Agent
	period
}

func notice(h *hub.Hub, own record, first loss) *hint.Notice {
	since := "has never been archived"
	if !own.Archived.IsZero() {
		since = "was last archived " + text.Ago(h.Now(), own.Archived)
	}
	risk := "start to expire on"
	if h.Now().After(first.at) {
		risk = "have been expiring since"
	}
	setting := first.agent.Retention.Setting
	reason := fmt.Sprintf("%s is %d", setting, first.days)
	if !first.agent.Usual {
		reason = fmt.Sprintf("%s keeps them for %s", first.agent.Title, text.Count(first.days, "day"))
	}
	message := fmt.Sprintf("this machine %s, and its transcripts %s %s (%s)",
		since, risk, first.at.In(h.Now().Location()).Format(time.DateOnly), reason)
	command := "`hubsync archive push`"
	if h.IsPrimary() {
		command = "`hubsync archive pull`"
	}
	return &hint.Notice{Message: message, Next: fmt.Sprintf("run %s, or raise %s in %s", command, setting, first.file)}
}

// firstToExpire looks among the transcripts that are at risk, that the archive lacks and that it would take.
func firstToExpire(h *hub.Hub, own record) (first loss, found bool) {
	now, gate := h.Now(), project.NewGate(h.Env, h)
	for _, agent := range transcript.Agents() {
		if agent.Retention.Days == 0 {
			continue
		}
		files := transcriptsOf(h.Env, agent)
		kept := periodOf(h, agent, files)
		if !AtRisk(now, own.Archived, kept.days) {
			continue
		}
		for _, file := range files {
			info, err := os.Stat(filepath.Join(file.dir, file.name))
			if err != nil {
				continue
			}
			written := info.ModTime()
			expiry := Expiry(written, kept.days)
			isAtRisk := written.After(own.Covers) && AtRisk(now, written, kept.days) && now.Sub(expiry) < longOverdue
			if !isAtRisk || found && !expiry.Before(first.at) {
				continue
			}
			// ToUser, since a session that only waits for consent to a new primary is at risk too.
			if s := file.opening(); gate.Allows(project.Session{ID: s.ID, Dir: s.Dir}, project.ToUser) {
				first, found = loss{expiry, agent, kept}, true
			}
		}
	}
	return first, found
}

// ownFile is the transcript of a session on this machine.
type ownFile struct {
	folder string // its folder's name in the archive
	dir    string // that folder here
	name   string // below it, with forward slashes
}

// transcriptsOf lists an agent's sessions, without their subagents. What cannot be read is the archive's to report.
func transcriptsOf(env hub.Env, agent *transcript.Agent) (files []ownFile) {
	folder := agent.Folders[0]
	for _, dir := range append(MovedFolders(env)[folder.Name], folder.Path(hub.Env{Home: env.Home})) {
		names, _ := fs.Glob(os.DirFS(dir), agent.Retention.Files)
		for _, name := range names {
			if transcript.IsTranscript(folder.Name + "/" + name) {
				files = append(files, ownFile{folder.Name, dir, name})
			}
		}
	}
	return files
}

// opening returns as much of the session's id and folder as can be read.
func (f ownFile) opening() transcript.Session {
	session, _ := transcript.Opening(context.Background(), f.folder+"/"+f.name, func(name string) (io.ReadCloser, error) {
		return os.Open(filepath.Join(f.dir, strings.TrimPrefix(name, f.folder)))
	})
	return session
}
