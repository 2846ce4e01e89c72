package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"hubsync/internal/hint"
	"hubsync/internal/text"
)

// Results go to stdout, as text or as one JSON document. Progress, warnings and
// errors go to stderr. All text passes through a screen, because file names and
// records can hold anything.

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
	label = text.Printable(label)
	if s.colour {
		label = "\x1b[" + string(t) + "m" + label + "\x1b[0m"
	}
	fmt.Fprintln(s.w, strings.TrimRight(label+" "+text.Printable(fmt.Sprintf(format, args...)), " "))
}

func (s screen) notice(t tone, label string, notice hint.Notice) {
	s.labelled(t, label, "%s", notice.Message)
	if notice.Next != "" {
		s.line("  next: %s", notice.Next)
	}
}

// columns prints rows so that their cells line up. The first row is the heading.
func (s screen) columns(rows [][]string) {
	var table strings.Builder
	aligned := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(aligned, text.Line(cell), "\t")
		}
		fmt.Fprintln(aligned)
	}
	_ = aligned.Flush() // a Builder takes everything
	lines := strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n")
	s.labelled(toneHeading, strings.TrimRight(lines[0], " "), "")
	for _, line := range lines[1:] {
		s.line("%s", strings.TrimRight(line, " "))
	}
}

// print shows a command's result: as JSON if that was asked for, and otherwise through show.
func (a *app) print(result any, show func(screen)) error {
	if !a.json {
		show(newScreen(a.stdout))
		return nil
	}
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func (a *app) progress(format string, args ...any) { newScreen(a.stderr).line(format, args...) }

func (a *app) warn(notices ...hint.Notice) {
	for _, notice := range notices {
		newScreen(a.stderr).notice(toneWarning, "warning:", notice)
	}
}

func (a *app) fail(err error) {
	notice := hint.NoticeOf(err)
	newScreen(a.stderr).notice(toneBad, "hubsync:", notice)
	if a.json && !a.printed {
		// If stdout is broken too, the exit code still tells.
		_ = a.print(struct {
			Error string `json:"error"`
			Next  string `json:"next,omitempty"`
		}{notice.Message, notice.Next}, nil)
	}
}
