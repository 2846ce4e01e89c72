package schedule

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const (
	nightlyHour = 22
	logName     = "schedule.log"
	catchUpFlag = "--catch-up"
)

// Job is what a machine should run unattended.
type Job struct {
	Nightly bool     `json:"nightly"` // the primary's run; otherwise the hourly catch-up
	When    string   `json:"when"`
	Command []string `json:"command"` // starts with an absolute path
	Log     string   `json:"log"`

	minute int
	env    []string // NAME=value pairs that a crontab's line carries itself
}

// JobsFor returns this machine's jobs: the nightly if it is the primary, and the hourly catch-up.
func JobsFor(h *hub.Hub) ([]Job, error) {
	program, err := stableExecutable()
	if err != nil {
		return nil, err
	}
	job := func(command ...string) Job {
		return Job{
			Command: append([]string{program, "-C", h.MainRoot, "--log", LogFile(h)}, command...),
			Log:     LogFile(h),
			env:     leastEnvironment(h, program),
		}
	}
	// Machines get different minutes, all late in the hour so that the nightly has fresh records.
	hourly := job("push", "--state-only", catchUpFlag)
	hourly.minute = 30 + int(sha256.Sum256([]byte(h.Machine.Name))[0])%25
	hourly.When = fmt.Sprintf("every hour at :%02d", hourly.minute)
	if !h.IsPrimary() {
		return []Job{hourly}, nil
	}
	nightly := job("nightly")
	nightly.Nightly, nightly.When = true, fmt.Sprintf("every day at %d:00", nightlyHour)
	return []Job{nightly, hourly}, nil
}

// LastNightlyDue returns the latest time, up to now, at which the nightly should have begun.
func LastNightlyDue(now time.Time) time.Time {
	due := time.Date(now.Year(), now.Month(), now.Day(), nightlyHour, 0, 0, 0, now.Location())
	if due.After(now) {
		return due.AddDate(0, 0, -1)
	}
	return due
}

// LogFile is where scheduled runs write.
func LogFile(h *hub.Hub) string { return h.SharedPrivate(logName) }

// IsJobsLog reports whether a run that logs to the file is a scheduled one, whose saved environment lies beside it.
func IsJobsLog(file string) bool {
	return filepath.Base(file) == logName && filepath.Base(filepath.Dir(file)) == "hubsync"
}

// label tells the entries of the hub at root from those of other hubs on the machine.
func label(root string) string {
	sum := sha256.Sum256([]byte(root))
	return "hubsync-" + hex.EncodeToString(sum[:4])
}

// entryNames are the names of a hub's entries, in the order of its jobs, for schedulers that name each.
func entryNames(label string) []string { return []string{label, label + "-hourly"} }

// stableExecutable prefers the name on the PATH, which a package manager's symlink keeps valid across upgrades.
func stableExecutable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find hubsync's own path: %w", err)
	}
	onPath, err := exec.LookPath("hubsync")
	if err == nil && filepath.IsAbs(onPath) && files.Same(self, onPath) {
		return onPath, nil
	}
	return self, nil
}
