package hub

import (
	"errors"
	"fmt"
)

// The values of sync.transport.
const (
	TransportAuto = "auto" // the built-in transport wherever it can serve
	TransportGit  = "git"  // always git fetch and git push
)

// Sync configures push and pull.
type Sync struct {
	Transport       string `yaml:"transport"`
	TimeoutSeconds  int    `yaml:"timeout_seconds"`   // for each network step
	RetrySeconds    int    `yaml:"retry_seconds"`     // while other machines keep pushing first
	LockWaitSeconds int    `yaml:"lock_wait_seconds"` // for someone else's index.lock
}

func defaultSync() Sync {
	return Sync{Transport: TransportAuto, TimeoutSeconds: 45, RetrySeconds: 180, LockWaitSeconds: 5}
}

func (s Sync) validate() error {
	const day = 24 * 60 * 60
	switch {
	case s.Transport != TransportAuto && s.Transport != TransportGit:
		return fmt.Errorf("sync.transport is %q, which is neither %s nor %s", s.Transport, TransportAuto, TransportGit)
	case s.TimeoutSeconds < 1 || s.TimeoutSeconds > day:
		return fmt.Errorf("sync.timeout_seconds is %d, and must be between 1 and %d", s.TimeoutSeconds, day)
	case min(s.RetrySeconds, s.LockWaitSeconds) < 0 || max(s.RetrySeconds, s.LockWaitSeconds) > day:
		return errors.New("sync.retry_seconds and sync.lock_wait_seconds must be between 0 and a day")
	}
	return nil
}
