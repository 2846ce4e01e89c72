package toolcall

import (
	"encoding/json"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// Step is End and Reduce in one, for callers that have not moved to those.
func (c Call) Step(at hubpath.Place, class, errorText string) (records.Step, []string) {
	outcome := Outcome(class)
	if IsFailure(class) {
		outcome = Failed
	}
	ended := c.End(outcome, func() string { return errorText })
	if errorText == "" {
		ended.Class, ended.At = class, heaviest(ended.Commands, class)
	}
	return ended.Reduce(at)
}

// Pack returns the call's commands and mistake for mistake.Unpack.
func (c Call) Pack() string {
	if len(c.Commands) == 0 && c.Mistake == (Mistake{}) {
		return ""
	}
	c.Command = ""
	packed, _ := json.Marshal(c)
	return string(packed)
}
