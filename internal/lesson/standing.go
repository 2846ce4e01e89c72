package lesson

import (
	"fmt"

	"hubsync/internal/base/text"
)

// Standing says in a word what becomes of a lesson: dropped, told, applied or spare.
func (e Entry) Standing() string {
	switch {
	case e.Dropped:
		return "dropped"
	case e.Brief:
		return "told"
	case e.Applied != "":
		return "applied"
	}
	return "spare"
}

// Grounds says where a lesson comes from, and what else is to be known about it.
func (b *Book) Grounds(e Entry) []string {
	machines := text.List(e.Machines, 3)
	grounds := []string{"written on " + machines}
	if e.Origin == OriginLearned {
		grounds[0] = "learned from " + text.Count(e.Sessions, "session") + " on " + machines
	}
	if e.Forbid != "" {
		stopped := text.Count(e.Refused, "call")
		grounds = append(grounds, fmt.Sprintf("forbids `%s`, and has stopped %s here", e.Forbid, stopped))
	}
	switch {
	case e.Dropped, e.Brief:
	case e.Applied != "":
		grounds = append(grounds, "now in "+e.Applied)
	case e.Origin == OriginLearned:
		grounds = append(grounds, "told after such a failure, since the brief is full")
	default:
		grounds = append(grounds, "not told, since the brief is full")
	}
	if e.ThisMachine {
		grounds = append(grounds, "only on this machine")
	} else if whyStays := b.WhyStays(e); whyStays != "" {
		grounds = append(grounds, "stays here, since "+whyStays)
	}
	return grounds
}
