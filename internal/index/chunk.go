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

// chunk gathers the text of some records that follow each other.
type chunk struct {
	id      int64 // that of its first row of words
	records []transcript.Position
	words   [classCount][]byte
	size    int
}

func (c *chunk) add(e *transcript.Event, text string) {
	if len(c.records) == 0 || c.records[len(c.records)-1] != e.At {
		c.records = append(c.records, e.At)
	}
	class := classOf(e)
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
