// Package hint attaches the user's next step to an error.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	next string
}

func (h hinted) Unwrap() error { return h.error }

// With returns err with the step that resolves it, or nil if err is nil.
func With(err error, next string, args ...any) error {
	if err == nil {
		return nil
	}
	return hinted{err, fmt.Sprintf(next, args...)}
}

// Next returns the outermost next step in err's chain, or "".
func Next(err error) string {
	found, _ := errors.AsType[hinted](err)
	return found.next
}

// Notice is something that was skipped, held or damaged without failing the command.
type Notice struct {
	Message string `json:"message"`
	Next    string `json:"next,omitempty"`
}

// NoticeOf turns an error that the caller can live with into a notice.
func NoticeOf(err error) Notice {
	return Notice{Message: err.Error(), Next: Next(err)}
}

// NoticesOf is NoticeOf for an error that may be nil, which gives none.
func NoticesOf(err error) []Notice {
	if err == nil {
		return nil
	}
	return []Notice{NoticeOf(err)}
}
