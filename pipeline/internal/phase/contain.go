package phase

import "fmt"

// Contain turns a panic in work into an error, because the report has to be written whatever happens.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bug in hubsync: %v", cause)
		}
	}()
	return work()
}
