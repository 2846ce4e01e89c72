package index

import (
	"cmp"
	"hash/crc32"
	"iter"
	"math"
	"slices"
	"time"

	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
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
	// Outdated marks a ledger that another version of the reader wrote, which may have keyed some replies otherwise.
	Outdated bool `json:"outdated,omitempty"`
	// OtherProfile is as in project.Session.
	OtherProfile bool `json:"other_profile,omitempty"`
}

// Where returns what the gate needs to know of the session.
func (l *Ledger) Where() project.Session {
	return project.Session{
		ID: l.Session, Machine: l.Machine, Dir: l.Dir, Remote: l.Remote, Recorded: l.Recorded, Started: l.Start,
		OtherProfile: l.OtherProfile,
	}
}

// Reply is one request to a model.
type Reply struct {
	transcript.Usage
	Key    transcript.Key
	Time   time.Time
	Origin string // the session that it was copied from, where that is recorded
	// Context is set by Thread.Follow.
	Context Context

	thread int64 // equal for the replies of one conversation in one file
}

// ReplyOf returns the request that an event of the kind usage tells of.
func ReplyOf(e *transcript.Event) Reply {
	return Reply{Key: e.Key, Time: e.Time, Origin: e.Origin, Usage: e.Usage}
}

// addFrom packs a request of a file. Some files have the rows of several subagents.
func (p *packer) addFrom(file int64, e *transcript.Event) {
	reply := ReplyOf(e)
	reply.thread = file<<32 | int64(crc32.ChecksumIEEE([]byte(e.Subagent)))
	p.add(reply)
}

// Ledgers returns what each session consumed. That includes withheld sessions, and transcripts that their agent
// has deleted or shortened since they were indexed. A session may have several.
func (v *View) Ledgers() (ledgers []*Ledger) {
	// Reading each table once is several times quicker than asking it about every session.
	packed, marked := map[int64][]byte{}, map[string]bool{}
	for row := range v.rows("SELECT file, packed FROM replies") {
		file := row.ColumnInt64(0)
		packed[file] = append(packed[file], row.ColumnRawBlob(1)...)
	}
	for row := range v.rows("SELECT DISTINCT session FROM marks WHERE item != ''") {
		marked[row.ColumnText(0)] = true
	}
	current := map[string]bool{}
	for _, s := range v.sessionsWhere("session != ''") {
		ledger := &Ledger{
			Session: s.ID, Agent: s.Agent, Machine: s.Machine, Dir: s.Dir, Remote: s.Remote, Recorded: s.Recorded,
			Start: s.Start, End: s.End, Written: s.Written, OtherProfile: s.Where().OtherProfile,
			Packed: packed[s.Files[0].id],
		}
		if marked[s.ID] {
			ledger.Items = v.items(s.ID)
		}
		for i, file := range s.Files {
			if i > 0 {
				ledger.Packed = append(ledger.Packed, packed[file.id]...)
			}
			if !file.Archived {
				current[spendingName(s.ID, []byte(file.Path))] = true
			}
		}
		ledgers = append(ledgers, ledger)
	}
	return v.withSaved(ledgers, current)
}

func (d *db) appendReplies(packed []byte, file int64) []byte {
	for row := range d.rows("SELECT packed FROM replies WHERE file = ?", file) {
		packed = append(packed, row.ColumnRawBlob(0)...)
	}
	return packed
}

// Replies yields each reply of the ledgers once, with its Context and the ledger of the session that made it.
// Forks, copies and other machines repeat a reply, and so do the rows that an agent writes while it streams in.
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
			threads := map[int64]*Thread{}
			for reply := range ledger.replies() {
				thread := threads[reply.thread]
				if thread == nil {
					thread = &Thread{}
					threads[reply.thread] = thread
				}
				thread.Follow(reply)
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
	type occurrence struct{ at, rank int32 } // small, since the time goes into looking these up
	const usualReplyBytes = 28
	packed := 0
	for _, ledger := range ledgers {
		packed += len(ledger.Packed)
	}
	best := make(map[transcript.Key]occurrence, packed/usualReplyBytes)
	readAgain := readAgain(ledgers)
	for _, ledger := range ledgers {
		for reply := range ledger.replies() {
			if ledger.Outdated && readAgain[reply.likeness()] {
				counts = append(counts, false)
				continue
			}
			this := occurrence{int32(len(counts)), int32(min(2*reply.Output, math.MaxInt32-1))}
			if reply.Origin == "" {
				this.rank++
			}
			earlier, repeated := best[reply.Key]
			better := !repeated || this.rank > earlier.rank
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

// likeness identifies a reply without its key.
type likeness struct{ millis, prompt int64 }

func (r *Reply) likeness() likeness { return likeness{r.Time.UnixMilli(), r.Prompt()} }

// readAgain returns the replies of the present reader that an outdated ledger may have too.
func readAgain(ledgers []*Ledger) map[likeness]bool {
	var until time.Time
	for _, ledger := range ledgers {
		if ledger.Outdated && ledger.End.After(until) {
			until = ledger.End
		}
	}
	found := map[likeness]bool{}
	for _, ledger := range ledgers {
		if !ledger.Outdated && !ledger.Start.After(until) {
			for reply := range ledger.replies() {
				found[reply.likeness()] = true
			}
		}
	}
	return found
}
