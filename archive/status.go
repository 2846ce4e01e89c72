package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hubsync/archive/internal/store"
	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

const (
	historyVersion = 1

	day = 24 * time.Hour
	// retention is how long Claude Code keeps a transcript by default.
	retention = 30 * day
	warnAfter = 7 * day
)

// Status is what the archive remembers about a machine.
type Status struct {
	Machine     string       `json:"machine"`
	Skipped     string       `json:"skipped,omitempty"` // why it is not archived at all
	LastAttempt *time.Time   `json:"last_attempt"`
	LastSuccess *time.Time   `json:"last_success"`
	Error       string       `json:"error,omitempty"` // of the last attempt
	Next        string       `json:"next,omitempty"`
	Warning     *hint.Notice `json:"warning,omitempty"` // its transcripts are at risk
}

// Statuses returns every machine's status, without using the network.
func Statuses(h *hub.Hub) ([]Status, error) {
	dir, err := locate(h)
	if err != nil {
		return nil, err
	}
	statuses := []Status{}
	for _, machine := range h.Config.Fleet() {
		past, err := loadHistory(dir, machine.Name)
		if err != nil {
			return nil, err
		}
		status := Status{Machine: machine.Name, LastAttempt: past.LastAttempt, LastSuccess: past.LastSuccess}
		if why := hostOf(h, machine).notArchived(); why != nil {
			status.Skipped, status.Next = why.Error(), hint.Next(why)
		} else if past.LastAttempt != nil {
			status.Error, status.Next, status.Warning = past.Error, past.Next, past.expiryWarning(machine.Name, h.Now())
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// history is a machine's status.json.
type history struct {
	Version     int        `json:"version"`
	LastAttempt *time.Time `json:"last_attempt"`
	LastSuccess *time.Time `json:"last_success"`
	Error       string     `json:"error,omitempty"`
	Next        string     `json:"next,omitempty"`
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
	if past.Version > historyVersion {
		return history{}, hint.With(
			fmt.Errorf("%s has version %d, and this hubsync reads version %d", path, past.Version, historyVersion),
			"upgrade hubsync")
	} else if err != nil {
		return history{
			LastAttempt: past.LastAttempt,
			Error:       path + " is damaged",
			Next:        "run `hubsync archive pull`, which writes it again",
		}, nil
	}
	return past, nil
}

// record notes how an attempt that began at start has ended.
func (p *history) record(archive, machine string, start time.Time, failure error) error {
	start = start.Truncate(time.Second)
	*p = history{Version: historyVersion, LastAttempt: &start, LastSuccess: p.LastSuccess}
	if failure == nil {
		p.LastSuccess = &start
	} else {
		p.Error, p.Next = failure.Error(), hint.Next(failure)
	}
	raw, err := json.Marshal(p)
	if err != nil {
		return err
	}
	path := historyPath(archive, machine)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, append(raw, '\n'), 0o600)
}

// expiryWarning returns nil while a machine's transcripts are in no danger.
func (p *history) expiryWarning(machine string, now time.Time) *hint.Notice {
	next := fmt.Sprintf(
		"run `hubsync archive pull %s` while it is reachable, or raise cleanupPeriodDays in its ~/.claude/settings.json",
		machine)
	if p.LastSuccess == nil {
		return &hint.Notice{
			Message: machine + " has never been archived, and its transcripts expire after 30 days",
			Next:    next,
		}
	}
	gap, expiry := now.Sub(*p.LastSuccess), p.LastSuccess.Add(retention)
	if gap < warnAfter {
		return nil
	}
	risk := "start to expire on"
	if now.After(expiry) {
		risk = "have been expiring since"
	}
	return &hint.Notice{Next: next, Message: fmt.Sprintf("%s was last archived %s ago, and its newer transcripts %s %s",
		machine, text.Count(int(gap/day), "day"), risk, expiry.Format(time.DateOnly))}
}
