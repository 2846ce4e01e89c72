package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/session/transcript"
)

// mainTranscript returns the part from the session's own transcript, else from a subagent's, or else nil.
func (input *sessionInput) mainTranscript() *part {
	if len(input.transcripts) == 0 {
		return nil
	}
	return input.transcripts[max(0, slices.IndexFunc(input.transcripts, func(p *part) bool { return p.Subagent == "" }))]
}

// dropCopiedEvents takes from each fork the events that it copied from another session. A fork starts at the same
// time as its original. Where neither names the other, the one that ended first is taken to be the original.
func dropCopiedEvents(inputs []*sessionInput) {
	inputs = pie.Filter(inputs, func(input *sessionInput) bool { return len(input.transcripts) > 0 })
	slices.SortFunc(inputs, func(first, second *sessionInput) int {
		a, b := first.mainTranscript(), second.mainTranscript()
		forksLast := min(len(a.Parent), 1) - min(len(b.Parent), 1)
		return cmp.Or(forksLast, a.Start.Compare(b.Start), a.End.Compare(b.End), strings.Compare(a.ID, b.ID))
	})
	spendOnce(inputs)
	total := 0
	for _, input := range inputs {
		total += countEvents(input.transcripts)
	}
	owners := make(map[transcript.Key]*sessionInput, total)
	for _, input := range inputs {
		for _, p := range input.transcripts {
			p.events = slices.DeleteFunc(p.events, func(e event) bool {
				owner, isOwned := owners[e.key]
				if !isOwned {
					owners[e.key] = input
				}
				return isOwned && owner != input
			})
		}
	}
}

// eventsOf returns each event of the parts once, in order and up to now. A file may be there several times: live,
// in the archive, and as an earlier version. Of the copies of a call, the one that knows how it ended counts.
func eventsOf(parts []*part, now time.Time) []event {
	total := countEvents(parts)
	events, places := make([]event, 0, total), make(map[transcript.Key]int, total)
	for _, p := range parts {
		for _, e := range p.events {
			i, seen := places[e.key]
			switch at, _ := e.at(); {
			case at.After(now):
			case !seen:
				places[e.key] = len(events)
				events = append(events, e)
			case events[i].unanswered, e.failed() && !events[i].failed():
				events[i] = e
			}
		}
	}
	slices.SortStableFunc(events, func(a, b event) int {
		aTime, aSource := a.at()
		bTime, bSource := b.at()
		// Calls that were made together get their results in any order.
		if aTime.Equal(bTime) && aSource.File == bSource.File {
			return aSource.Line - bSource.Line
		}
		return aTime.Compare(bTime)
	})
	return events
}

func countEvents(parts []*part) (total int) {
	for _, p := range parts {
		total += len(p.events)
	}
	return total
}

func (e event) failed() bool { return e.step != nil && e.step.Failed != "" }
