package schedule

import "golang.org/x/sys/windows"

// LeaveConsole closes the window that Task Scheduler opens for a job before Windows 11 24H2.
// A shell's window stays open.
func LeaveConsole() {
	// This fails for a process that has no console, which is as good.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("FreeConsole").Call()
}
