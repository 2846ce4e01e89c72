//go:build unix

package process

import (
	"errors"
	"os"
	"syscall"
)

// A new session is a new process group that also has no /dev/tty for ssh or gpg to open.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func detached() *syscall.SysProcAttr { return ownGroup() }

func stopGroup(leader *os.Process) error {
	err := syscall.Kill(-leader.Pid, syscall.SIGTERM)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
