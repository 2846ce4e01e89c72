package index

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"hubsync/internal/transcript"
)

// Ledger is what one session's replies consumed. It has no text, and can be stored or sent as JSON.
type Ledger struct {
	Session  string    `json:"session"`
	Agent    string    `json:"agent"`
	Machine  string    `json:"machine"`
	Dir      string    `json:"dir,omitempty"`
	Remote   string    `json:"remote,omitempty"`
	Recorded string    `json:"recorded,omitempty"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Written  time.Time `json:"written"`
	Items    []mark    `json:"items,omitempty"` // oldest first
	Packed   []byte    `json:"replies"`
}

// mark says that a session turned to a work item.
type mark struct {
	Time    time.Time `json:"time"`
	Item    string    `json:"item"`
	Guessed bool      `json:"guessed,omitempty"` // a tool call named it, and neither a person nor a hook
}

// Reply is one request to a model.
type Reply struct {
	transcript.Usage
	Key    transcript.Key
	Time   time.Time
	Origin string // the session that it was copied from, where that is recorded
}

// Ledgers returns that of each session, and those of sessions that their agent has cleaned up since they were indexed.
func (v *View) Ledgers() (ledgers []*Ledger) {
	for _, s := range v.Sessions() {
		ledger := &Ledger{
			Session: s.ID, Agent: s.Agent, Machine: s.Machine, Dir: s.Dir, Remote: s.Remote, Recorded: s.Recorded,
			Start: s.Start, End: s.End, Written: s.Written, Items: v.items(s.ID),
		}
		for _, file := range s.Files {
			ledger.Packed = v.appendReplies(ledger.Packed, file.id)
		}
		ledgers = append(ledgers, ledger)
	}
	return append(ledgers, v.expired()...)
}

func (v *View) appendReplies(packed []byte, file int64) []byte {
	for row := range v.rows("SELECT packed FROM replies WHERE file = ?", file) {
		packed = append(packed, row.ColumnRawBlob(0)...)
	}
	return packed
}

// items returns a session's work items. A guess counts only if nothing better is known, and then only the first.
func (v *View) items(session string) (marks []mark) {
	const query = "SELECT time, item, guessed FROM marks WHERE session = ? AND item != '' ORDER BY time"
	for row := range v.rows(query, session) {
		marks = append(marks, mark{timeIn(row, 0), row.ColumnText(1), row.ColumnBool(2)})
	}
	if slices.ContainsFunc(marks, func(m mark) bool { return !m.Guessed }) {
		return slices.DeleteFunc(marks, func(m mark) bool { return m.Guessed })
	}
	return marks[:min(len(marks), 1)]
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

// Replies yields each reply of the ledgers once, with the ledger of the session that made it.
// Forks, copies and other machines repeat a reply, and so do the rows that tell of it while it is being written.
func Replies(ledgers []*Ledger) iter.Seq2[*Ledger, *Reply] {
	// A fork starts when its parent did, and as a rule ends later.
	ledgers = slices.SortedStableFunc(slices.Values(ledgers), func(a, b *Ledger) int {
		if a.Session == b.Session && a.Start.Equal(b.Start) && a.End.Equal(b.End) {
			return a.Written.Compare(b.Written)
		}
		return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End), cmp.Compare(a.Session, b.Session))
	})
	return func(yield func(*Ledger, *Reply) bool) {
		counts := whichCount(ledgers)
		for _, ledger := range ledgers {
			for reply := range ledger.replies() {
				if counts[0] && !yield(ledger, reply) {
					return
				}
				counts = counts[1:]
			}
		}
	}
}

// whichCount says of each reply in turn whether it is the one that counts among those with its key:
// the one with the most output, then one that is not known to be a copy, then the first.
func whichCount(ledgers []*Ledger) (counts []bool) {
	type telling struct{ at, merit int64 }
	const usualReplyBytes = 28
	packed := 0
	for _, ledger := range ledgers {
		packed += len(ledger.Packed)
	}
	best := make(map[transcript.Key]telling, packed/usualReplyBytes)
	for _, ledger := range ledgers {
		for reply := range ledger.replies() {
			this := telling{int64(len(counts)), 2 * reply.Output}
			if reply.Origin == "" {
				this.merit++
			}
			earlier, repeated := best[reply.Key]
			better := !repeated || this.merit > earlier.merit
			counts = append(counts, better)
			if better {
				best[reply.Key] = this
			}
			if better && repeated {
				counts[earlier.at] = false
			}
		}
	}
	return counts
}
