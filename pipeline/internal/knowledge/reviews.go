package knowledge

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

const reviewsDir = hub.StateDir + "/pending-reviews"

// see records a session's own count of a pattern. Its line may be repeated, so the highest count stands.
func see(tally rule.Tally[topic], about topic, session string, count int, at records.Position) {
	about.Subject = text.Line(about.Subject)
	if seen := tally[about]; seen != nil {
		count -= seen.Sessions[session]
	}
	if count > 0 {
		tally.Add(about, rule.Sighting{Session: session, Times: count, Evidence: rule.Evidence{Position: at}})
	}
}

func (h *collector) readPendingReviews() {
	files, tally, recent := filesFor(h.in, reviewsDir), rule.Tally[topic]{}, 0
	h.in.ReadFolder(files, reviewsDir, ".jsonl", func(name string, raw []byte, count *rule.Source) error {
		damage := records.Scan(name, raw, func(at records.Position, line []byte) {
			review := gjson.ParseBytes(line)
			date, dated := dateOf(review, name)
			if !dated {
				count.Damaged++
				h.in.Damaged(records.Damage{Position: at, Cause: "neither the record nor the file's name has a date"})
				return
			}
			count.Add(date, h.in.Now)
			if h.window.Holds(date) {
				recent++
				session := cmp.Or(firstOf(review, "session", "session_id").String(), date.UTC().Format(time.DateOnly))
				about, times := h.readReview(review)
				see(tally, about, session, times, at)
			}
		})
		h.in.Damaged(damage...)
		count.Damaged += len(damage)
		return nil
	})
	h.noteSource(reviewsDir, recent)
	for _, p := range tallied(tally) {
		h.offer(p)
	}
}

func dateOf(record gjson.Result, file string) (time.Time, bool) {
	if date, err := records.ParseTime(record.Get("timestamp").String()); err == nil {
		return date, true
	}
	return records.DateInName(file)
}

// readReview returns what a review is about, and how often its session saw that. It is 0 times if there is nothing.
func (h *collector) readReview(review gjson.Result) (_ topic, times int) {
	preview := firstOf(review, "content_preview", "context_preview").String()
	switch review.Get("signal").String() {
	case "error_pattern":
		if class := habits.ErrorClass(review.Get("error_preview").String()); class != "" {
			return topic{recurringError, review.Get("tool").String(), class}, 1
		}
	case "skill_candidate":
		h.skillSignals++
		steps := sequenceOf(review.Get("tool_sequence"))
		return topic{Kind: workflow, Subject: steps}, max(1, int(review.Get("occurrences").Int()))
	case "gap_candidate":
		h.skillSignals++
		return topic{Kind: gap, Subject: preview}, 1
	case "insight", "memory_candidate":
		return topic{Kind: remark, Subject: preview}, 1
	}
	return topic{}, 0
}
