package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// This file lets a question be answered before a long history has been read.

// finishBytes is so little that reading it is better than answering without it.
const finishBytes = 32 << 20

// stepBytes of a transcript fill many screens, and take a tenth of a second to read.
const stepBytes = 4 << 20

// Hurry says when Use stops reading, and which files it reads before that. The zero value reads everything.
type Hurry struct {
	Until   time.Time
	Query   Query  // the files that seem to hold its words come first
	Session string // the files that have the start of this id in their name are read, however long that takes
	// Stepwise reads only a little more of those files at each use, for a reader who starts at their beginning.
	Stepwise bool
}

func (h Hurry) isOver() bool { return !h.Until.IsZero() && time.Now().After(h.Until) }

func (h Hurry) awaits(j *job) bool {
	// Gemini CLI's names have only so much of an id.
	const shortID = 8
	return h.Session != "" && strings.Contains(j.Name, h.Session[:min(len(h.Session), shortID)])
}

// order yields the jobs, which are oldest first, as they should be read.
// In a hurry that is the promising ones, and then the others, each newest first.
func (h Hurry) order(ctx context.Context, jobs []*job, totalBytes int64) iter.Seq[*job] {
	if h.Until.IsZero() || totalBytes <= finishBytes {
		return slices.Values(jobs)
	}
	return func(yield func(*job) bool) {
		looking, stop := context.WithDeadline(ctx, h.Until)
		defer stop()
		// Looking is many times quicker than reading, and runs ahead of it.
		ordered := make(chan *job, len(jobs))
		go func() {
			defer close(ordered)
			var others []*job
			needles, block := h.Query.needles(), make([]byte, 128<<10)
			for _, j := range slices.Backward(jobs) {
				if h.awaits(j) || len(needles) > 0 && j.seemsToHold(looking, needles, block) {
					ordered <- j
				} else {
					others = append(others, j)
				}
			}
			for _, j := range others {
				ordered <- j
			}
		}()
		for j := range ordered {
			if !yield(j) {
				return
			}
		}
	}
}

// needles returns the query's longest words. Only ASCII is sure to be spelled in a file as it is typed.
func (q Query) needles() (needles [][]byte) {
	const enough = 3
	for _, term := range q.Terms {
		for _, word := range term.words {
			if len(word) == utf8.RuneCountInString(word) {
				needles = append(needles, []byte(word))
			}
		}
	}
	slices.SortStableFunc(needles, func(a, b []byte) int { return len(b) - len(a) })
	return needles[:min(len(needles), enough)]
}

// seemsToHold reports whether the file's raw bytes have all the needles, in any case.
func (j *job) seemsToHold(ctx context.Context, needles [][]byte, block []byte) bool {
	if ctx.Err() != nil {
		return false
	}
	in, err := j.Open()
	if err != nil {
		return false
	}
	defer in.Close()
	overlap, missing := len(needles[0]), slices.Clone(needles)
	clear(block[:overlap])
	for err == nil && len(missing) > 0 && ctx.Err() == nil {
		var n int
		n, err = io.ReadFull(in, block[overlap:])
		// This bit turns a capital into its small letter, and digits have it already.
		for rest := block[:min(overlap+n+7, len(block))]; len(rest) >= 8; rest = rest[8:] {
			binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
		}
		missing = slices.DeleteFunc(missing, func(needle []byte) bool { return bytes.Contains(block[:overlap+n], needle) })
		copy(block, block[n:n+overlap])
	}
	return len(missing) == 0
}
