// Package files reads, writes and locks files safely: whole or not at all, within a limit, and with a version.
// It also compares paths as any machine of the fleet spells them.
package files
