//go:build unix

package schedule

// LeaveConsole does nothing here, since no scheduler but Windows' gives a job a window.
func LeaveConsole() {}
