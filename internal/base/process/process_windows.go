package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}

// On Windows, Go passes on only the handles that it is asked to.
func keepOpenFilesFromChildren() {}

// Windows has no SIGTERM for a process without a console.
func stopGroup(leader *os.Process) error { return leader.Kill() }
