package archive

import (
	"fmt"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// Status is what the archive remembers about a machine.
type Status struct {
	Machine     string       `json:"machine"`
	Skipped     string       `json:"skipped,omitempty"` // why it is not archived at all
	LastAttempt *time.Time   `json:"last_attempt"`
	LastSuccess *time.Time   `json:"last_success"`
	LastPush    *time.Time   `json:"last_push,omitempty"` // when it last sent its sessions itself
	Error       string       `json:"error,omitempty"`     // of the last attempt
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
		status := Status{
			Machine: machine.Name, LastAttempt: past.LastAttempt, LastSuccess: past.LastSuccess, LastPush: past.LastPush,
		}
		m := hostOf(h, machine)
		if why := past.whySkipped(m); why != nil {
			status.Skipped, status.Next = why.Error(), hint.Next(why)
		} else if past.LastAttempt != nil {
			status.Error, status.Next = past.Error, past.Next
			status.Warning = past.expiryWarning(m, h.Now())
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// AtRisk returns an error that names the machines whose transcripts are about to expire unarchived, or nil.
func AtRisk(hosts []HostResult) error {
	var names []string
	for _, host := range hosts {
		if host.Expiring {
			names = append(names, host.Machine)
		}
	}
	if names == nil {
		return nil
	}
	return hint.With(fmt.Errorf("the transcripts of %s will expire unarchived", text.List(names, len(names))),
		"run `hubsync archive push` there, or `hubsync archive pull` here while it is on; `hubsync machine retire` "+
			"takes a machine out of the fleet")
}
