package retention

import "testing"

// MoveManagedSettings gives one test a folder that stands in for the system's.
func MoveManagedSettings(t *testing.T) string {
	system := managedDir
	t.Cleanup(func() { managedDir = system })
	managedDir = t.TempDir()
	return managedDir
}
