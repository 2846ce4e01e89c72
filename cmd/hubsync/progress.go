package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"hubsync/internal/text"
)

// progressBar redraws one line of a terminal.
type progressBar struct {
	w     io.Writer
	verb  string // "copying" if empty
	drawn time.Time
	width int // of the line that is showing
}

func (b *progressBar) update(done, total int64) {
	const cells, interval = 24, 100 * time.Millisecond
	if total == 0 || time.Since(b.drawn) < interval {
		return
	}
	filled := strings.Repeat("=", int(done*cells/total))
	verb := cmp.Or(b.verb, "copying")
	line := fmt.Sprintf("%s [%-*s] %3d%% of %s", verb, cells, filled, done*100/total, text.Bytes(total))
	fmt.Fprintf(b.w, "\r%-*s", b.width, line)
	b.drawn, b.width = time.Now(), len(line)
}

func (b *progressBar) remove() {
	if b.width > 0 {
		fmt.Fprintf(b.w, "\r%*s\r", b.width, "")
	}
}

// indexProgress tells of a long run: with a bar on a terminal, and elsewhere with a line now and then.
type indexProgress struct {
	*app
	bar  progressBar
	told time.Time
}

func (p *indexProgress) update(done, total int64) {
	const longRunBytes, interval = 20 << 20, 5 * time.Second
	switch {
	case total < longRunBytes:
	case done == total:
		p.bar.remove()
	case isTerminal(p.stderr):
		p.bar.update(done, total)
	case time.Since(p.told) > interval:
		p.progress("indexing sessions: %d%% of %s", done*100/total, text.Bytes(total))
		p.told = time.Now()
	}
}
