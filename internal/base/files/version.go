package files

import (
	"errors"
	"fmt"

	"hubsync/internal/base/hint"
)

// ErrNewer is what CheckVersion's errors are, for errors.Is.
var ErrNewer = errors.New("written by a newer hubsync")

// CheckVersion fails for something that a later release stored. The caller must then leave it alone.
func CheckVersion(what string, found, supported int) error {
	if found <= supported {
		return nil
	}
	err := fmt.Errorf("%s has version %d, and this hubsync reads version %d: it was %w", what, found, supported, ErrNewer)
	return hint.With(err, "upgrade hubsync")
}
