package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// screen writes lines that a terminal shows and never obeys.
type screen struct {
	w      io.Writer
	colour bool
}

// tone is an ANSI colour or weight.
type tone string

const (
	toneGood    tone = "32"
	toneWarning tone = "33"
	toneBad     tone = "31"
	toneHeading tone = "1"
)

func newScreen(w io.Writer) screen {
	return screen{w: w, colour: isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// line prints one formatted line.
func (s screen) line(format string, args ...any) {
	fmt.Fprintln(s.w, text.Printable(fmt.Sprintf(format, args...)))
}

// labelled prints a line that opens with a coloured label.
func (s screen) labelled(t tone, label, format string, args ...any) {
	line := s.paint(t, text.Printable(label)) + " " + text.Printable(fmt.Sprintf(format, args...))
	fmt.Fprintln(s.w, strings.TrimRight(line, " "))
}

func (s screen) paint(t tone, printable string) string {
	if !s.colour {
		return printable
	}
	return "\x1b[" + string(t) + "m" + printable + "\x1b[0m"
}

func (s screen) notice(t tone, label string, notice hint.Notice) {
	s.labelled(t, label, "%s", notice.Message)
	if notice.Next != "" {
		s.line("  next: %s", notice.Next)
	}
}

// columns prints rows so that their cells line up. The first row is the heading.
// The columns that numbers names, counted from 1, are aligned to the right.
func (s screen) columns(rows [][]string, numbers ...int) {
	layout := table.NewWriter()
	layout.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: "  "}})
	layout.SuppressTrailingSpaces()
	var aligned []table.ColumnConfig
	for _, column := range numbers {
		aligned = append(aligned, table.ColumnConfig{Number: column, Align: pretty.AlignRight})
	}
	layout.SetColumnConfigs(aligned)
	for _, cells := range rows {
		var row table.Row
		for _, cell := range cells {
			row = append(row, text.Line(cell))
		}
		layout.AppendRow(row)
	}
	heading, body, _ := strings.Cut(layout.Render(), "\n")
	s.labelled(toneHeading, heading, "")
	if body != "" {
		s.line("%s", body)
	}
}

// marked prints a line whose every second part stands out.
func (s screen) marked(indent string, parts []string) {
	for i, part := range parts {
		parts[i] = text.Printable(part)
		if i%2 == 1 {
			parts[i] = s.paint(toneHeading+";"+toneWarning, parts[i])
		}
	}
	fmt.Fprintln(s.w, indent+strings.Join(parts, ""))
}
