package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"

	"hubsync/internal/base/text"
)

// progressBar shows on one line of a terminal how many bytes are done. It appears once their total is known.
type progressBar struct {
	w     io.Writer
	verb  string // "copying" if empty
	bar   *progressbar.ProgressBar
	width int // of the longest line so far
}

func (b *progressBar) update(done, total int64) {
	if total == 0 {
		return
	}
	if b.bar == nil {
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(b.w),
			progressbar.OptionSetDescription(cmp.Or(b.verb, "copying")), progressbar.OptionShowBytes(true),
			progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond))
	}
	// The total grows as machines are listed, so the bar must not take itself for finished.
	b.bar.ChangeMax64(total + 1)
	_ = b.bar.Set64(done)
	b.width = max(b.width, utf8.RuneCountInString(strings.TrimPrefix(b.bar.String(), "\r")))
}

// remove blanks the line, which the library does not do on Windows.
func (b *progressBar) remove() {
	if b.bar != nil {
		fmt.Fprintf(b.w, "\r%*s\r", b.width, "")
		b.bar, b.width = nil, 0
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
