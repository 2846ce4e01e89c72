// Package schedule keeps a hub's unattended run in cron or Windows Task Scheduler.
package schedule

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hubsync/internal/hub"
)

const nightlyHour = 22

// Job is what a machine should run unattended.
type Job struct {
	Nightly bool     `json:"nightly"` // the primary's run; otherwise the hourly catch-up push
	When    string   `json:"when"`
	Command []string `json:"command"` // starts with an absolute path
	Log     string   `json:"log"`

	minute int
	env    []string // NAME=value pairs that a bare environment lacks
}

// Entry is a job as the scheduler has it.
type Entry struct {
	Text    string `json:"text"`
	Program string `json:"program"`
	Nightly bool   `json:"nightly"`
}

// Scheduler holds at most one entry for a hub, among other people's.
type Scheduler interface {
	Install(ctx context.Context, job Job) error
	// Installed returns nil if there is no entry.
	Installed(ctx context.Context) (*Entry, error)
	Remove(ctx context.Context) error
}

// ErrUnavailable means that this machine has no scheduler.
var ErrUnavailable = errors.New("no scheduler")

// For returns this system's scheduler.
func For(h *hub.Hub) Scheduler {
	if runtime.GOOS == "windows" {
		return tasks{name: label(h)}
	}
	return cron{marker: " # " + label(h)}
}

// label tells this hub's entry from those of other hubs on the machine.
func label(h *hub.Hub) string {
	sum := sha256.Sum256([]byte(h.Root))
	return "hubsync-" + hex.EncodeToString(sum[:4])
}

// LogFile is where scheduled runs write.
func LogFile(h *hub.Hub) string { return h.Private("schedule.log") }

// JobFor returns the job for this machine's role.
func JobFor(h *hub.Hub) (Job, error) {
	program, err := stableExecutable()
	if err != nil {
		return Job{}, err
	}
	job := Job{Nightly: h.IsPrimary(), Log: LogFile(h), env: environment(h, program)}
	job.Command = []string{program, "-C", h.Root, "--log", job.Log}
	if job.Nightly {
		job.When, job.Command = fmt.Sprintf("every day at %d:00", nightlyHour), append(job.Command, "nightly")
		return job, nil
	}
	// Machines get different minutes, all late in the hour so that the nightly has fresh records.
	job.minute = 30 + int(sha256.Sum256([]byte(h.Machine.Name))[0])%25
	job.When, job.Command = fmt.Sprintf("every hour at :%02d", job.minute), append(job.Command, "push", "--state-only")
	return job, nil
}

// stableExecutable prefers the name on the PATH, which a package manager's symlink keeps valid across upgrades.
func stableExecutable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find hubsync's own path: %w", err)
	}
	if onPath, err := exec.LookPath("hubsync"); err == nil && filepath.IsAbs(onPath) {
		a, errA := os.Stat(self)
		b, errB := os.Stat(onPath)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return onPath, nil
		}
	}
	return self, nil
}

// environment gives the job a PATH with every program it may need, and the stand-ins that are set now.
func environment(h *hub.Hub, program string) []string {
	folders := []string{filepath.Dir(program)}
	for _, name := range append([]string{"git", "ssh"}, h.Config.Programs()...) {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	var path []string
	for _, folder := range append(folders, "/usr/local/bin", "/usr/bin", "/bin") {
		if !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	env := []string{"PATH=" + strings.Join(path, string(os.PathListSeparator))}
	if hostname, _ := os.Hostname(); h.Hostname != hostname {
		env = append(env, "HUBSYNC_MACHINE="+h.Hostname)
	}
	if h.SSHConfig != "" {
		env = append(env, "HUBSYNC_SSH_CONFIG="+h.SSHConfig)
	}
	return env
}
