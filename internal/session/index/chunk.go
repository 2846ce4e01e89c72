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

// titleRow stands for the title of a file's session. No chunk has this id.
func titleRow(file int64) int64 { return (file+1)<<fileShift - classCount + int64(classPrompt) }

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
	start := len(c.words[class])
	row := append(AppendWords(c.words[class], text), WordBreak...)
	c.words[class] = append(appendSigned(row, row[start:]), WordBreak...)
	c.size += len(text) + len(WordBreak)
}

func (c *chunk) next() {
	c.id += classCount
	c.records, c.size = c.records[:0], 0
	for class := range c.words {
		c.words[class] = c.words[class][:0]
	}
}
