package web

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
)

// layoutOnly knows no links, images or HTML, so whatever looks like them stays text.
var layoutOnly = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithExtensions(extension.NewTableParser(), extension.NewTaskListItemParser()),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1),
			util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3),
			util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
			util.Prioritized(parser.NewCodeBlockParser(), 6),
			util.Prioritized(parser.NewBlockquoteParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewEmphasisParser(), 2),
		),
	)
})

var renderer = sync.OnceValue(func() html.Renderer {
	// The content policy forbids the style attribute that would otherwise align a cell.
	align := extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)
	return html.New(html.WithExtensions(extension.NewTableHTMLRenderer(align), extension.NewTaskListItemHTMLRenderer()))
})

// canLayOut reports whether a text is small enough to be rendered as Markdown. Each row of a table is filled up to the
// width of its heading, so a short text can ask for millions of cells.
func canLayOut(source string) bool {
	const maxBytes, maxCells = 64 << 10, 50_000
	lines, columns := 0, 0
	for line := range strings.Lines(source) {
		lines, columns = lines+1, max(columns, strings.Count(line, "|"))
	}
	return len(source) <= maxBytes && lines*columns <= maxCells
}

// markdown renders a text, and passes each of its words through link.
func markdown(source string, link func(word string) string) (template.HTML, error) {
	if !canLayOut(source) {
		return template.HTML(`<div class="typed">` + template.HTMLEscapeString(source) + `</div>`), nil
	}
	var rendered strings.Builder
	if err := renderer().Render(&rendered, []byte(source), layoutOnly().Parse([]byte(source))); err != nil {
		return "", err
	}
	return template.HTML(tagOrWord().ReplaceAllStringFunc(rendered.String(), link)), nil
}

// reply renders what an agent said.
func (s *Server) reply(source string) (template.HTML, error) { return markdown(source, s.linkInReply) }

// document renders an item or a report.
func (s *Server) document(source string) (template.HTML, error) {
	return markdown(text.Printable(strings.ReplaceAll(source, "\r\n", "\n")), s.linkInOwnText)
}

// sentence renders one of hubsync's own sentences. What it has in backticks is code, and a command can be copied.
func (s *Server) sentence(plain string) template.HTML {
	escaped := template.HTMLEscapeString(text.Line(plain))
	return template.HTML(codeOrWord().ReplaceAllStringFunc(escaped, func(part string) string {
		switch {
		case strings.HasPrefix(part, "`hubsync "):
			return `<code class="copy">` + strings.Trim(part, "`") + `</code>`
		case strings.HasPrefix(part, "`"):
			return "<code>" + strings.Trim(part, "`") + "</code>"
		}
		return s.linkInOwnText(part)
	}))
}

// showCommand comes before the evidence from a session.
const showCommand = "hubsync sessions show "

// A word has no character that HTML escapes, and does not take in the full stop after it.
const wordPattern = `(?:` + showCommand + `)?[\w./-]*\w(?::\d+)?`

var (
	tagOrWord  = text.Pattern(`<[^>]*>|` + wordPattern)
	codeOrWord = text.Pattern("`[^`]+`|" + wordPattern)
	// sessionPlace matches ID:LINE only with an id of the usual form, so that FILE:LINE and 16:15 are not linked.
	sessionPlace = text.Pattern(`^[0-9a-f]{8}[0-9a-f-]*(?:/[\w-]+)?:\d+$`)
	longID       = text.Pattern(`\b([0-9a-f]{8})-[0-9a-f-]{27}`)
	itemID       = text.Pattern(`^` + workqueue.IDPrefix + `\d+$`)
	date         = text.Pattern(`^\d{4}-\d\d-\d\d$`)
)

// linkInReply makes a link of a word that names an item, or a line of a session or of the hub's files.
func (s *Server) linkInReply(word string) string {
	at, inCommand := strings.CutPrefix(word, showCommand)
	switch {
	case strings.Contains(at, ":") && (inCommand || sessionPlace().MatchString(at) || history.IsHubFile(at)):
		return strings.TrimSuffix(word, at) + anchor(s.linkToPlace(at), at)
	case s.sessions.Hub() != nil && itemID().MatchString(word):
		return anchor(s.link("/item", "id", word), word)
	}
	return word
}

// linkInOwnText also links dates and bare ids, which in hubsync's own texts are those of sessions.
func (s *Server) linkInOwnText(word string) string {
	switch {
	case date().MatchString(word):
		return `<span class="whole">` + anchor(s.link("/", "since", word, "until", word), word) + `</span>`
	case longID().FindString(word) == word:
		return anchor(s.link("/session", "at", word), word)
	}
	return s.linkInReply(word)
}

func anchor(address, word string) string {
	return `<a href="` + template.HTMLEscapeString(address) + `">` + word + `</a>`
}

// opens reports whether the session page can show a piece of evidence.
func opens(f fact) bool {
	return f.Machine != "" && strings.Contains(f.At, ":") || history.IsHubFile(f.At) || sessionPlace().MatchString(f.At)
}

// shortPlace leaves out all but the start of a place's ids.
func shortPlace(at string) string { return longID().ReplaceAllString(text.Line(at), "$1") }
