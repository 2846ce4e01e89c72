package history

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/session/transcript"
)

// Heading returns the session's title, for one line.
func (s Session) Heading() string { return text.Cut(cmp.Or(s.Title, "(no title)"), 100) }

// Facts says when and where a session ran, in this machine's time zone.
func (s Session) Facts() string {
	facts := []string{
		s.End.Local().Format("2006-01-02 15:04"), s.Machine, cmp.Or(s.Project, NoKey), s.Agent, text.Count(s.Calls, "call"),
	}
	if len(s.Lacks) > 0 {
		facts = append(facts, "lacks "+text.Line(strings.Join(s.Lacks, " ")))
	}
	return strings.Join(facts, " · ")
}

// Style says how a conversation is printed.
type Style struct {
	Markdown bool
	Colour   bool
	Unfold   bool // show every call's input and output, and not only those at the line that was asked for
}

// Printer writes pages as a conversation. It makes their text printable, since a page may come from another machine.
type Printer struct {
	Style
	w       *bufio.Writer
	agent   string
	day     string // of the last prompt
	inTools bool   // the last entry was a folded one
}

// NewPrinter returns a printer, which must be flushed.
func NewPrinter(w io.Writer, style Style) *Printer {
	return &Printer{Style: style, w: bufio.NewWriter(w)}
}

// Flush writes what is left, and returns the first error.
func (p *Printer) Flush() error { return p.w.Flush() }

// Header prints what a page's session is.
func (p *Printer) Header(page Page) {
	p.agent = page.Session.Agent
	facts := page.Session.Facts() + " · " + page.Ref
	switch s := page.Session; {
	case s.ID == "":
		facts = "a file of the hub"
	case page.Midway:
		facts = strings.Join([]string{s.Machine, cmp.Or(s.Project, NoKey), s.Agent, page.Ref}, " · ")
	}
	if p.Markdown {
		p.line("# " + text.Markdown(page.Session.Heading()) + "\n\n" + text.Markdown(facts))
		return
	}
	p.bold(page.Session.Heading())
	p.line(facts)
}

// Entries prints a page's entries, each with its line in the margin.
func (p *Printer) Entries(entries []Entry) {
	for _, e := range entries {
		if e.Kind == transcript.KindReply || e.Kind == transcript.KindPrompt && !e.Generated {
			p.said(e)
		} else {
			p.folded(e)
		}
	}
}

func (p *Printer) said(e Entry) {
	who := cmp.Or(e.Subagent, p.agent)
	if e.Kind == transcript.KindPrompt {
		at := e.Time.Local()
		who = "you, at " + at.Format("15:04")
		if day := at.Format(time.DateOnly); day != p.day {
			who, p.day = who+" on "+day, day
		}
	}
	p.line("")
	if p.Markdown {
		p.line(fmt.Sprintf("## %s (line %d)", text.Markdown(who), e.Line))
	} else {
		p.bold(margin(e) + who)
	}
	p.block("        ", e.Text, e.TextCut)
	p.inTools = false
}

func (p *Printer) folded(e Entry) {
	var notes []string
	if e.Outcome != transcript.Succeeded {
		notes = append(notes, string(e.Outcome))
	}
	if e.OutputLines > 0 {
		notes = append(notes, text.Count(e.OutputLines, "line"))
	}
	// The evidence for a slow hook is a call that should have taken no time.
	if e.Focus && (e.Seconds >= 2 || e.Seconds > 0 && e.Kind == transcript.KindHook) {
		notes = append(notes, fmt.Sprintf("took %.1f s", e.Seconds))
	}
	line := strings.TrimSuffix(cmp.Or(e.Tool, "note")+": "+e.Summary, ": ")
	if e.Subagent != "" {
		line = e.Subagent + " " + line
	}
	if len(notes) > 0 {
		line += "  (" + strings.Join(notes, ", ") + ")"
	}
	if !p.inTools {
		p.line("")
	}
	if p.Markdown {
		p.line(fmt.Sprintf("- line %d: %s", e.Line, text.Markdown(line)))
	} else {
		p.line(margin(e) + "▸ " + line)
	}
	p.inTools = !e.Focus && !p.Unfold
	if p.inTools {
		return
	}
	if e.Text != e.Summary {
		p.block("          < ", e.Text, e.TextCut)
	}
	p.block("          | ", e.Output, e.OutputCut)
}

func margin(e Entry) string {
	if e.Focus {
		return fmt.Sprintf(">%5d  ", e.Line)
	}
	return fmt.Sprintf("%6d  ", e.Line)
}

// block prints a text so that none of it can pass for the conversation's own structure.
func (p *Printer) block(indent, words string, cut int) {
	words = strings.Trim(words, "\n")
	if words == "" {
		return
	}
	if cut > 0 {
		words += fmt.Sprintf("\n[… %d more bytes]", cut)
	}
	if !p.Markdown {
		for line := range strings.SplitSeq(words, "\n") {
			p.line(strings.TrimRight(indent+line, " "))
		}
		return
	}
	longest, run := 2, 0
	for _, b := range []byte(words) {
		run++
		if b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	p.line("\n" + fence + "text\n" + words + "\n" + fence)
}

// Subagents lists the conversations that a session started.
func (p *Printer) Subagents(subagents []Subagent) {
	if len(subagents) > 0 {
		p.Note("Subagents:")
	}
	for _, subagent := range subagents {
		line := subagent.Ref + "  " + text.Cut(subagent.Title, 60)
		if p.Markdown {
			line = text.Markdown(line)
		}
		p.line(strings.TrimRight("- "+line, " "))
	}
}

// Note prints a paragraph that is no part of the conversation.
func (p *Printer) Note(note string) {
	if p.Markdown {
		note = text.Markdown(note)
	}
	p.line("\n" + note)
}

func (p *Printer) line(line string) { fmt.Fprintln(p.w, text.Printable(line)) }

func (p *Printer) bold(line string) {
	if p.Colour {
		fmt.Fprintln(p.w, "\x1b[1m"+text.Printable(line)+"\x1b[0m")
	} else {
		p.line(line)
	}
}
