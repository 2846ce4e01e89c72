package index

import (
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/base/text"
)

// Snippet is one printable line around a match.
type Snippet struct {
	Text  string   `json:"snippet"`
	Marks [][2]int `json:"marks"` // where the matches are in Text, in bytes, in order
}

// Parts returns the snippet cut at its marks. Those at odd positions are the matches.
func (s Snippet) Parts() (parts []string) {
	done := 0
	for _, mark := range s.Marks {
		// Marks may come from another machine.
		if done <= mark[0] && mark[0] <= mark[1] && mark[1] <= len(s.Text) {
			parts = append(parts, s.Text[done:mark[0]], s.Text[mark[0]:mark[1]])
			done = mark[1]
		}
	}
	return append(parts, s.Text[done:])
}

// Sizes in bytes. The lead is short, so that a narrow screen still shows the match.
const leadBytes, snippetBytes, longestMatchBytes = 40, 160, 400

// CutSnippet returns the part of a text around the first of the spans.
func CutSnippet(whole string, spans []Span) Snippet {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return a.Start - b.Start })
	first := Span{}
	if len(spans) > 0 {
		first = spans[0]
	}
	window := Around(whole, first, leadBytes, snippetBytes-leadBytes-min(first.End-first.Start, 80))
	window.End = runeStart(whole, min(window.End, first.Start+longestMatchBytes))

	snippet := Snippet{Marks: [][2]int{}}
	if window.Start > 0 {
		snippet.Text = "…"
	}
	done := window.Start
	for _, span := range spans {
		if span.Start < done || span.Start >= window.End {
			continue
		}
		snippet.add(whole[done:span.Start])
		start := len(snippet.Text)
		done = min(span.End, window.End)
		snippet.add(whole[span.Start:done])
		snippet.Marks = append(snippet.Marks, [2]int{start, len(snippet.Text)})
	}
	snippet.add(strings.TrimRight(whole[done:window.End], " \t\r\n"))
	if window.End < len(whole) {
		snippet.Text += "…"
	}
	return snippet
}

// add appends a piece with each run of white space as one space.
func (s *Snippet) add(piece string) {
	// The characters put around the piece keep Line from dropping a space at either end.
	guarded := text.Line("|" + piece + "|")
	piece = guarded[1 : len(guarded)-1]
	if s.Text == "" || s.Text == "…" {
		piece = strings.TrimPrefix(piece, " ")
	}
	s.Text += piece
}

// Around widens a span by up to so many bytes on each side. It ends between words if it can, and never in a character.
func Around(whole string, span Span, before, after int) Span {
	const spaces, reach = " \t\r\n", 20
	start := runeStart(whole, max(0, span.Start-before))
	if at := strings.IndexAny(whole[start:span.Start], spaces); start > 0 && at >= 0 && at < reach {
		start += at + 1
	}
	end := max(span.End, runeStart(whole, min(len(whole), span.End+after)))
	if at := strings.LastIndexAny(whole[span.End:end], spaces); end < len(whole) && at >= 0 && end-span.End-at < reach {
		end = span.End + at
	}
	return Span{start, end}
}

func runeStart(s string, at int) int {
	for at > 0 && at < len(s) && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}
