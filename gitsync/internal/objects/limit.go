package objects

import "hubsync/internal/base/files"

// MaxBytes is the most that is read of an object or a working file.
// It leaves a file that has just outgrown publishing room to merge.
const MaxBytes = 64 << 20

// ErrTooLarge is the error for content over MaxBytes.
var ErrTooLarge error = files.TooLarge{Limit: MaxBytes}
