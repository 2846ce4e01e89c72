// Package records defines what sessions write to JSONL files, and reads such files tolerantly.
package records

import (
	"crypto/rand"
	"encoding/hex"
)

// Version is the format of the records that this build writes. Other programs' records have none.
const Version = 1

// NewID returns a random id, which keeps two records of the same event distinct.
func NewID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
