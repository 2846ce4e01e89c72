package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/retention"
)

const (
	historyVersion = 1

	day = 24 * time.Hour
	// Without a success for warnAfter, a machine is overdue, unless its transcripts have more than safeMargin left.
	warnAfter  = 7 * day
	safeMargin = 23 * day
)

// history is a machine's status.json.
type history struct {
	Version     int        `json:"version"`
	LastAttempt *time.Time `json:"last_attempt"`
	LastSuccess *time.Time `json:"last_success"`
	Error       string     `json:"error,omitempty"`
	Next        string     `json:"next,omitempty"`

	LastPush *time.Time `json:"last_push,omitempty"`
	Since    *time.Time `json:"since,omitempty"`     // when the archive first knew of the machine
	KeepDays int        `json:"keep_days,omitempty"` // how long its agents keep a transcript
}

func historyPath(archive, machine string) string {
	return filepath.Join(archive, store.Bookkeeping, machine, "status.json")
}

func loadHistory(archive, machine string) (history, error) {
	path := historyPath(archive, machine)
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return history{}, nil
	} else if err != nil {
		return history{}, err
	}
	var past history
	err = json.Unmarshal(text.Clean(raw), &past)
	if err := files.CheckVersion(path, past.Version, historyVersion); err != nil {
		return history{}, err
	}
	if err != nil {
		return history{
			LastAttempt: past.LastAttempt,
			Error:       path + " is damaged",
			Next:        "run `hubsync archive pull`, which writes it again",
		}, nil
	}
	return past, nil
}

// attempted notes how an attempt that began at start has ended.
func (p *history) attempted(start time.Time, failure error) {
	p.LastAttempt = &start
	p.Error, p.Next = "", hint.Next(failure)
	if failure == nil {
		p.LastSuccess = &start
	} else {
		p.Error = failure.Error()
	}
}

func (p *history) save(archive, machine string) error {
	p.Version = historyVersion
	raw, err := json.Marshal(p)
	if err != nil {
		return err
	}
	path := historyPath(archive, machine)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, append(raw, '\n'), 0o600)
}

// whySkipped returns nil for a machine that is pulled from, or that pushes.
func (p *history) whySkipped(m host) error {
	if p.LastPush != nil {
		return m.leftOut()
	}
	return m.cannotPull()
}

func (p *history) keepDays() int { return cmp.Or(p.KeepDays, retention.DefaultDays) }

func (p *history) pushedLately(now time.Time) bool {
	return p.LastPush != nil && now.Sub(*p.LastPush) < warnAfter && !p.expiring(now)
}

// expiring reports whether transcripts that were written since the last success are at risk.
func (p *history) expiring(now time.Time) bool {
	since := cmp.Or(p.LastSuccess, p.Since)
	return since != nil && retention.AtRisk(now, *since, p.keepDays())
}

// expiryWarning returns nil while a machine's transcripts are in no danger.
func (p *history) expiryWarning(m host, now time.Time) *hint.Notice {
	next := "run `hubsync archive push` there, or have its agents keep transcripts for longer"
	if m.cannotPull() == nil {
		next = fmt.Sprintf("run `hubsync archive pull %s` while it is reachable, or %s", m.name, next)
	}
	if p.LastSuccess == nil {
		return &hint.Notice{Next: next, Message: fmt.Sprintf(
			"%s has never been archived, and its transcripts expire after %s", m.name, text.Count(p.keepDays(), "day"))}
	}
	gap, expiry := now.Sub(*p.LastSuccess), retention.Expiry(*p.LastSuccess, p.keepDays())
	overdue := gap >= warnAfter && expiry.Sub(now) <= safeMargin
	if !overdue && !p.expiring(now) {
		return nil
	}
	risk := "start to expire on"
	if now.After(expiry) {
		risk = "have been expiring since"
	}
	return &hint.Notice{Next: next, Message: fmt.Sprintf("%s was last archived %s ago, and its newer transcripts %s %s",
		m.name, text.Count(int(gap/day), "day"), risk, expiry.Format(time.DateOnly))}
}
