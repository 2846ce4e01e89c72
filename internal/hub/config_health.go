package hub

import "errors"

// Health holds the thresholds of `hubsync doctor`.
type Health struct {
	QuietDays int `yaml:"quiet_days"`  // without a record or a push, before a source counts as quiet
	MinFreeMB int `yaml:"min_free_mb"` // on the disks of the hub and the archive
}

func defaultHealth() Health { return Health{QuietDays: 7, MinFreeMB: 1000} }

func (h Health) validate() error {
	if h.QuietDays < 1 || h.MinFreeMB < 0 {
		return errors.New("health: quiet_days must be at least 1, and min_free_mb must not be negative")
	}
	return nil
}
