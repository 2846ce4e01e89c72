package index

import (
	"encoding/binary"
	"iter"
	"time"

	"hubsync/internal/session/transcript"
)

// packer writes replies as numbers. What seldom changes is written only when it does.
// What two packers wrote can be joined. Saved ledgers keep this form, so changing it changes spendingVersion.
type packer struct {
	packed []byte
	texts  [4]string
	thread int64
}

// Each reply begins with a number whose bits say what follows. Ledgers of version 1 have only the first.
const (
	hasTexts = 1 << iota
	hasThread
	hasLargeResults
	isApart
)

func (p *packer) add(r Reply) {
	var flags int64
	var fields []byte
	if texts := [...]string{r.Model, r.Speed, r.Geo, r.Origin}; len(p.packed) == 0 || texts != p.texts {
		flags, p.texts = hasTexts, texts
		for _, text := range texts {
			fields = append(appendNumbers(fields, int64(len(text))), text...)
		}
	}
	if len(p.packed) == 0 || r.thread != p.thread {
		flags, p.thread, fields = flags|hasThread, r.thread, appendNumbers(fields, r.thread)
	}
	if r.LargeResults > 0 {
		flags, fields = flags|hasLargeResults, appendNumbers(fields, r.LargeResults)
	}
	if r.Apart {
		flags |= isApart
	}
	p.packed = append(appendNumbers(p.packed, flags), fields...)
	p.packed = binary.LittleEndian.AppendUint64(p.packed, uint64(r.Key))
	p.packed = appendNumbers(p.packed, r.Time.UnixMilli(),
		r.Input, r.Output, r.CacheRead, r.CacheWrite5m, r.CacheWrite1h, r.WebSearches)
}

// replies yields one Reply again and again, with new values.
func (l *Ledger) replies() iter.Seq[*Reply] {
	return func(yield func(*Reply) bool) {
		var r Reply
		for u := unpacker(l.Packed); len(u) > 0; {
			flags := u.number()
			if flags&hasTexts != 0 {
				r.Model, r.Speed, r.Geo, r.Origin = u.text(), u.text(), u.text(), u.text()
			}
			if flags&hasThread != 0 {
				r.thread = u.number()
			}
			r.LargeResults, r.Apart = 0, flags&isApart != 0
			if flags&hasLargeResults != 0 {
				r.LargeResults = u.number()
			}
			r.Key, r.Time = u.key(), time.UnixMilli(u.number())
			r.Input, r.Output, r.CacheRead = u.number(), u.number(), u.number()
			r.CacheWrite5m, r.CacheWrite1h, r.WebSearches = u.number(), u.number(), u.number()
			if !yield(&r) {
				return
			}
		}
	}
}

func packRecords(records []transcript.Position) (packed []byte) {
	var last transcript.Position
	for _, at := range records {
		packed = appendNumbers(packed, int64(at.Line-last.Line), at.Offset-last.Offset)
		last = at
	}
	return packed
}

func appendUnpacked(records []transcript.Position, packed unpacker) []transcript.Position {
	var at transcript.Position
	for len(packed) > 0 {
		at.Line += int(packed.number())
		at.Offset += packed.number()
		records = append(records, at)
	}
	return records
}

func appendNumbers(packed []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		packed = binary.AppendVarint(packed, n)
	}
	return packed
}

// unpacker takes values from the front of packed bytes. Where those make no sense, it gives zero values and ends.
type unpacker []byte

func (u *unpacker) number() int64 {
	n, size := binary.Varint(*u)
	if size <= 0 {
		size = len(*u)
	}
	*u = (*u)[size:]
	return n
}

func (u *unpacker) key() transcript.Key {
	var spelled [8]byte
	*u = (*u)[copy(spelled[:], *u):]
	return transcript.Key(binary.LittleEndian.Uint64(spelled[:]))
}

func (u *unpacker) text() string {
	size := min(max(u.number(), 0), int64(len(*u)))
	text := string((*u)[:size])
	*u = (*u)[size:]
	return text
}
