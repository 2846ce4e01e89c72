package learned

import (
	"cmp"
	"fmt"
	"path"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/source"
)

const reviewsDir = hub.StateDir + "/pending-reviews"

// see records a session's own count of a pattern. Its line may be repeated, so the highest count stands.
func see(counted phase.Tally[patternKey], key patternKey, session string, count int, at records.Position) {
	key.subject = text.Line(key.subject)
	if seen := counted[key]; seen != nil {
		count -= seen.Sessions[session]
	}
	if count > 0 {
		counted.Add(key, phase.Sighting{Session: session, Times: count, Evidence: phase.Evidence{Position: at}})
	}
}

func (h *harvest) readPendingReviews() {
	names, err := source.List(h.filesFor(reviewsDir), reviewsDir, ".jsonl")
	if err != nil {
		h.in.Unreadable(reviewsDir, err)
	}
	counted, recent := phase.Tally[patternKey]{}, 0
	var read phase.Source
	for _, name := range names {
		raw, _ := h.readOptional(name)
		damage := records.Scan(name, raw, func(at records.Position, line []byte) {
			review := gjson.ParseBytes(line)
			date, dated := dateOf(review, name)
			if !dated {
				read.Damaged++
				h.in.Damaged(records.Damage{Position: at, Cause: "neither the record nor the file's name has a date"})
				return
			}
			read.Records++
			if date.After(read.Newest) && !date.After(h.in.Now) {
				read.Newest = date
			}
			if h.window.Holds(date) {
				recent++
				session := cmp.Or(firstOf(review, "session", "session_id").String(), date.UTC().Format(time.DateOnly))
				h.countReview(counted, review, session, at)
			}
		})
		h.in.Damaged(damage...)
		read.Files++
		read.Damaged += len(damage)
	}
	if read.Files > 0 {
		h.in.Count(path.Base(reviewsDir), read)
	}
	if recent > 0 {
		h.sources = append(h.sources, path.Base(reviewsDir))
	}
	h.offerAll(counted, summariseReview)
}

func dateOf(record gjson.Result, file string) (time.Time, bool) {
	if date, err := records.ParseTime(record.Get("timestamp").String()); err == nil {
		return date, true
	}
	return records.DateInName(file)
}

func (h *harvest) countReview(
	counted phase.Tally[patternKey], review gjson.Result, session string, at records.Position,
) {
	preview := firstOf(review, "content_preview", "context_preview").String()
	switch review.Get("signal").String() {
	case "error_pattern":
		if class := rework.ErrorClass(review.Get("error_preview").String()); class != "" {
			see(counted, patternKey{recurringError, review.Get("tool").String(), class}, session, 1, at)
		}
	case "skill_candidate":
		h.skillSignals++
		see(counted, patternKey{kind: workflow, subject: sequenceOf(review.Get("tool_sequence"))}, session,
			max(1, int(review.Get("occurrences").Int())), at)
	case "gap_candidate":
		h.skillSignals++
		see(counted, patternKey{kind: gap, subject: preview}, session, 1, at)
	case "insight", "memory_candidate":
		see(counted, patternKey{kind: remark, subject: preview}, session, 1, at)
	}
}

func summariseReview(p *pattern) string {
	switch p.Kind {
	case recurringError:
		return fmt.Sprintf("ran into %s in %s", p.Error, text.Count(p.Count, "session"))
	case workflow:
		return "was done by hand " + text.Count(p.Count, "time")
	}
	return "came up in " + text.Count(p.Count, "session")
}
