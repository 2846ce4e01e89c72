package hub

import (
	"errors"
	"fmt"
	"time"
)

// The values of sync.transport.
const (
	TransportAuto = "auto" // the built-in transport wherever it can serve
	TransportGit  = "git"  // always git fetch and git push
)

// Sync configures push and pull.
type Sync struct {
	Transport string        `yaml:"transport"`
	Timeout   time.Duration `yaml:"timeout"`   // for each network step
	RetryFor  time.Duration `yaml:"retry_for"` // while other machines keep pushing first
	LockWait  time.Duration `yaml:"lock_wait"` // for someone else's index.lock
}

func defaultSync() Sync {
	return Sync{Transport: TransportAuto, Timeout: 45 * time.Second, RetryFor: 3 * time.Minute, LockWait: 5 * time.Second}
}

func (s Sync) validate() error {
	switch {
	case s.Transport != TransportAuto && s.Transport != TransportGit:
		return fmt.Errorf("sync.transport is %q, which is neither %s nor %s", s.Transport, TransportAuto, TransportGit)
	case s.Timeout <= 0:
		return errors.New("sync.timeout must be more than zero")
	case min(s.RetryFor, s.LockWait) < 0 || max(s.Timeout, s.RetryFor, s.LockWait) > 24*time.Hour:
		return errors.New("sync.timeout, sync.retry_for and sync.lock_wait must be between 0s and 24h")
	}
	return nil
}
