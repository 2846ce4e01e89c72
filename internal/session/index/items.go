package index

import (
	"slices"
	"time"
)

// mark says that a session turned to a work item.
type mark struct {
	Time    time.Time `json:"time"`
	Item    string    `json:"item"`
	Guessed bool      `json:"guessed,omitempty"` // a tool call named it, and neither a person nor a hook

	endsTurn bool // it comes from a turn's record, and so speaks of the time before it
}

// items returns the work items of a session, oldest first.
func (d *db) items(session string) []mark {
	const query = "SELECT time, item, guessed, turn FROM marks WHERE session = ? ORDER BY time, turn"
	return activeItems(d.marks(query, session))
}

func (d *db) marks(query, session string) (marks []mark) {
	for row := range d.rows(query, session) {
		marks = append(marks, mark{timeIn(row, 0), row.ColumnText(1), row.ColumnBool(2), row.ColumnBool(3)})
	}
	return marks
}

// activeItems settles what the marks say. A turn's record overrules what was named during that turn.
// A guess counts only if nothing better is known, and then only the first.
func activeItems(marks []mark) []mark {
	var known, guessed []mark
	var turnStart time.Time
	for _, m := range marks {
		switch {
		case m.Item == "":
		case m.Guessed:
			guessed = append(guessed, m)
		case !m.endsTurn:
			known = append(known, m)
		case len(known) == 0 || known[len(known)-1].Item != m.Item:
			known = slices.DeleteFunc(known, func(earlier mark) bool { return !earlier.Time.Before(turnStart) })
			known = append(known, mark{Time: turnStart, Item: m.Item})
		}
		if m.endsTurn {
			// Records have whole seconds.
			turnStart = m.Time.Add(time.Second)
		}
	}
	if len(known) > 0 {
		return known
	}
	return guessed[:min(len(guessed), 1)]
}

// ItemAt returns the work item that the session was on at a time, or "". What led up to the first counts for that.
func (l *Ledger) ItemAt(at time.Time) (item string) {
	for i, m := range l.Items {
		if i == 0 || !m.Time.After(at) {
			item = m.Item
		}
	}
	return item
}
