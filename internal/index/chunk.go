package index

import (
	"encoding/binary"

	"hubsync/internal/fulltext"
	"hubsync/internal/transcript"
)

// class is a kind of text. The better ones come first.
type class int

const (
	classPrompt class = iota
	classReply
	classCall
	classOutput
	classCount = 4
)

func classOf(e *transcript.Event) class {
	switch {
	case e.Kind == transcript.KindPrompt && !e.Generated:
		return classPrompt
	case e.Kind == transcript.KindReply:
		return classReply
	case e.Kind == transcript.KindCall:
		return classCall
	}
	return classOutput
}

// weight is how much a match in such text counts: what people said outranks what programs printed.
func (c class) weight() float64 { return [classCount]float64{1, 0.9, 0.8, 0.6}[c] }

// A row of words has the id file<<fileShift + classCount*n + class, for the nth chunk of the file.
// So a match tells its session and its weight without another look-up, and every match can be ranked.
const fileShift = 24

func rowsOf(file int64) (first, last int64) { return file << fileShift, (file+1)<<fileShift - 1 }

// record is a line of a transcript that has something to show.
type record struct {
	transcript.Position
	classes byte // a bit for each
}

// chunk gathers the text of some records that follow each other.
type chunk struct {
	id      int64 // that of its first row of words
	records []record
	words   [classCount][]byte
	size    int
}

func (c *chunk) add(e *transcript.Event, text string) {
	if len(c.records) == 0 || c.records[len(c.records)-1].Position != e.At {
		c.records = append(c.records, record{Position: e.At})
	}
	class := classOf(e)
	c.records[len(c.records)-1].classes |= 1 << class
	c.words[class] = append(fulltext.AppendWords(c.words[class], text), fulltext.Break...)
	c.size += len(text) + len(fulltext.Break)
}

func (c *chunk) next() {
	c.id += classCount
	c.records, c.size = c.records[:0], 0
	for class := range c.words {
		c.words[class] = c.words[class][:0]
	}
}

func packRecords(records []record) (packed []byte) {
	var last transcript.Position
	for _, r := range records {
		packed = appendNumbers(packed,
			int64(r.Line-last.Line), r.Offset-last.Offset-last.Length, r.Length, int64(r.classes))
		last = r.Position
	}
	return packed
}

func unpackRecords(packed unpacker) (records []record) {
	var at transcript.Position
	for len(packed) > 0 {
		at.Line += int(packed.number())
		at.Offset += at.Length + packed.number()
		at.Length = packed.number()
		records = append(records, record{at, byte(packed.number())})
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

func (u *unpacker) text() string {
	size := min(max(u.number(), 0), int64(len(*u)))
	text := string((*u)[:size])
	*u = (*u)[size:]
	return text
}
