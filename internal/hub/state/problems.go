package state

import (
	"fmt"
	"time"

	"hubsync/internal/base/hint"
)

// Problems says whether pushes are failing, and whether the checkout cannot settle.
func (s SyncStatus) Problems() (problems []hint.Notice) {
	if s.Failure != nil {
		problems = append(problems, hint.Notice{
			Message: fmt.Sprintf("pushes have been failing since %s: %s", s.FailingSince.Format(time.DateOnly),
				s.Failure.Message),
			Next: s.Failure.Next,
		})
	}
	if s.Dropped != nil {
		problems = append(problems, *s.Dropped)
	}
	if s.Blocked != nil {
		problems = append(problems, *s.Blocked)
	}
	return problems
}
