package index

import (
	"hubsync/internal/session/transcript"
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
	c.words[class] = append(AppendWords(c.words[class], text), WordBreak...)
	c.size += len(text) + len(WordBreak)
}

func (c *chunk) next() {
	c.id += classCount
	c.records, c.size = c.records[:0], 0
	for class := range c.words {
		c.words[class] = c.words[class][:0]
	}
}
