//go:build unix

package process

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// A new session is a new process group that also has no /dev/tty for ssh or gpg to open.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func detached() *syscall.SysProcAttr { return ownGroup() }

// keepOpenFilesFromChildren marks the descriptors that this process inherited. Go marks only those it opens itself.
func keepOpenFilesFromChildren() {
	// Not every system lists them in /dev/fd, so the range that shells use is marked unseen.
	const firstExtra, usualLast = 3, 255
	for descriptor := firstExtra; descriptor <= usualLast; descriptor++ {
		syscall.CloseOnExec(descriptor)
	}
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > usualLast {
			syscall.CloseOnExec(descriptor)
		}
	}
}

func stopGroup(leader *os.Process) error {
	err := syscall.Kill(-leader.Pid, syscall.SIGTERM)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
