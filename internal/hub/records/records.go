// Package records defines what sessions write to JSONL files, and reads such files tolerantly.
package records

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Version is the format of the records that this build writes. Other programs' records have none.
const Version = 1

// NewID returns a random id, which keeps two records of the same event distinct.
func NewID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// ID returns an id that depends only on the parts, so that work which is done again makes the same record.
func ID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
